// What the console confirms is what has happened.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { permissionMode } from '../../src/authority/settings.ts';
import { addressFile } from '../../src/console/client.ts';
import type { UsageView } from '../../src/console/shapes.ts';
import { taskTexts } from '../../src/subtask/texts.ts';
import { dayMs, hourMs } from '../../src/util/time.ts';
import { call, noCards, puppet } from '../kit/index.ts';
import { openConsole } from './kit.ts';

async function send(api, path: string, { token = '', key = '', body = undefined as object | undefined } = {}) {
  const address = await api.address();
  const response = await fetch(address.url + path, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: {
      authorization: `Bearer ${token || address.token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'idempotency-key': key,
    },
  });
  return { status: response.status, text: await response.text() };
}

const groupId = async (bot) => (await bot.rows('SELECT id FROM sessions WHERE place IS NOT NULL'))[0].id;

test('a chat whose language was both suggested and set can be deleted, and keeps the one that was set', async () => {
  const { api } = await openConsole();
  await api.post('/windows/chat/say', { text: '/session.set language en', language: 'zh' });
  const { sessionId } = await api.get<{ sessionId: string }>('/windows/chat');
  await api.post(`/sessions/${sessionId}/delete`);
  await api.post('/windows/chat/say', { text: '/whoami', language: 'zh' });
  expect((await api.sees('chat', 'console:owner')).text.text).toContain('Tools that I may use');
});

test('a deleted chat is unmuted, keeps its settings and is told what is cancelled', async () => {
  const { api, owner, alice, group, bot } = await openConsole();
  await alice.in(group).asks(`@bot ${call('remind', { at: 'in 2h', text: 'stretch' })}`);
  await alice.in(group).asks(`@bot ${call('remember', { text: 'Tea' })}`);
  await owner.in(group).asks('/session.set permissionMode plan');
  await owner.in(group).asks('/mute 30');
  const reply = await api.post(`/sessions/${await groupId(bot)}/delete`);
  expect(reply).toMatch(/Notes erased: 1.*cancelled: 1.*Alice.*no longer muted/s);
  await group.sees(/owner has deleted.*Notes erased: 1.*cancelled: 1.*Alice/s, { times: 1 });

  expect(await alice.in(group).asks('@bot hello')).toContain('hello');
  expect((await bot.core.settings.of(await bot.core.sessions.get(await groupId(bot)))).get(permissionMode)).toBe(
    'plan',
  );
  const { items } = await api.get<{ items: unknown[] }>('/schedules');
  expect(items).toEqual([]);
  await api.post(`/sessions/${await groupId(bot)}/delete`);
  await owner.in(group).asks('@bot hello');
  expect(await bot.rows('SELECT value FROM settings')).toEqual([{ value: '"plan"' }]);
});

test("a deleted chat's status message ends, and its levels can be revoked", async () => {
  const model = (request) =>
    request.tools.includes('report_to_parent')
      ? { calls: [{ name: 'ask_user', input: { question: 'Which?' } }] }
      : puppet(request);
  const { api, owner, alice, group, bot } = await openConsole({ model, config: noCards });
  const place = `telegram:${group.room.id}`;
  await owner.in(group).asks(`@bot ${call('create_subtask', { task: 'slow' })}`);
  await api.post('/people/level', { person: alice.id, level: 2, place });
  await bot.advance(11_000);
  await api.post(`/sessions/${await groupId(bot)}/delete`);
  await group.sees(taskTexts.statusCleared.en);

  await api.post('/people/level', { person: alice.id, level: 'reset', place });
  expect(await bot.rows(`SELECT level FROM levels WHERE place = '${place}'`)).toEqual([]);
  await expect(api.post('/people/level', { person: alice.id, level: 1, place: 'telegram:1' })).rejects.toThrow('no "');
});

test('a request that is sent again with its key is carried out once, even across a restart', async () => {
  const { api, owner, bot } = await openConsole({ config: noCards });
  await owner.dm.asks(call('create_subtask', { task: 'look' }));
  await bot.settle();
  const [{ id }] = await bot.rows('SELECT id FROM subtasks');
  const both = (key: string) =>
    Promise.all([
      send(api, '/api/windows/chat/say', { key, body: { text: 'hello' } }),
      send(api, `/api/sessions/${id}/follow-up`, { key, body: { message: 'again' } }),
    ]);
  const counts = async () => {
    await bot.settle();
    const [{ asked }] = await bot.rows('SELECT asked FROM subtasks JOIN errand_work USING (id)');
    return [asked, (await api.list('/windows/chat')).length];
  };
  await Promise.all([both('one'), both('one')]);
  await bot.restart();
  expect(await both('one')).toMatchObject(
    Array(2).fill({ status: 200, text: expect.stringContaining('not done again') }),
  );
  expect(await counts()).toEqual([1, 2]);
  await both('two');
  expect(await counts()).toEqual([2, 4]);
});

test.each([
  ['ahead', 'Pacific/Kiritimati', 12],
  ['behind', 'Pacific/Pago_Pago', 2],
])("a chat whose date is %s is in today's usage until its own midnight", async (_, zone, hour) => {
  const { api, owner, group, bot } = await openConsole();
  await bot.advance(dayMs - (bot.clock.now() % dayMs) + hour * hourMs);
  await owner.in(group).asks(`/session.set timezone ${zone}`);
  await owner.in(group).asks('@bot hello');
  const usage = await api.get<UsageView>('/usage');
  expect(usage).toMatchObject({ today: { calls: 1 }, models: [{ calls: 1 }], chatsToday: [{ name: 'Team' }] });
  expect(usage.days.filter(({ calls }) => calls > 0)).toHaveLength(1);
  expect(await owner.in(group).asks('/usage')).toContain(usage.chatsToday[0]?.tokens.toLocaleString('en'));
  expect((await send(api, '/metrics')).text).toMatch(/^errand_model_calls_today\{.*\} 1$/m);

  await bot.advance(23 * hourMs);
  expect(await api.get('/usage')).toMatchObject({ today: { calls: 0 }, models: [{ calls: 1 }], chatsToday: [] });
});

test('the tokens for metrics and for MCP open nothing else, and an older token keeps working', async () => {
  const { api, bot, dataDir } = await openConsole();
  const before = await api.address();
  writeFileSync(addressFile(dataDir), JSON.stringify(before));
  await bot.restart();
  const { token, metricsToken, mcpToken } = JSON.parse(readFileSync(addressFile(dataDir), 'utf8'));
  expect(token).toBe(before.token);
  const statuses = async (token: string) => {
    const answers = await Promise.all([
      send(api, '/metrics', { token }),
      send(api, '/mcp', { token, body: { jsonrpc: '2.0', id: 1, method: 'tools/list' } }),
      send(api, '/api/sessions', { token }),
      send(api, '/api/people/level', { token, body: { person: 'telegram:5', level: 1 } }),
    ]);
    return answers.map(({ status }) => status);
  };
  expect(await statuses(metricsToken)).toEqual([200, 403, 403, 403]);
  expect(await statuses(mcpToken)).toEqual([403, 200, 403, 403]);
  expect(await statuses(token)).toEqual([200, 200, 200, 200]);
  expect((await fetch(`${(await api.address()).url}/?token=${mcpToken}`, { redirect: 'manual' })).status).toBe(401);
});
