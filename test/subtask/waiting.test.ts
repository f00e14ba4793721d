import { expect, test } from 'vitest';
import { call } from '../kit/index.ts';
import { create, hold, open, together } from './support.ts';

const waitResult = ({ chatRequests }) =>
  chatRequests()
    .flatMap(({ results }) => results)
    .findLast(({ name }) => name === 'wait_subtasks')?.text;

test('a wait parks until all have ended, and is then the only word of them', async () => {
  const world = await open();
  const { owner, release, notices, bot, use, idOf } = world;
  await owner.dm.asks(together(create('a', hold), create('b', hold), call('wait_subtasks')));
  await release('a');
  const commits = bot.commits;
  await bot.settle();
  expect([waitResult(world), bot.commits]).toEqual([undefined, commits]);
  await bot.crashAndRestart();
  await release('b');
  const entry = { status: 'completed', task: hold, result: 'hold gave: released' };
  expect(JSON.parse(waitResult(world))).toEqual({
    subtasks: [
      { ...entry, id: await idOf('a'), name: 'a' },
      { ...entry, id: await idOf('b'), name: 'b' },
    ],
    summary: { active: 0, completed: 2, error: 0, stopped: 0, gone: 0 },
  });
  await bot.advance(5000);
  expect((await use('check_subtask', { ids: [await idOf('a')] })).subtasks).toMatchObject([entry]);
  expect(notices()).toEqual([]);
});

test.each([
  [{}, { timeout_seconds: 60 }, 60_000],
  [{ 'subtask.maxWaitMs': '60000' }, { timeout_seconds: 600 }, 60_000],
  [{ 'subtask.maxWaitMs': 0 }, {}, 300_000],
])('with %j, a wait for %j times out after %i ms', async (settings, input, ms) => {
  const world = await open({ settings });
  await world.owner.dm.asks(together(create('a', hold), call('wait_subtasks', input)));
  await world.bot.advance(ms - 30_000);
  expect(waitResult(world)).toBeUndefined();
  await world.bot.advance(30_000);
  expect(JSON.parse(waitResult(world))).toMatchObject({ timedOut: true, summary: { active: 1 } });
});

test('a negative limit times out at once, but only with one unfinished', async () => {
  const { owner, use, release } = await open({ settings: { 'subtask.maxWaitMs': -1 } });
  await owner.dm.asks(create('a', hold));
  expect(await use('wait_subtasks')).toHaveProperty('timedOut', true);
  await release('a');
  expect(await use('wait_subtasks')).not.toHaveProperty('timedOut');
});

test.each([
  ['a new message', 'hello', 'The wait ended'],
  ['/stop', '/stop', 'Stopped before it finished'],
])('%s ends a wait, and a notice brings the result', async (_, text, told) => {
  const { owner, release, notices, chatRequests } = await open();
  await owner.dm.asks(together(create('a', hold), call('wait_subtasks')));
  await owner.dm.asks(text);
  await release('a');
  expect(chatRequests().at(-1)?.raw).toContain(told);
  expect(notices()).toHaveLength(1);
});

test("a grandchild, another chat's child and a made-up id all get the same answer", async () => {
  const { owner, group, use, idOf, statuses } = await open();
  await owner.in(group).asks(`@bot ${create('foreign', hold)}`);
  await owner.dm.asks(create('child', create('grandchild', hold)));
  for (const id of [await idOf('foreign'), await idOf('grandchild'), 'sub_000000000000']) {
    expect((await use('wait_subtasks', { ids: [id] })).subtasks).toEqual([
      { id, status: 'gone', reason: 'no such subtask' },
    ]);
    for (const name of ['send_to_subtask', 'set_subtask_setting', 'delete_subtask', 'stop_task'])
      expect(await use(name, { id, message: 'x', key: 'effort', value: 'low' })).toBe(`${id}: no such subtask.`);
  }
  expect(Object.values(await statuses())).toEqual(['active', 'active', 'active']);
});

test.each([
  ['waits for that child', [], /wait_subtasks gave.*"result":"You said: a"/],
  ['ends if a message comes first, and a notice brings the result', ['hello'], /Heard.*<result>You said: a/s],
])('a wait beside a creation that needs a card %s', async (_, meanwhile, heard) => {
  const { owner } = await open({ config: { authority: {} } });
  for (const text of [together(create('a'), call('wait_subtasks')), ...meanwhile]) await owner.dm.asks(text);
  await owner.dm.card('create_subtask').approve();
  await owner.dm.sees(heard);
  await owner.dm.sees('You said: a', { times: 1 });
});
