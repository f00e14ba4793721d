import { describe, expect, test } from 'vitest';
import { until } from '../kit/index.ts';
import { chromiumSuite, isInView, lacksChromium, openPage, press, region, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a reply grows on the page as the model streams it, and then stands there once', async () => {
    const text = Array.from({ length: 30 }, (_, index) => `word${index}`).join(' ');
    const { api } = await openConsole({ model: () => ({ text, chunkDelayMs: 50 }) });
    const page = await openPage(api);
    await visit(page, 'Chat');
    const shown = await page.getByRole('log').evaluateHandle((log) => {
      const texts = new Set<string>();
      const note = () => texts.add(log.querySelector('li:nth-child(2) .prose')?.textContent ?? '');
      new MutationObserver(note).observe(log, { subtree: true, childList: true, characterData: true });
      return texts;
    });
    await write(page, 'count');
    await page.locator('.messages[aria-busy="false"]').getByText(text).first().waitFor();
    const stages = (await shown.evaluate((texts) => [...texts])).filter((stage) => stage && stage !== text);
    expect(stages.length).toBeGreaterThan(0);
    expect(stages.filter((stage) => !text.startsWith(stage))).toEqual([]);
    await until(async () => (await page.getByText('word0').count()) === 1, 'the preview to go');
  });

  test('in an input method Enter picks the word, and a redraw does not break the composition', async () => {
    const { api, model } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Chat');
    const field = page.getByRole('textbox');
    await field.focus();
    const ime = await page.context().newCDPSession(page);
    const compose = (text: string) =>
      ime.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
    await compose('ni');
    await api.say('chat', '/whoami');
    await sees(page, 'console:owner');
    await compose('nihao');
    await ime.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await ime.send('Input.insertText', { text: '你好' });
    expect(await field.inputValue()).toBe('你好');
    await field.press('Enter');
    await sees(page, 'You said: 你好');
    expect(model.requests).toHaveLength(1);
  });

  test('the speaker and the draft outlast another screen and a reload, and sending scrolls to the end', async () => {
    const { api } = await openConsole();
    for (let line = 1; line <= 20; line++) await api.say('group', `line ${line}.`);
    const page = await openPage(api);
    await visit(page, 'Playground');
    const group = region(page, 'Pretend group');
    await group.getByRole('radio', { name: 'Alice' }).check();
    await group.getByRole('textbox').fill('half a thought');
    await visit(page, 'Health');
    await page.reload();
    await visit(page, 'Playground');
    expect(await group.getByRole('radio', { name: 'Alice' }).isChecked()).toBe(true);

    await group.getByText('line 1.').scrollIntoViewIfNeeded();
    await press(group, 'Send');
    await until(() => isInView(group.getByText('You said: half a thought').last()), 'the answer to be in view');
  });

  test('a set-up form outlasts another screen, and what it holds is not stored', async () => {
    const page = await openPage((await openConsole()).api);
    const openForm = async () => {
      await visit(page, 'Set-up');
      await page.getByRole('radio', { name: 'Models' }).check();
      return region(page, 'Add').locator('input[type=password]');
    };
    await (await openForm()).fill('half-a-key');
    await visit(page, 'Health');
    expect(await (await openForm()).inputValue()).toBe('half-a-key');
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain('half-a-key');
  });

  test('talk in the chats does not make an open Skills tab read every file again', async () => {
    const { api, owner } = await openConsole();
    const page = await openPage(api);
    await page.evaluate(() => Object.assign(performance, { now: () => 0 }));
    let reads = 0;
    page.on('request', (request) => request.url().endsWith('/setup/skills') && reads++);
    await visit(page, 'Set-up');
    await page.getByRole('radio', { name: 'Skills' }).check();
    await sees(page, 'Write one');
    for (const text of ['one', 'two']) await Promise.all([page.waitForResponse('**/overview'), owner.dm.asks(text)]);
    expect(reads).toBe(1);
  });

  test("a proxy's refusal is named, and a connection that has fallen silent is shown as lost", async () => {
    const page = await openPage((await openConsole()).api, { expectedErrors: /413/ });
    await page.route('**/say', (route) => route.fulfill({ status: 413, body: '<h1>Too large</h1>' }));
    await visit(page, 'Chat');
    await write(page, 'hello');
    await sees(page, 'A proxy in front of Errand refused that as too large');

    await page.clock.install();
    await page.route('**/events', () => {});
    await Promise.all([page.waitForRequest('**/events'), page.reload()]);
    await page.clock.fastForward(31_000);
    await sees(page, 'may be out of date');
  });

  test('attached files reach the model, and too many are refused before they are sent', async () => {
    const { api, model } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Chat');
    const choose = (...files: [name: string, content: string][]) =>
      page
        .locator('input[type=file]')
        .setInputFiles(
          files.map(([name, content]) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) })),
        );
    await choose(['list.txt', `oat milk\n${'and more\n'.repeat(40_000)}`], ['wrong.txt', 'not this']);
    await press(page, 'Remove wrong.txt');
    await press(page, 'Send');
    await sees(page.getByRole('log'), 'list.txt');
    const { fresh } = await until(() => model.requests[0], 'the model to be asked');
    expect([fresh.includes('oat milk'), fresh.includes('not this')]).toEqual([true, false]);

    await choose(...Array.from({ length: 11 }, (_, index): [string, string] => [`${index}.txt`, 'x']));
    await sees(page.getByRole('status'), 'at most 10 files');
  });

  test('on a phone a table keeps its columns, and addresses are links', async () => {
    const reply = `| Name | City | Price | Site |
|---|---|--:|---|
| The Old Mill by the river | Saint Petersburg | 1200 | [menu](https://example.com/menu) |

See https://example.com/all, not \`https://example.com/code\`.`;
    const { api } = await openConsole({ model: () => reply });
    await api.say('chat', 'venues?');
    await api.sees('chat', 'Old Mill');
    const page = await openPage(api, { viewport: { width: 390, height: 740 } });
    await visit(page, 'Chat');
    const heading = await page.getByRole('columnheader', { name: 'Price' }).boundingBox();
    expect(await page.getByRole('cell', { name: '1200' }).boundingBox()).toMatchObject({ x: heading?.x });
    expect(await page.getByRole('log').getByRole('link').allTextContents()).toEqual([
      'menu',
      'https://example.com/all',
    ]);
    expect(await page.getByRole('log').evaluate((log) => log.scrollWidth - log.clientWidth)).toBe(0);
  });
});
