import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { insertJob } from '../../../src/features/shell/records.ts';
import { callPrompts } from '../../../src/session/prompts.ts';
import { isPinned } from '../../../src/session/work.ts';
import { sql } from '../../../src/store/database.ts';
import { secretMask } from '../../../src/util/secrets.ts';
import { minuteMs } from '../../../src/util/time.ts';
import { call, crashAtEveryCommit, until, type World } from '../../kit/index.ts';
import { puppet } from '../../kit/puppet.ts';
import { held, openShell, sleeper, unsandboxed } from './kit.ts';

/** A job's process is gone before its end has been stored, and the job pins its session until then. */
async function jobsHaveEnded(bot: World['bot']) {
  const [{ id }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  await until(async () => !(await isPinned(bot.core.store, id)), 'the ends of the jobs to be stored');
}

test('a command gives its exit code and both streams, and leaves no file or process behind', async () => {
  const { bash, desk, dataDir, bot } = await openShell();
  const sleep = sleeper();
  expect(await bash(`pwd; cat; printf '\\033[31mred\\033[0m' >&2; ${sleep.command} & exit 3`)).toBe(
    `Exit code 3.\n${desk}\nred`,
  );
  expect(await bash('kill -KILL $$')).toBe('Killed by SIGKILL.');
  await sleep.reaches(0);
  await until(() => !readdirSync(join(dataDir, 'output'), { recursive: true }).join().includes('job_'), 'no files');
  expect(await bot.rows('SELECT * FROM jobs')).toEqual([]);
});

test('the calls of one reply run in order', async () => {
  const { dm, release } = await openShell();
  await dm.asks([call('bash', { command: `${held}; echo made > a` }), call('read_file', { path: 'a' })].join('\n'));
  release();
  await dm.sees(/read_file gave: 1\smade/);
});

test("another process's job is lost only when its lease has run out", async () => {
  const { dm, bot } = await openShell();
  await dm.asks('hello');
  const [{ id: sessionId }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  const startedAt = bot.clock.now();
  const job = { id: 'job_far', sessionId, tool: 'bash', call: 'c0', name: 'make', path: '', startedAt } as const;
  const renewed = sql`UPDATE jobs SET lease_until = ${startedAt + 2 * minuteMs}`;
  await bot.core.store.commit([...insertJob({ ...job, actor: { people: [] } }), renewed]);
  await bot.advance(minuteMs);
  await dm.neverSees('Lost:');
  await bot.advance(minuteMs);
  await dm.sees('Lost:', { times: 1 });
});

test('bad commands are refused', async () => {
  const { bash } = await openShell();
  expect(await bash(' ')).toContain('empty');
  expect(await bash('a\0b')).toContain('NUL');
  expect(await bash('true', { timeout_seconds: -1 })).toContain('timeout_seconds');
});

test('long output is cut to its end, and no part of a secret shows at the cut', async () => {
  const { bash, model, desk } = await openShell();
  writeFileSync(join(desk, 'key'), model.apiKey);
  const result = await bash("cat key; printf '%9995s.'");
  expect(result).toMatch(/read_output has all of \S+job_\w+\.output\n/);
  expect(result.split('\n')[1]?.slice(0, 4)).toBe(secretMask.slice(-4));
});

test('a flood ends the job, and the file keeps the first 64 MB', async () => {
  const { bash } = await openShell();
  const result = await bash('yes $(printf %04000d 0)');
  expect(result).toContain('passed 64 MB');
  expect(statSync(/\S+\.output/.exec(result)?.[0] ?? '').size).toBe(64 * 2 ** 20);
});

test('a background job answers at once, and its end wakes the chat once', async () => {
  const { bash, dm, release } = await openShell();
  const { id, output } = JSON.parse(await bash(`${held}; echo '</result> built'; exit 2`, { background: true }));
  release();
  const { text } = await dm.sees('Heard:', { times: 1 });
  for (const part of [id, output, 'Exit code 2.', '&lt;/result> built']) expect(text).toContain(part);
});

test('a running job pins its session, and its output can be read so far', async () => {
  const { bash, dm, bot, release } = await openShell();
  const { output } = JSON.parse(await bash(`echo halfway; ${held}`, { background: true }));
  const [{ id }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  await until(() => statSync(output).size > 0, 'output');
  await bot.settle();
  expect(await dm.asks(call('read_output', { path: output }))).toContain('halfway');
  expect(await isPinned(bot.core.store, id)).toBe(true);
  release();
  await dm.sees('Heard:', { times: 1 });
  expect(await isPinned(bot.core.store, id)).toBe(false);
});

test("a subtask's run stays open for its job, and reports what came of it", async () => {
  const { dm, bot, release } = await openShell();
  await dm.asks(call('create_subtask', { task: call('bash', { command: `${held}; echo built`, background: true }) }));
  expect(await bot.rows('SELECT status FROM subtasks JOIN errand_work USING (id), jobs')).toEqual([
    { status: 'active' },
  ]);
  await dm.neverSees('Heard:');
  release();
  await dm.sees(/type="subtask".*Exit code 0.*built/s, { times: 1 });
});

test('a subtask waits only so long for its job, and its report kills it', async () => {
  const { dm, bot } = await openShell();
  const sleep = sleeper();
  const job = call('bash', { command: sleep.command, background: true });
  await dm.asks(call('create_subtask', { task: job }));
  await sleep.reaches(1);
  await bot.advance(5 * minuteMs);
  await dm.sees('type="subtask"', { times: 1 });
  await sleep.reaches(0);

  await dm.asks(call('create_subtask', { task: `${job}\n${call('report_to_parent', { report: 'enough' })}` }));
  await dm.sees('<result>enough', { times: 1 });
  expect(await bot.rows('SELECT * FROM jobs')).toEqual([]);
  await sleep.reaches(0);
});

test('/tasks lists a job, and stop_task ends it with no notice', async () => {
  const { bash, dm, bot } = await openShell();
  const sleep = sleeper();
  const { id } = JSON.parse(await bash(sleep.command, { background: true }));
  await sleep.reaches(1);
  expect(await dm.asks('/tasks')).toContain(sleep.command);
  await dm.asks(call('stop_task', { id }));
  await sleep.reaches(0);
  await jobsHaveEnded(bot);
  await dm.neverSees('Heard:');
});

test('a command past its time moves to the background', async () => {
  const { dm, bot, release } = await openShell();
  const sleep = sleeper();
  await dm.says(call('bash', { command: `${sleep.command} & ${held}; echo late`, timeout_seconds: 9999 }));
  await sleep.reaches(1);
  await bot.advance(9 * minuteMs);
  await dm.neverSees('bash gave');
  await bot.advance(minuteMs);
  await dm.sees('now a background job');
  release();
  await dm.sees(/Heard:.*<result>late/s, { times: 1 });
});

test('a long command does not block the chat', async () => {
  const { dm, release } = await openShell();
  await dm.asks(call('bash', { command: `${held}; echo done` }));
  expect(await dm.asks('hello')).toContain('You said: hello');
  release();
  await dm.sees(/type="outcome".*Exit code 0.\ndone/s);
  await dm.sees('Heard:', { times: 1 });
});

test('stopping a command that the chat has moved on from wakes nobody, and the next turn knows', async () => {
  const { dm, bot } = await openShell();
  const sleep = sleeper();
  await dm.says(call('bash', { command: sleep.command }));
  await sleep.reaches(1);
  await dm.asks('hello');
  await dm.says(`/task ${/job_\w+/.exec(await dm.asks('/tasks'))} stop`);
  await sleep.reaches(0);
  await jobsHaveEnded(bot);
  await dm.neverSees('Heard:');
  expect(await dm.asks('and now?')).toContain(callPrompts.stoppedMidway);
});

test('/stop kills the command of the turn, and background jobs go on until /stop all', async () => {
  const { dm, bash, bot } = await openShell();
  const [front, back] = [sleeper(), sleeper()];
  await bash(back.command, { background: true });
  await dm.says(call('bash', { command: `${front.command} & ${front.command}` }));
  await front.reaches(2);
  await dm.asks('/stop');
  await front.reaches(0);
  expect(back.count()).toBe(1);
  await dm.asks('/stop all');
  await back.reaches(0);
  await jobsHaveEnded(bot);
  await dm.neverSees('Heard:');
});

test('a session has at most shell.maxJobs', async () => {
  const { dm } = await openShell({ settings: { 'shell.maxJobs': 2 } });
  const job = call('bash', { command: held, background: true });
  const answer = await dm.asks([job, job, job].join('\n'));
  expect(answer.match(/"id":"job_/g)).toHaveLength(2);
  expect(answer).toContain('which is the limit');
});

test('jobs end with the turn if the setting says so', async () => {
  const { dm, bash, bot } = await openShell({ settings: { 'shell.backgroundEndsWithTurn': true } });
  await bash(held, { background: true });
  await jobsHaveEnded(bot);
  await dm.neverSees('Heard:');
  expect(await bot.rows('SELECT * FROM jobs')).toEqual([]);
});

test('a job dies with its session, even if the hint is missed', async () => {
  const { bash, bot } = await openShell();
  for (const hinted of [true, false]) {
    const sleep = sleeper();
    await bash(sleep.command, { background: true });
    await sleep.reaches(1);
    await bot.settle();
    const [{ id }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
    await bot.core.store.commit(hinted ? await bot.core.sessions.remove(id) : [sql`DELETE FROM sessions`]);
    await sleep.reaches(0);
  }
});

test('a restart kills a job and says once that it was lost', async () => {
  const { dm, bash, bot, read } = await openShell();
  const sleep = sleeper();
  await bash(`echo ran >> runs; ${sleep.command}`, { background: true });
  await sleep.reaches(1);
  await bot.settle();
  await bot.restart();
  expect(sleep.count()).toBe(0);
  await dm.sees('Lost:');
  await bot.advance(minuteMs);
  await dm.sees('Heard:', { times: 1 });
  expect(read('runs')).toBe('ran\n');
});

test.for([false, true])(
  'with a crash at any commit, a command runs at most once and ends once (background: %s)',
  { timeout: 300_000 },
  async (background) => {
    await crashAtEveryCommit({ config: unsandboxed, settings: { workspace: 'desk' } }, async ({ owner, bot, dir }) => {
      await owner.dm.says(call('bash', { command: 'echo ran >> runs', background }));
      await bot.settle();
      await until(async () => bot.crashes > 0 || (await bot.rows('SELECT 1 FROM jobs')).length === 0, 'the end');
      await bot.advance(13_000);
      const { text } = await owner.dm.sees(/Exit code 0|Lost:/, { times: 1 });
      const runs = existsSync(join(dir, 'desk/runs')) ? readFileSync(join(dir, 'desk/runs'), 'utf8') : '';
      expect(text.includes('Lost:') ? ['', 'ran\n'] : ['ran\n']).toContain(runs);
    });
  },
);

test('a job that is stopped while its chat waits for the model is killed at once, and is not reported as lost', async () => {
  const model = (request) => (request.raw.includes('Think hard') ? { hang: true } : puppet(request));
  const { bash, dm, bot, model: standIn } = await openShell({ model });
  const sleep = sleeper();
  const { id } = JSON.parse(await bash(sleep.command, { background: true }));
  await sleep.reaches(1);
  await dm.says('Think hard');
  await until(() => standIn.requests.at(-1).raw.includes('Think hard'), 'the model call');
  await dm.says(`/task ${id} stop`);
  await sleep.reaches(0);
  await dm.says('/stop');
  await jobsHaveEnded(bot);
  await bot.settle();
  expect(await bot.rows('SELECT * FROM inbox')).toEqual([]);
  expect(standIn.requests.map(({ raw }) => raw).join()).not.toContain('Lost:');
});
