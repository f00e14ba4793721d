import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { clientSession } from '../../src/console/client-calls.ts';
import { mcpAddress } from '../../src/console/places.ts';
import type { Page, SessionNode } from '../../src/console/shapes.ts';
import { post } from '../../src/session/inbox.ts';
import { hourMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit, puppet, until, type WorldOptions } from '../kit/index.ts';
import { openConsole } from './kit.ts';

const allowing = (...tools: string[]) => ({
  authority: { restrictedPolicy: { allow: tools.map((tool) => `tool:${tool}`) } },
});
const model: WorldOptions['model'] = (request) =>
  request.fresh.includes('forever') ? { hang: true } : puppet(request);

async function openClient(options?: WorldOptions) {
  const world = await openConsole({ model, ...options });
  const { url, token } = await world.api.address();
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
  onTestFinished(() => client.close());
  /** Rejects with the text of an error result. */
  const use = async (name: string, input: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as [{ text: string }];
    if (isError) throw new Error(text);
    return text.startsWith('{') ? JSON.parse(text) : text;
  };
  return { ...world, client, use };
}

test('the official client starts a subtask, waits for it, follows it up and deletes it', async () => {
  const { client, use, api, model, bot } = await openClient({
    config: allowing('create_subtask', 'send_to_subtask', 'set_subtask_setting', 'delete_subtask'),
  });
  const { tools } = await client.listTools();
  expect(
    tools
      .map(({ name }) => name)
      .sort()
      .join(' '),
  ).toBe('check_subtask create_subtask delete_subtask send_to_subtask set_subtask_setting stop_task wait_subtasks');

  const { id } = await use('create_subtask', { task: 'count the sheep', name: 'sheep' });
  expect((await use('wait_subtasks', { ids: [id] })).subtasks).toMatchObject([
    { id, status: 'completed', result: 'You said: count the sheep' },
  ]);
  await use('set_subtask_setting', { id, key: 'model', value: 'local/bigger' });
  expect(await use('send_to_subtask', { id, message: 'and the goats' })).toEqual({ id, status: 'active' });
  expect((await use('wait_subtasks')).subtasks[0].result).toContain('and the goats');
  await bot.settle();
  // No model stands in for the client.
  expect(model.requests.map((request) => request.model)).toEqual(['test', 'bigger']);
  expect((await api.get<Page<SessionNode>>('/sessions')).items).toMatchObject([{ kind: 'mcp', hasChildren: true }]);

  await use('delete_subtask', { id });
  expect((await use('check_subtask')).subtasks).toEqual([]);
});

test('what would need a card is refused, to the client and inside its subtask', async () => {
  const closed = await openClient();
  await expect(closed.use('create_subtask', { task: 'anything' })).rejects.toThrow(
    /^needs_human.*"tool:create_subtask" to authority.restrictedPolicy.allow/,
  );
  expect(await closed.bot.rows('SELECT kind FROM sessions')).toEqual([{ kind: 'mcp' }]);

  const { use, bot, owner } = await openClient({ config: allowing('create_subtask') });
  const { id } = await use('create_subtask', { task: call('bash', { command: 'true' }) });
  expect((await use('wait_subtasks')).subtasks).toMatchObject([
    { id, status: 'error', reason: expect.stringContaining('needs_human') },
  ]);
  await expect(use('delete_subtask', { id })).rejects.toThrow('needs_human');
  await expect(use('bash', { command: 'true' })).rejects.toThrow('No tool named "bash"');
  await owner.dm.neverSees(/./);
  expect(await bot.rows('SELECT id FROM audit')).toEqual([]);
});

test("a client meets the same checks as a model, and sees no chat's subtasks", async () => {
  const { use, owner, bot } = await openClient({
    config: { authority: { ...allowing('*').authority, deny: ['tool:send_to_subtask'] } },
    settings: { 'subtask.maxBackground': 2 },
  });
  await owner.dm.asks(call('create_subtask', { task: 'private' }));
  const [foreign] = await bot.rows<{ id: string }>('SELECT id FROM subtasks');
  expect((await use('check_subtask', { ids: [foreign?.id] })).summary).toMatchObject({ gone: 1, completed: 0 });
  await expect(use('delete_subtask', foreign)).rejects.toThrow(/no such subtask/i);
  await expect(use('create_subtask', { task: ' ' })).rejects.toThrow(/task/);
  await expect(use('create_subtask', { task: 'x', agent: 'nobody' })).rejects.toThrow('nobody');

  const started = await Promise.allSettled([1, 2, 3, 4].map(() => use('create_subtask', { task: 'work forever' })));
  const ids = started.flatMap((each) => (each.status === 'fulfilled' ? [each.value.id] : []));
  expect(ids).toHaveLength(2);
  await expect(use('send_to_subtask', { id: ids[0], message: 'hurry' })).rejects.toThrow('authority.deny');
});

