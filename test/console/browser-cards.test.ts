import { describe, expect, test } from 'vitest';
import { call, until } from '../kit/index.ts';
import { chromiumSuite, isInView, lacksChromium, openPage, press, region, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

const delegate = call('create_subtask', { task: 'Look' });

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('on a phone, either way up, the card and the field are in view, in Chinese', async () => {
    const { api } = await openConsole();
    const page = await openPage(api, {
      viewport: { width: 390, height: 664 },
      isMobile: true,
      hasTouch: true,
      locale: 'zh-CN',
    });
    await visit(page, '演练场');
    const group = region(page, '虚拟群聊');
    await write(group, delegate);
    const approve = page.getByRole('button', { name: '批准', exact: true });
    await until(() => isInView(approve), 'the card to be in view');
    expect(await isInView(group.getByRole('textbox'))).toBe(true);
    await page.setViewportSize({ width: 844, height: 390 });
    expect([await isInView(approve), await isInView(group.getByRole('textbox'))]).toEqual([true, true]);
    await approve.click();
    await sees(page, '主人 已批准');

    await visit(page, '聊天');
    expect((await page.getByRole('log').boundingBox())?.height).toBeGreaterThan(200);
    await visit(page, '审批');
    const audit = await region(page, '审计日志').textContent();
    expect(audit).toMatch(/演练群.*需要主人批准/s);
    expect(audit).not.toMatch(/Owner|Playground|approval/);
  });

  test('a refused press is shown as a failure, and a closed card keeps its file and hands on the focus', async () => {
    const { api } = await openConsole();
    await api.say('group', `@bot ${call('ask_user', { question: 'Which day?', options: ['Monday', 'Friday'] })}`);
    await api.say('chat', call('create_subtask', { task: 'Look at this. '.repeat(500) }));
    const page = await openPage(api);
    await visit(page, 'Playground');
    await page.getByRole('radio', { name: 'Bob' }).check();
    await page.getByRole('button', { name: 'Friday' }).click();
    await sees(page.locator('.toast[data-tone="error"]'), 'not yours');

    await visit(page, 'Chat');
    expect(await page.locator('.toast').count()).toBe(0);
    await press(page, 'Deny');
    await sees(page.getByRole('log'), 'Denied by Owner');
    await page.locator('textarea:focus').waitFor();
    await page.getByRole('button', { name: 'arguments.txt' }).waitFor();
  });

  test('Enter in the reason denies, and the focus stays among the cards', async () => {
    const { api, owner } = await openConsole();
    await owner.dm.says(delegate);
    const page = await openPage(api);
    await visit(page, 'Approvals');
    await write(page, 'not today');
    await owner.dm.sees(/create_subtask gave: .*not today/s);
    await sees(page.locator('section:focus'), 'Nothing is waiting');
  });
});
