import { expect, test } from 'vitest';
import { ConsoleUnreachable } from '../../src/console/client.ts';
import type { Line, OpenCard, SessionNode, WindowView } from '../../src/console/shapes.ts';
import { dayMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, until } from '../kit/index.ts';
import { consoleOf, openConsole, withConsole } from './kit.ts';

const [alice, tara] = ['playground:alice', 'playground:tara'];
const delegate = `@bot ${call('create_subtask', { task: 'compare vendors', name: 'vendors' })}`;
const fromBot = (lines: Line[]) => lines.filter(({ sender }) => !sender).map(({ text }) => text.text);
/** As a client does whose request went unanswered. */
const patiently = <T>(act: () => Promise<T>) =>
  until(
    () => act().catch((error) => (error instanceof ConsoleUnreachable ? undefined : Promise.reject(error))),
    `${act}`,
  );

test('the playground is a real group: it has a trigger, levels, commands and cards', async () => {
  const { api, bot, model, owner } = await openConsole();
  await api.say('group', 'just chatting', alice);
  await bot.settle();
  expect(model.requests).toEqual([]);
  await api.say('group', delegate, alice);
  await api.sees('group', 'Refused');
  await api.say('group', '/level @alice 1 --here');
  await api.sees('group', 'playground:alice');
  const { speakers } = await api.get<WindowView>('/windows/group');
  expect(speakers.map(({ name, level }) => `${name} ${level}`).join()).toBe('Owner 3,Adam 2,Tara 1,Alice 1,Bob 0');

  await api.say('group', delegate);
  const card = await api.sees('dm', 'compare vendors');
  await expect(api.press('group', card, 'Approve', tara)).rejects.toThrow('no longer open');
  await expect(api.press('dm', card, 'Approve', tara)).rejects.toThrow('There is no');
  expect(await api.press('dm', card, 'Approve')).toContain('Approved');
  await api.sees('group', 'You said: compare vendors');
  expect((await api.sees('dm', 'Approved by Owner')).buttons ?? []).toEqual([]);
  await owner.dm.neverSees(/./);
});

test('a card is answered by quoting it, and a quote of the bot addresses it', async () => {
  const { api } = await openConsole();
  await api.say('group', delegate);
  await api.post('/windows/dm/say', { text: 'deny too dear', replyTo: (await api.sees('dm', 'compare vendors')).id });
  const refusal = await api.sees('group', 'too dear');
  await api.post('/windows/group/say', { text: 'a pity', as: alice, replyTo: refusal.id });
  await api.sees('group', 'You said: a pity');
});

test("with no model, the owner's chat is answered by the demo", async () => {
  const { api } = await openConsole({ settings: { model: undefined } });
  await api.say('chat', 'hello');
  await api.sees('chat', 'demo');
});

test('a file is handed over, with secrets masked as everywhere', async () => {
  const { api, model } = await openConsole({ config: noCards });
  await api.say('chat', call('write_file', { path: 'a.txt', content: 'né' }));
  await api.sees('chat', 'write_file gave');
  await api.say('chat', `${model.apiKey}\n${call('send_file', { path: 'a.txt' })}`);
  const line = await until(async () => (await api.list<Line>('/windows/chat')).find(({ file }) => file), 'the file');
  const { url, token } = await api.address();
  const file = await fetch(`${url}/api/windows/chat/files/${line.id}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect([line.file, await file.text()]).toEqual(['a.txt', 'né']);
  await expect(api.get(`/windows/group/files/${line.id}`)).rejects.toThrow('There is no');
  expect(JSON.stringify(await api.get('/windows/chat'))).not.toContain(model.apiKey);
});

test('a slow reply shows as a preview, which the reply replaces', async () => {
  const text = Array.from({ length: 40 }, (_, index) => `w${index}`).join(' ');
  const { api, bot } = await openConsole({ model: () => ({ text, chunkDelayMs: 50 }) });
  await api.say('chat', 'count');
  const window = () => api.get<WindowView>('/windows/chat');
  const preview = await until(async () => {
    bot.clock.jump(1000);
    return (await window()).preview;
  }, 'a preview');
  expect(preview.text).toMatch(/^w0/);
  await api.sees('chat', text);
  await until(async () => !(await window()).preview, 'the preview to go');
});

test('a transcript goes with its chat, or after 30 days', async () => {
  const { api, bot } = await openConsole();
  for (const window of ['chat', 'dm'] as const) await api.say(window, 'hello');
  await bot.settle();
  await api.post(`/sessions/${(await api.get<WindowView>('/windows/dm')).sessionId}/delete`);
  expect(await api.list('/windows/dm')).toEqual([]);
  await bot.advance(29 * dayMs);
  expect(await api.list('/windows/chat')).toHaveLength(2);
  await bot.advance(2 * dayMs);
  await until(async () => (await api.list('/windows/chat')).length === 0, 'the old lines to go');
});

test('the page is told when a window or anything else has changed', async () => {
  const { api, owner } = await openConsole();
  const heard = await api.listen();
  await until(() => heard.length > 0, 'the first event');
  await owner.dm.asks('hello');
  await until(() => heard.length > 1, 'an event for the turn', 5000);
  expect(heard).not.toContain('windows');
  await api.say('chat', 'hello');
  await until(() => heard.includes('windows'), 'an event for the window');
});

test('a crash at any commit loses and repeats nothing that was said or approved here', { timeout: 600_000 }, () =>
  crashAtEveryCommit(withConsole(), async (world) => {
    const api = consoleOf(world);
    await patiently(() => api.post('/windows/group/say', { text: delegate, id: 'once' }).then(() => true));
    const card = await patiently(async () => (await api.list<OpenCard>('/cards'))[0]);
    await patiently(async () => {
      const isOpen = (await api.list('/cards')).length > 0;
      return !isOpen || api.post(`/cards/${card.id}/answer`, { choice: 'approve' });
    });
    await patiently(() => api.sees('group', 'You said: compare vendors'));
    await world.bot.settle();

    const group = await patiently(() => api.list<Line>('/windows/group'));
    expect(group.filter(({ sender }) => sender)).toHaveLength(1);
    for (const words of ['Asking the owner', 'create_subtask gave', 'You said: compare vendors'])
      expect(
        fromBot(group).filter((text) => text.includes(words)),
        words,
      ).toHaveLength(1);
    expect(fromBot(await api.list<Line>('/windows/dm'))).toEqual([expect.stringContaining('Approved by Owner')]);
    expect(await api.list<SessionNode>(`/sessions?parent=${card.sessionId}`)).toHaveLength(1);
  }),
);

test('a crash at any commit loses no file that was sent here', { timeout: 600_000 }, () =>
  crashAtEveryCommit(withConsole(), async (world) => {
    const api = consoleOf(world);
    const files = [{ name: 'list.txt', mediaType: 'text/plain', data: btoa('oat milk') }];
    await patiently(() => api.post('/windows/chat/upload', { text: 'read it', files, id: 'once' }).then(() => true));
    await patiently(() => api.sees('chat', 'You said'));
    expect(world.model.requests.at(-1)?.fresh).toContain('oat milk');
  }),
);
