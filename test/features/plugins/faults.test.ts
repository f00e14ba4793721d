import { expect, test } from 'vitest';
import { hookAnswers } from '../../../src/features/plugins/answers.ts';
import { defineAction } from '../../../src/session/actions.ts';
import { startWork } from '../../../src/session/work.ts';
import { call, noCards, openWorld, puppet, until } from '../../kit/index.ts';

const plugin = (fields: string, name = 'bad') =>
  `export default ({ z, sql, guarded, inBoth, core }) => ({ name: '${name}', ${fields} });`;
const good = plugin(
  `schema: ['CREATE TABLE marks (what TEXT)'],
   tidy: () => [sql\`INSERT INTO marks VALUES ('tidy')\`], replied: () => [sql\`INSERT INTO marks VALUES ('replied')\`]`,
  'good',
);
const options = (fields: string) => ({
  config: { ...noCards, plugins: ['./config/bad.mjs', './config/good.mjs'] },
  files: { 'bad.mjs': plugin(fields), 'good.mjs': good },
  settings: { 'subtask.gatherMs': 0 },
  expectedErrors: /plugin bad|boom/,
});
const everyHook = (body: string, hooks = Object.keys(hookAnswers)) => hooks.map((hook) => `${hook}: ${body}`).join();
const writing = ['heard', 'taking', 'beforeModel', 'replied', 'turnEnded', 'inherit', 'tidy', 'deleting'];

test.for([
  ['throws', everyHook("() => { throw new Error('boom'); }")],
  ['rejects', everyHook("async () => { throw new Error('boom'); }")],
  ['returns nonsense', everyHook('() => [7]')],
  ['writes bad SQL', everyHook('() => [sql`INSERT INTO nowhere VALUES (1)`]', writing)],
  ['has a write that always conflicts', "turnEnded: () => [guarded`DELETE FROM marks WHERE what = 'none'`]"],
  ['cannot start', "start() { throw new Error('boom'); }, prompt: () => 'Half started'"],
  ['has a bad schema', "schema: ['CREATE NONSENSE'], prompt: () => 'Half started'"],
  ['has a getter that breaks', "start() { this.on = true; }, get tools() { if (this.on) throw new Error('boom'); }"],
  [
    'has a tool that cannot be described',
    "tools: [{ name: 'odd', description() { throw new Error('boom'); }, input: z.object({}), run() {} }]",
  ],
  [
    'has a listener that throws',
    "start() { core.store.on({ topic: 'session.changed' }, () => { throw new Error('boom'); }); }",
  ],
])('a plugin that %s harms only itself', async ([, fields]) => {
  const { owner, alice, group, bot, model } = await openWorld(options(fields));
  await alice.in(group).says('Chatter');
  expect(await alice.in(group).asks('@bot Hello')).toBe('You said: Hello');
  await owner.dm.says(call('create_subtask', { task: 'Count' }));
  await owner.dm.sees('status="completed"');
  await bot.advance(3_600_000);
  await until(async () => (await bot.rows("SELECT 1 FROM marks WHERE what = 'tidy'")).length > 0, 'the tidying');
  expect(await bot.rows("SELECT 1 FROM marks WHERE what = 'replied'")).not.toEqual([]);
  expect(model.requests.at(-1).system).not.toContain('Half started');
  expect(bot.logs.join('\n')).toMatch(/ERROR.*(plugin bad|boom)/);
});

test('a hook that hangs delays one turn, and is then passed over', async () => {
  const { owner, bot } = await openWorld(
    options("prompt() { core.log.info('Hanging'); return new Promise(() => {}); }"),
  );
  await owner.dm.says('One');
  await until(() => bot.logs.join().includes('Hanging'), 'the hook');
  bot.clock.jump(10_000);
  await owner.dm.sees('You said: One');
  expect(await owner.dm.asks('Two')).toBe('You said: Two');
});

test.for(['decline', 'beforeModel'])('a guard whose %s fails lets nothing through', async (hook) => {
  const guard = options(`failsClosed: true, ${hook}() { throw new Error('boom'); }`);
  const { owner, model } = await openWorld({ ...guard, expectedErrors: /./ });
  await owner.dm.says('Hello');
  await owner.dm.sees('went wrong');
  expect(model.requests).toEqual([]);
});

test('work that cannot be stopped does not leave a failed subtask active', async () => {
  const onStop = defineAction('stuck.stop');
  const stuck = () => ({
    name: 'stuck',
    inherit: ({ now }, child) => [
      startWork({
        id: 'w',
        kind: 'job',
        sessionId: child.id,
        name: 'w',
        actor: { people: [] },
        startedAt: now,
        onStop,
      }),
    ],
    handlers: [onStop.handledBy(() => Promise.reject(new Error('boom')))],
  });
  const model = (request) => (request.tools.includes('report_to_parent') ? { status: 400 } : puppet(request));
  const { owner } = await openWorld({ ...options(''), features: [stuck], model, expectedErrors: /./ });
  await owner.dm.says(call('create_subtask', { task: 'Count' }));
  await owner.dm.sees('status="error"');
});

test("a plugin's hooks before a request find what its `taking` wrote", async () => {
  const { owner, model } = await openWorld(
    options(`schema: ['CREATE TABLE takings (n INTEGER)'], taking: () => [sql\`INSERT INTO takings VALUES (1)\`],
      prompt: async () => 'Messages so far: ' + (await core.store.all(sql\`SELECT n FROM takings\`)).length`),
  );
  await owner.dm.asks('Hello');
  expect(model.requests[0].system).toContain('Messages so far: 1');
});
