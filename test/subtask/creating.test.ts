import { expect, test, vi } from 'vitest';
import { maxSteps } from '../../src/session/settings.ts';
import { call, puppet } from '../kit/index.ts';
import { textOf } from '../standins/model.ts';
import { create, hold, open, together } from './support.ts';

test('creation returns at once with the id, the transcript and the way to the other tools', async () => {
  const { use, statuses, dataDir, requestsOf, owner } = await open();
  const made = await use('create_subtask', { task: hold, name: 'slow' });
  expect(made.transcript).toMatch(new RegExp(`^${dataDir}/output/chat_\\w+/tasks/${made.id}\\.output$`));
  expect(made.next).toContain('wait_subtasks');
  expect(await statuses()).toEqual({ slow: 'active' });
  expect(requestsOf('slow')[0]?.system).toContain('report_to_parent');
  expect(await owner.dm.asks('hello')).toBe('You said: hello');
});

test('a bad call is refused alone, and leaves no child', async () => {
  const { owner, statuses, bot } = await open();
  const said = await owner.dm.asks(
    together(
      create('empty', '  '),
      create('agent', 'x', { agent: 'explorer' }),
      create('malformed', 'x', { model: 'big' }),
      create('unknown', 'x', { model: 'nowhere/big' }),
      create('effort', 'x', { effort: 'extreme' }),
      create('remote', 'x', { isolation: 'remote' }),
      create('good', hold, { effort: 'High' }),
    ),
  );
  for (const reason of ['task is empty', 'Did you mean "explore"', 'big', 'nowhere', 'xhigh', 'no isolation "remote"'])
    expect(said).toContain(reason);
  expect(await statuses()).toEqual({ good: 'active' });
  expect(await bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'")).toHaveLength(1);
});

test('the limit on running children counts this reply, and holds for a revival', async () => {
  const { owner, statuses, use, idOf } = await open({ settings: { 'subtask.maxBackground': 2 } });
  await owner.dm.asks(create('done'));
  expect(await owner.dm.asks(together(create('a', hold), create('b', hold), create('c', hold)))).toContain(
    'maxBackground',
  );
  expect(await use('send_to_subtask', { id: await idOf('done'), message: 'more' })).toContain('maxBackground');
  expect(await statuses()).toEqual({ a: 'active', b: 'active', done: 'completed' });
});

test('children that keep starting children meet the depth and tree limits, and /stop all ends them all', async () => {
  const breed = { name: 'create_subtask', input: { task: 'breed' } };
  const { owner, bot, subtasks, model } = await open({
    settings: { 'subtask.maxPerTree': 12 },
    model(request) {
      if (!request.tools.includes('report_to_parent')) return puppet(request);
      return { calls: request.results.length > 0 ? [{ name: 'hold' }] : [breed, breed, breed] };
    },
  });
  await owner.dm.asks(create('first', 'breed'));
  expect(await subtasks()).toHaveLength(12);
  expect(await bot.rows('SELECT MAX(depth) AS depth FROM sessions')).toEqual([{ depth: 3 }]);
  expect(model.requests.flatMap(({ results }) => results.map(({ text }) => text)).join()).toMatch(/maxDepth/);

  const asked = model.requests.length;
  await owner.dm.asks('/stop all');
  await bot.advance(5000);
  expect((await subtasks()).map(({ status }) => status)).toEqual(Array(12).fill('stopped'));
  expect(model.requests).toHaveLength(asked);
});

test('a setting that is changed in the config later does not reach a child, even from its default', async () => {
  const { owner, bot, idOf } = await open();
  await owner.dm.asks(create('a'));
  await owner.dm.asks('/session.set --at global maxSteps 7');
  const child = await bot.core.sessions.get(await idOf('a'));
  expect((await bot.core.settings.of(child)).get(maxSteps)).toBe(50);
});

test('a child keeps the settings that it was created with', async () => {
  const { owner, requestsOf, release, use, idOf } = await open();
  await owner.dm.asks('/session.set subtask.model local/small');
  await owner.dm.asks(together(create('a', hold), create('b', 'x', { model: 'inherit' })));
  await owner.dm.asks('/session.set subtask.model local/later');
  await release('a');
  expect(requestsOf('a').map(({ model }) => model)).toEqual(['small', 'small']);
  expect(requestsOf('b')[0]?.model).toBe('test');

  const id = await idOf('a');
  expect(await use('set_subtask_setting', { id, key: 'model', value: 'nowhere/x' })).toContain('nowhere');
  expect(await use('set_subtask_setting', { id, key: 'model', value: 'local/own' })).toContain(
    'model is now local/own',
  );
  await use('send_to_subtask', { id, message: 'again' });
  expect(requestsOf('a').at(-1)?.model).toBe('own');
});

test("a call's model needs the right to set one", async () => {
  const thresholds = { 'tool:create_subtask': { level: 0, confirm: false } };
  const { alice, group, statuses } = await open({ config: { authority: { thresholds } } });
  expect(await alice.in(group).asks(`@bot ${create('big', 'x', { model: 'local/big' })}`)).toContain('level 1');
  await alice.in(group).asks(`@bot ${create('plain')}`);
  expect(await statuses()).toEqual({ plain: 'completed' });
});

test("a fork goes on from its parent's very request, copies no history, and cannot fork", async () => {
  const { owner, model, bot, named } = await open();
  await owner.dm.asks('the password is swordfish');
  await owner.dm.asks(create('twin', create('third', 'x', { agent: 'fork' }), { agent: 'Fork', model: 'local/other' }));
  const parents = model.requests[1];
  const forks = model.requests.filter(({ raw }) => raw.includes('a background fork'));
  expect(forks[0]).toMatchObject({ model: 'test', system: parents?.system });
  expect(forks[0]?.body.tools).toEqual(parents?.body.tools);
  expect(forks[0]?.messages.slice(0, parents?.messages.length)).toEqual(parents?.messages);
  const twin = await named('twin');
  expect(twin.report.result).toContain('A fork cannot fork');
  expect(JSON.stringify(await bot.rows(`SELECT events FROM journal WHERE session_id = '${twin.id}'`))).not.toContain(
    'swordfish',
  );
});

test('a subtask runs on the queue that its parent names', async () => {
  const { owner, bot } = await open({ settings: { 'subtask.queue': 'heavy' } });
  await owner.dm.asks(create('a'));
  expect(await bot.rows("SELECT queue FROM sessions WHERE kind = 'subtask'")).toEqual([{ queue: 'heavy' }]);
});

test('switching subtasks off withdraws their tools, and the switch must be a boolean', async () => {
  const { use, model } = await open({ settings: { 'subtask.enabled': false } });
  expect(await use('check_subtask')).toContain('There is no tool');
  expect(model.requests[0]?.tools).not.toContain('create_subtask');
  await expect(open({ settings: { 'subtask.enabled': 'yes' } })).rejects.toThrow('enabled: expected a boolean');
});

test('the description of create_subtask stays small, and a plain turn gets no note', async () => {
  const { owner, model } = await open();
  await owner.dm.asks(call('check_subtask'));
  const spec = model.requests[0]?.body.tools?.find((each) => each.function.name === 'create_subtask');
  expect(spec?.function.description).toContain('explore (read-only)');
  expect(JSON.stringify(spec).length).toBeLessThan(1100);
  expect(model.requests.at(-1)?.messages.map(textOf).join()).not.toContain('<notice');
});

test('a creation and a report wait for the card of another call of their reply', async () => {
  const { owner, statuses, named, bot } = await open({
    config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } },
  });
  const task = together(call('report_to_parent', { report: 'all done' }), call('launch'));
  await owner.dm.asks(together(create('a', task), call('launch')));
  expect(await statuses()).toEqual({});
  await owner.dm.card('launch').approve();
  await bot.settle();
  expect(await statuses()).toEqual({ a: 'active' });
  await owner.dm.card('Subtask: a').deny();
  await bot.settle();
  expect((await named('a')).report).toMatchObject({ result: 'all done', refused: ['launch'] });
});

test('a reply that starts twenty subtasks sets off no warning of a leak', async () => {
  const { owner, subtasks } = await open();
  const warnings = vi.spyOn(process, 'emitWarning');
  await owner.dm.asks(together(...Array.from({ length: 20 }, (_, index) => create(`a${index}`))));
  expect(await subtasks()).toHaveLength(20);
  expect(warnings).not.toHaveBeenCalled();
});
