import { describe, expect, test } from 'vitest';
import { dmOf } from '../../src/chat.ts';
import { insertSession, newChat } from '../../src/session/records.ts';
import { isAgent } from '../features/workflow/kit.ts';
import { call, noCards, puppet, until } from '../kit/index.ts';
import { chromiumSuite, lacksChromium, openPage, press, region, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a chat in which only a shell job runs says so, and can be stopped', async () => {
    const { api, owner } = await openConsole({ config: noCards });
    await owner.dm.says(call('bash', { command: 'sleep 600', background: true }));
    await owner.dm.sees('bash gave');
    const page = await openPage(api);
    await page.getByRole('link', { name: /Olivia.*Background work/ }).click();
    await press(page, 'Stop all');
    await sees(page, 'Idle');
    expect(await api.list('/tasks')).toEqual([]);
  });

  test('a follow-up to a busy subtask is seen at once, and its end is told in words for people', async () => {
    const { api, owner, model } = await openConsole({
      config: noCards,
      model: (request) => (isAgent(request) ? { hang: true } : puppet(request)),
    });
    await owner.dm.says(call('create_subtask', { task: 'Look', name: 'Scout' }));
    await until(() => model.requests.some(isAgent), 'the subtask to start');
    const page = await openPage(api);
    await region(page, 'All sessions').getByRole('link', { name: 'Scout' }).click();
    await write(page, 'and the cellar');
    await sees(region(page, 'Timeline').getByRole('listitem').filter({ hasText: 'and the cellar' }), 'Not read yet');
    await press(page, 'Stop');
    await press(page, '中文');
    await sees(page.locator('.brief'), '停止');
  });

  test('a group is found behind a crowd of DMs, and so is a person who has only a level', async () => {
    const { api, bot, owner, group } = await openConsole();
    await owner.in(group).asks('@bot hello');
    const now = bot.clock.now() + 1;
    const chats = [
      ...Array.from({ length: 45 }, (_, index) => newChat(dmOf(`telegram:${index}`), `Guest ${index}`, now)),
      ...['7', '8'].map((thread) => newChat({ platform: 'telegram', type: 'group', chat: '-5', thread }, 'Forum', now)),
    ];
    await bot.core.store.commit(chats.flatMap(insertSession));
    await api.post('/people/level', { person: 'telegram:9977', level: 1 });
    const page = await openPage(api);
    const offers = (label: string, options: string[]) =>
      expect
        .poll(() => page.getByLabel(label).getByRole('option').allTextContents(), { timeout: 10_000 })
        .toEqual(options);

    await visit(page, 'People');
    await offers('Where it holds', ['Everywhere', 'Forum', 'Team']);
    await page.getByRole('searchbox').fill('9977');
    await until(async () => (await page.getByRole('row').count()) === 2, 'one person to be listed');
    await visit(page, 'Settings');
    await page.getByLabel('Find a chat').fill('foru');
    await offers('Settings of', ['Every chat', 'Forum (telegram · topic 7)', 'Forum (telegram · topic 8)']);
  });
});