test('a wait times out, or ends when its subtask is stopped', async () => {
  const { use, model } = await openClient({ config: allowing('create_subtask', 'stop_task') });
  const { id } = await use('create_subtask', { task: 'work forever' });
  await until(() => model.requests.length > 0, 'the subtask to start');
  const waiting = use('wait_subtasks');
  expect(await use('wait_subtasks', { timeout_seconds: 0.05 })).toMatchObject({ timedOut: true });
  await use('stop_task', { id });
  const ended = await waiting;
  expect([ended.timedOut, ended.subtasks[0].status]).toEqual([undefined, 'stopped']);
});

test('a result outlives its subtask, until the client has read it', async () => {
  const { use, bot } = await openClient({ config: allowing('create_subtask') });
  const { id } = await use('create_subtask', { task: 'count the sheep' });
  await bot.advance(25 * hourMs);
  expect((await use('check_subtask')).subtasks).toMatchObject([
    { id, destroyed: true, result: 'You said: count the sheep' },
  ]);
  expect((await use('check_subtask')).subtasks).toEqual([]);
});

test('with subtasks switched off, nothing is offered', async () => {
  const { client, use } = await openClient({ config: allowing('*'), settings: { 'subtask.enabled': false } });
  expect((await client.listTools()).tools.filter(({ name }) => name.includes('subtask'))).toEqual([]);
  await expect(use('create_subtask', { task: 'x' })).rejects.toThrow('No tool named');
});

const openCalls = async ({ core }) => {
  const session = await core.sessions.chatAt(mcpAddress);
  return (await core.sessions.stateOf(session)).calls.map(({ name, stage }) => `${name} ${stage}`).join();
};

test('a long result arrives whole, and no copy of a call outlasts it', async () => {
  const { use, bot } = await openClient({ config: allowing('create_subtask') });
  const ids = Array.from({ length: 1000 }, (_, index) => `a-subtask-that-never-was-${index}`);
  expect((await use('check_subtask', { ids })).subtasks).toHaveLength(1000);
  expect(JSON.stringify(await bot.rows('SELECT * FROM journal'))).not.toContain('never-was');
  expect(await bot.rows('SELECT * FROM errand_console_call_results')).toEqual([]);
  expect(Object.keys(await use('create_subtask', { task: 'count the sheep' }))).toEqual(['id']);
});

test.each([
  ['hangs up', ({ client }) => client.close()],
  ['is cut off by a crash', ({ bot }) => bot.crashAndRestart()],
])('the wait of a client that %s is stopped', async (_, cutOff) => {
  const world = await openClient({ config: allowing('create_subtask') });
  await world.use('create_subtask', { task: 'work forever' });
  world.use('wait_subtasks').catch(() => {});
  await until(async () => (await openCalls(world.bot)) === 'wait_subtasks parked', 'the wait to begin');
  await cutOff(world);
  await until(async () => (await openCalls(world.bot)) === '', 'the wait to be stopped');
});

test('a result that no request fetched is kept until a client has read it', async () => {
  const { use, bot } = await openClient({ config: allowing('create_subtask') });
  const { id } = await use('create_subtask', { task: 'count the sheep' });
  await bot.settle();
  // This is the wait of a process that has died.
  const { session } = await clientSession(bot.core);
  const payload = { id: 'orphan', name: 'wait_subtasks', arguments: '{}' };
  await bot.core.store.commit(post(session.id, { type: 'action', handler: 'errand_console.call', payload }));
  await bot.settle();
  expect(JSON.stringify(await bot.rows('SELECT result FROM errand_console_call_results'))).toContain('You said');
  await bot.advance(25 * hourMs);
  expect(await use('check_subtask')).toEqual({
    subtasks: [expect.objectContaining({ id, result: 'You said: count the sheep', destroyed: true })],
    summary: expect.anything(),
  });
  expect((await use('check_subtask')).subtasks).toEqual([]);
});

test('a wait is told when the owner deletes the parent session', async () => {
  const { use, api, bot } = await openClient({ config: allowing('create_subtask') });
  await use('create_subtask', { task: 'work forever' });
  const waiting = use('wait_subtasks').catch(String);
  await until(async () => (await openCalls(bot)) === 'wait_subtasks parked', 'the wait to begin');
  const [parent] = await api.list<SessionNode>('/sessions');
  await api.post(`/sessions/${parent?.id}/delete`);
  expect(await waiting).toContain('The owner deleted');
});

test("a client's call is answered once, wherever Errand crashes", () =>
  crashAtEveryCommit({ config: allowing('create_subtask') }, async ({ bot }) => {
    const { session, changes } = await clientSession(bot.core);
    const made = { id: 'call', name: 'create_subtask', arguments: '{"task":"count the sheep"}' };
    const { crashAt } = bot;
    bot.crashAt = undefined;
    await bot.core.store.commit([
      ...changes,
      ...post(session.id, { type: 'action', handler: 'errand_console.call', payload: made }),
    ]);
    Object.assign(bot, { crashAt, commits: 0 });
    await bot.settle();
    // A restart stops a call that has not run yet, because its client has gone.
    const results = await bot.rows<{ result: string }>('SELECT result FROM errand_console_call_results');
    expect(results).toHaveLength(1);
    expect(await bot.rows('SELECT id FROM subtasks')).toHaveLength(JSON.parse(results[0].result).isError ? 0 : 1);
  }));
