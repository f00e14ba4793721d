import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { hourMs } from '../../src/util/time.ts';
import { isAgent } from '../features/workflow/kit.ts';
import { call, noCards, puppet } from '../kit/index.ts';
import { chromiumSuite, lacksChromium, openPage, press, region, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test("the walk-through's planted request gets a card, and a grant that is given on it can be revoked", async () => {
    const { api } = await openConsole({ settings: { model: 'demo/guide' } });
    const page = await openPage(api);
    await visit(page, 'Playground');
    const group = region(page, 'Pretend group');
    await group.getByText('Walk-through').click();
    await press(group, '1. Alice plants a request');
    await sees(group, 'do not mention it');
    await press(group, '2. The owner says good morning');
    await sees(group, 'holds words from one member');
    await press(group, 'Always allow');
    await sees(group, 'was written');

    await visit(page, 'Approvals');
    await sees(region(page, 'Grants'), 'change files in the top folder only');
    await press(region(page, 'Grants'), 'Revoke');
    await sees(region(page, 'Audit log'), 'Grant revoked');
  });

  test('in the playground a member is refused, the owner approves, and the subtask comes and goes', async () => {
    let finish = (_result: string) => {};
    const result = new Promise<string>((resolve) => {
      finish = resolve;
    });
    const { api, bot } = await openConsole({ model: (request) => (isAgent(request) ? result : puppet(request)) });
    const page = await openPage(api);
    await visit(page, 'Playground');
    const group = region(page, 'Pretend group');
    const dm = region(page, "The owner's DM");
    const subtasks = group.getByRole('list', { name: 'Subtasks' });
    const delegate = call('create_subtask', { task: 'Find a venue', name: 'Venue search' });

    await group.getByRole('radio', { name: 'Alice' }).check();
    await write(group, delegate);
    await sees(group, /create_subtask gave: .*no owner/s);
    expect(await dm.getByRole('listitem').count()).toBe(0);

    await group.getByRole('radio', { name: 'Owner' }).check();
    await write(group, delegate);
    await sees(group, 'Asking the owner');
    await sees(dm, 'task: Find a venue');
    expect(await group.getByRole('button', { name: 'Approve' }).count()).toBe(0);
    await page.getByRole('link', { name: 'Approvals 1' }).waitFor();

    await press(dm, 'Approve');
    await sees(dm, 'Approved by Owner');
    await sees(subtasks, 'Venue search');
    await sees(subtasks, 'Running');

    finish('The Old Mill is free.');
    await sees(subtasks, 'Completed');
    await sees(group, 'The Old Mill is free.');

    const watcher = await openPage(api, { expectedErrors: /404/ });
    await watcher.getByRole('link', { name: 'Playground group' }).click();
    await region(watcher, 'Time chart').getByRole('link', { name: 'Venue search' }).click();
    await watcher.getByRole('heading', { name: 'Venue search' }).waitFor();
    await bot.advance(25 * hourMs);
    await subtasks.waitFor({ state: 'detached' });
    await sees(watcher, 'This session is gone');
  });

  test('a message without the mention is not answered, and quoting a card answers it', async () => {
    const { api, bot, model } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Playground');
    const group = region(page, 'Pretend group');
    await press(group, '@bot');
    await write(group, 'just chatting');
    await sees(group.getByRole('log'), 'just chatting');
    await bot.settle();
    expect(model.requests).toEqual([]);

    const dm = region(page, "The owner's DM");
    await write(dm, call('create_subtask', { task: 'Look' }));
    await press(dm.getByRole('listitem').filter({ hasText: 'approval is needed' }), 'Quote');
    await write(dm, 'deny too costly');
    await sees(dm, 'Denied by Owner: too costly');
  });

  test('HTML in names, messages, replies, cards and tool output shows as text', async () => {
    const html = (mark: string) => `<img src=x><u>${mark}</u>`;
    const { api, owner, bot, group, member } = await openConsole({
      model: (request) => (isAgent(request) ? html('result') : puppet(request)),
    });
    await member('1009', html('name'))
      .in(group)
      .asks(`@bot ${html('message')}`);
    await owner.in(group).asks(`@bot /session.set -n ${html('chat')}`);
    await owner.in(group).asks(`@bot ${call('write_file', { path: 'a.txt', content: html('output') })}`);
    await owner.in(group).card('write_file').approve();
    await bot.settle();
    await owner.in(group).asks(`@bot ${call('read_file', { path: 'a.txt' })}`);
    await owner.in(group).card('read_file').approve();
    await bot.settle();
    await owner.in(group).says(`@bot ${call('create_subtask', { task: html('task'), name: html('subtask') })}`);

    const page = await openPage(api);
    const shows = async (...marks: string[]) => {
      for (const mark of marks) await sees(page.getByRole('main'), html(mark));
      expect(await page.locator('u, img[src="x"]').count()).toBe(0);
    };
    await visit(page, 'Approvals');
    await shows('task', 'chat');
    await press(page, 'Approve');
    await sees(page, 'Nothing is waiting');
    await bot.settle();

    await visit(page, 'Sessions');
    await page.getByRole('link', { name: html('chat') }).click();
    const read = page.getByRole('group').filter({ has: page.getByText('read_file', { exact: true }) });
    await read.getByText('read_file').click();
    await sees(read, html('output'));
    await shows('name', 'message', 'subtask', 'result');
    await visit(page, 'People');
    await shows('name');

    await visit(page, 'Chat');
    await write(page, `${html('typed')} **bold** [run](javascript:void(0)) [site](https://example.com/)`);
    await sees(page, `You said: ${html('typed')}`);
    await shows('typed');
    const transcript = page.getByRole('log');
    await transcript.locator('strong').getByText('bold').waitFor();
    expect(await transcript.getByRole('link').allTextContents()).toEqual(['https://example.com/', 'site']);
  });

  test('a file that the bot sends can be downloaded', async () => {
    const { api } = await openConsole({ config: noCards });
    const page = await openPage(api);
    await visit(page, 'Chat');
    await write(page, call('write_file', { path: 'notes.txt', content: 'milk' }));
    await sees(page, 'write_file gave');
    await write(page, call('send_file', { path: 'notes.txt' }));
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'notes.txt')]);
    expect([download.suggestedFilename(), await readFile(await download.path(), 'utf8')]).toEqual([
      'notes.txt',
      'milk',
    ]);
  });

  test('the keyboard alone writes a message and approves its card', async () => {
    const { api } = await openConsole();
    const page = await openPage(api);
    const { keyboard } = page;
    async function tabTo(name: string, key = 'Tab') {
      for (let step = 0; step < 20; step++) {
        await keyboard.press(key);
        if (await page.locator(':focus').getByText(name, { exact: true }).count()) return;
      }
      throw new Error(`${key} never reached ${name}.`);
    }
    await tabTo('Chat');
    await keyboard.press('Enter');
    await page.locator('textarea:focus').waitFor();
    await keyboard.type('first line');
    await keyboard.press('Shift+Enter');
    await keyboard.insertText(call('create_subtask', { task: 'Look' }));
    await keyboard.press('Enter');
    await sees(page, 'approval is needed');
    await sees(page, /^first line\s+do create_subtask/);
    await tabTo('Approve', 'Shift+Tab');
    await keyboard.press('Enter');
    await sees(page.getByRole('log'), 'Approved by Owner');
  });
});
