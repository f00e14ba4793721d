import { expect, test } from 'vitest';
import { pageSize } from '../../src/console/paging.ts';
import type * as Api from '../../src/console/shapes.ts';
import { insertSession, newChat } from '../../src/session/records.ts';
import { dayMs, hourMs } from '../../src/util/time.ts';
import { call, noCards, puppet, until, type WorldOptions } from '../kit/index.ts';
import { openConsole } from './kit.ts';

type Console = Awaited<ReturnType<typeof openConsole>>['api'];

/** Told `forever`, it never answers. */
const model: WorldOptions['model'] = (request) =>
  />forever</.test(request.fresh) && !request.fresh.includes('sum up') ? { hang: true } : puppet(request);
const delegate = (task: string, name: string) => call('create_subtask', { task, name });
const firstOf = <Item>(api: Console, path: string) => until(async () => (await api.list<Item>(path))[0], path);
const under = (api: Console, parent: Api.Named) => firstOf<Api.SessionNode>(api, `/sessions?parent=${parent.id}`);
const untilRunning = (api: Console, kind: string) =>
  until(async () => (await api.list<Api.RunningTask>('/tasks')).find((task) => task.kind === kind), `a ${kind}`);

async function allPages<Item>(api: Console, path: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let cursor: string | undefined = ''; cursor !== undefined; ) {
    const page: Api.Page<Item> = await api.get(`${path}?cursor=${encodeURIComponent(cursor)}`);
    expect(page.items.length).toBeLessThan(3 * pageSize);
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

test('a card from deep in a tree marks its ancestors, and is answered here as in the chat', async () => {
  const { api, owner, group, bot } = await openConsole();
  await owner.in(group).says(`@bot ${delegate(delegate('count sheep', 'inner'), 'outer')}`);
  await owner.dm.card('outer').approve();
  const card = await until(
    async () => (await api.list<Api.OpenCard>('/cards')).find(({ text }) => text.en.includes('Subtask: outer')),
    "the subtask's card",
  );
  await bot.settle();
  const chat = await firstOf<Api.SessionNode>(api, '/sessions');
  const outer = await under(api, chat);
  expect(chat).toMatchObject({ name: 'Team', waitingFor: 'approval', hasActiveChildren: true });
  expect(outer).toMatchObject({ id: card.sessionId, state: 'active', waitingFor: 'approval' });
  expect(await api.list('/tasks')).toMatchObject([{ id: outer.id, waitingFor: 'approval', chat: { id: chat.id } }]);
  expect(await api.get('/overview')).toMatchObject({ openCards: 1 });

  const answer = (choice: string) => api.post(`/cards/${card.id}/answer`, { choice });
  await expect(answer('maybe')).rejects.toThrow();
  expect(await answer('approve')).toContain('Approved');
  await expect(answer('deny')).rejects.toThrow('no longer open');
  await owner.dm.sees('Approved by Owner');
  await group.sees('count sheep');
  await bot.settle();

  const inner = await api.get<Api.SessionDetail>(`/sessions/${(await under(api, outer)).id}`);
  expect(inner).toMatchObject({
    state: 'completed',
    ancestors: [{ name: 'Team' }, { name: 'outer' }],
    subtask: { task: 'count sheep', result: { text: 'You said: count sheep' } },
  });
  const { bars } = await api.get<Api.TimeChart>(`/sessions/${chat.id}/chart`);
  expect(bars.map(({ name, depth, state }) => `${name} ${depth} ${state}`)).toEqual([
    'outer 0 completed',
    'inner 1 completed',
  ]);
  const audit = await api.list<Api.AuditLine>('/audit');
  expect(audit.map(({ event, people }) => `${event} ${people[0]?.name}`).join()).toBe(
    'approve Owner,requested Olivia,approve Olivia,requested Olivia',
  );
});

test('a timeline tells who said what, and what became of each call', async () => {
  const { api, owner, model } = await openConsole();
  const words = '</message><b>bold</b> & more';
  await owner.dm.asks(`${words} ${model.apiKey}`);
  await owner.dm.says([call('no_such_tool'), call('remember', { text: 'x' }), delegate('y', 'z')].join('\n'));
  await owner.dm.card().deny();
  await owner.dm.sees('create_subtask gave');
  const chat = await firstOf<Api.SessionNode>(api, '/sessions');
  const moments = (await api.list<Api.TimelineItem>(`/sessions/${chat.id}/timeline`)).toReversed();

  expect(moments.find(({ type }) => type === 'input')).toMatchObject({
    people: [{ id: owner.id, name: 'Olivia' }],
    parts: [{ frame: 'message', text: `${words} [secret hidden]` }],
  });
  const storyOf = (name: string) => {
    const made = moments.find((each) => each.type === 'call' && each.name === name) as { call: string };
    return moments.flatMap((each) =>
      'call' in each && each.call === made.call ? ('outcome' in each ? each.outcome : each.type) : [],
    );
  };
  expect(storyOf('no_such_tool')).toEqual(['call', 'error']);
  expect(storyOf('remember')).toEqual(['call', 'cleared', 'ok']);
  expect(storyOf('create_subtask')).toEqual(['call', 'held', 'refused']);
});

test('pages leave nothing out and repeat nothing, though many rows share a time', async () => {
  const { api, owner, bot } = await openConsole();
  const chats = Array.from({ length: 2 * pageSize + 5 }, (_, index) =>
    newChat({ platform: 'telegram', type: 'dm', chat: `${index}` }, `Chat ${index}`, 1000 + (index % 2)),
  );
  await bot.core.store.commit(chats.flatMap(insertSession));
  const said = Array.from({ length: pageSize }, (_, index) => `turn ${index}`);
  for (const text of said) await owner.dm.asks(text);

  const [newest, ...rest] = await allPages<Api.SessionNode>(api, '/sessions');
  expect(rest.map(({ id }) => id).sort()).toEqual(chats.map(({ id }) => id).sort());
  const moments = await allPages<Api.TimelineItem>(api, `/sessions/${newest?.id}/timeline`);
  expect(moments.flatMap((each) => (each.type === 'input' ? each.parts[0]?.text : [])).reverse()).toEqual(said);
});

test('the owner stops, follows up and deletes a subtask, and its parent is told', async () => {
  const { api, owner, bot, model: asked } = await openConsole({ model, config: noCards });
  await owner.dm.says(delegate('forever', 'slow'));
  const { id, chat } = await untilRunning(api, 'subtask');
  await until(() => asked.requests.some(({ fresh }) => />forever</.test(fresh)), 'the subtask to start');
  expect(await api.post(`/tasks/${id}/stop`)).toContain('slow');
  await owner.dm.sees(/status="stopped".*Owner/s);
  await expect(api.post(`/tasks/${id}/stop`)).rejects.toThrow(/ended/);

  await api.post(`/sessions/${id}/follow-up`, { message: 'sum up' });
  await owner.dm.sees('You said: sum up', { times: 1 });
  await api.post(`/sessions/${id}/delete`);
  expect(await api.list(`/sessions?parent=${chat.id}`)).toEqual([]);

  await api.post(`/sessions/${chat.id}/clear`);
  await bot.settle();
  expect(await owner.dm.asks('afresh')).toBe('You said: afresh');
  expect(JSON.stringify(asked.requests.at(-1)?.messages)).not.toContain('sum up');
});

test("stopping a chat's turn spares its subtasks, and stopping the chat does not", async () => {
  const { api, owner } = await openConsole({ model, config: noCards });
  await owner.dm.says(delegate('forever', 'slow'));
  await owner.dm.sees('create_subtask gave');
  await owner.dm.says('forever');
  const { id } = await untilRunning(api, 'turn');
  const left = (kinds: string) =>
    until(
      async () => (await api.list<Api.RunningTask>('/tasks')).map(({ kind }) => kind).join() === kinds,
      `"${kinds}"`,
    );
  await api.post(`/tasks/${id}/stop`, { turn: true });
  await left('subtask');
  await api.post(`/tasks/${id}/stop`);
  await left('');
});

test('a workflow and a job are listed, charted and stopped', async () => {
  const { api, owner } = await openConsole({ model, config: { ...noCards, shell: { sandbox: 'off' } } });
  const script = `export const meta = { name: 'survey' };
    phase('one'); await agent('quick', { label: 'first' }); await agent('forever', { label: 'second' });`;
  await owner.dm.says(call('run_workflow', { script }));
  const run = await untilRunning(api, 'workflow');
  const chart = async () => (await api.get<Api.TimeChart>(`/sessions/${run.chat.id}/chart`)).bars;
  await until(async () => (await chart()).length === 3, 'both agents');
  expect(await chart()).toMatchObject([
    { name: 'survey', kind: 'workflow', state: 'active' },
    { name: 'first', phase: 'one', state: 'completed', depth: 1 },
    { name: 'second', state: 'active' },
  ]);
  await expect(api.post(`/sessions/${run.id}/delete`)).rejects.toThrow('Stop it first');
  await api.post(`/tasks/${run.id}/stop`);
  await until(async () => (await api.list('/tasks')).length === 0, 'the run to end');
  expect(await api.get(`/sessions/${run.id}`)).toMatchObject({ state: 'stopped', workflow: { script } });

  await owner.dm.says(call('bash', { command: 'sleep 600', background: true }));
  const job = await untilRunning(api, 'job');
  await expect(api.post(`/tasks/${job.id}/stop`, { turn: true })).rejects.toThrow('take turns');
  await api.post(`/tasks/${job.id}/stop`);
  await until(async () => (await api.list('/tasks')).length === 0, 'the job to end');
});

test('a schedule that is deleted here never fires', async () => {
  const { api, alice, group, bot } = await openConsole();
  await alice.in(group).asks(`@bot ${call('remind', { at: 'in 10m', text: 'stretch' })}`);
  const line = await firstOf<Api.ScheduleLine>(api, '/schedules');
  expect(line).toMatchObject({
    kind: 'reminder',
    text: 'stretch',
    person: { name: 'Alice' },
    session: { name: 'Team' },
  });
  await api.post(`/schedules/${line.id}/delete`);
  await bot.advance(hourMs);
  await group.neverSees('⏰');
});

test('people are found and given levels, by the rules of /level', async () => {
  const { api, owner, alice, member, group } = await openConsole();
  for (const each of [owner, alice, member('1006', 'Émile 100%')]) await each.in(group).asks('@bot hello');
  const found = async (search: string) =>
    (await api.list<Api.PersonLine>(`/people?search=${encodeURIComponent(search)}`)).map(({ name }) => name).join();
  expect(await Promise.all(['@Alice', 'LIC', 'Telegram:1004', 'Émile', '%'].map(found))).toEqual([
    ...Array(3).fill('Alice'),
    ...Array(2).fill('Émile 100%'),
  ]);

  await api.post('/people/level', { person: alice.id, level: 1 });
  await api.post('/people/level', { person: alice.id, level: 2, place: `telegram:${group.room.id}` });
  expect(await alice.dm.asks('hello')).toBe('You said: hello');
  const people = await api.list<Api.PersonLine>('/people');
  expect(people.find(({ id }) => id === alice.id)).toMatchObject({ level: 1, places: [{ name: 'Team', level: 2 }] });
  await expect(api.post('/people/level', { person: owner.id, level: 0 })).rejects.toThrow('owner');
  await expect(api.post('/people/level', { person: 'some one', level: 1 })).rejects.toThrow('like telegram:1001');
  await expect(api.post('/people/level', { person: 'playground:bob', level: 2 })).rejects.toThrow('pretend');
});

test('settings are shown and changed by layer, by the rules of /session.set', async () => {
  const { api, owner, group, model, bot } = await openConsole();
  await owner.in(group).asks('@bot hello');
  const { id: session } = await firstOf<Api.SessionNode>(api, '/sessions');
  const shown = async () =>
    (await api.list<Api.SettingLine>(`/settings?session=${session}`)).find(({ key }) => key === 'model');

  await api.post('/settings/set', { layer: 'global', key: 'model', value: 'local/everywhere' });
  await api.post('/settings/set', { session, layer: 'place', key: 'model', value: 'local/here' });
  expect(await shown()).toMatchObject({ source: 'place', values: { global: 'local/everywhere', place: 'local/here' } });
  await bot.restart();
  await owner.in(group).asks('@bot hello');
  expect(model.requests.at(-1)?.model).toBe('here');

  await api.post('/settings/reset', { session, layer: 'place', key: 'model' });
  expect(await shown()).toMatchObject({ source: 'global', shown: { en: 'local/everywhere' } });
  await expect(
    api.post('/settings/set', { session, layer: 'session', key: 'model', value: 'nobody/x' }),
  ).rejects.toThrow('nobody');
  await expect(api.post('/settings/set', { layer: 'session', key: 'model', value: 'local/x' })).rejects.toThrow(
    '"session"',
  );
});

test('usage and metrics count what was spent, day by day', async () => {
  const { api, owner, bot } = await openConsole();
  await owner.dm.asks('one');
  await api.get('/usage');
  await owner.dm.asks('two');
  await bot.advance(3 * dayMs);
  await owner.dm.asks('three');
  const [{ tokens } = { tokens: 0 }] = await bot.rows<{ tokens: number }>(
    'SELECT CAST(SUM(input) AS BIGINT) AS tokens FROM usage',
  );
  for (const _ of ['fresh', 'remembered']) {
    const { days, models, chatsToday } = await api.get<Api.UsageView>('/usage');
    expect(days.slice(-4).map(({ calls }) => calls)).toEqual([2, 0, 0, 1]);
    expect(models).toMatchObject([{ model: 'local/test', calls: 3, input: tokens }]);
    expect(chatsToday).toHaveLength(1);
  }

  const { url, token } = await api.address();
  const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
  const samples = metrics.split('\n').filter((line) => line && !/^# (HELP|TYPE) /.test(line));
  expect(samples.filter((line) => !/^[a-z_]+(\{[a-z]+="[^"]*"(,[a-z]+="[^"]*")*\})? \d+$/.test(line))).toEqual([]);
  expect(samples).toEqual(
    expect.arrayContaining([
      'errand_platform_up{platform="telegram"} 1',
      'errand_sessions 1',
      'errand_model_calls_today{model="local/test"} 1',
    ]),
  );
});

test('a delivery that failed is listed, and arrives when it is retried', async () => {
  const { api, owner, platform } = await openConsole();
  platform.blockDms(owner.account);
  await owner.dm.asks('hello');
  const { failures } = await api.get<Api.HealthView>('/health');
  expect(failures).toMatchObject([{ text: 'You said: hello', error: expect.stringContaining('blocked') }]);
  platform.blockDms(owner.account, false);
  await api.post(`/deliveries/${failures[0]?.id}/retry`);
  await owner.dm.sees('You said: hello', { times: 1 });
  expect(await api.get('/overview')).toMatchObject({ failedDeliveries: 0 });
});
