import { expect, onTestFinished, test, vi } from 'vitest';
import { insertJob } from '../../src/features/shell/records.ts';
import { systemClock } from '../../src/util/clock.ts';
import { dayMs, hourMs, localDate, minuteMs } from '../../src/util/time.ts';
import { delegate, openProbes, use } from '../authority/kit.ts';
import { openWorkflows, script } from '../features/workflow/kit.ts';
import { call, noCards, openWorld, puppet, until, type World } from '../kit/index.ts';
import { advanceTo, firings, stored } from '../schedule/kit.ts';

const yearMs = 365 * dayMs;
const hourly = { cron: '0 * * * *', until: 'never' };

/** Resolves once no mail waits for next year. */
async function setBack({ bot }: Pick<World, 'bot'>, whileStopped = false) {
  if (whileStopped) await bot.stop();
  bot.clock.jump(-yearMs);
  if (whileStopped) await bot.start();
  const waiting = `SELECT key FROM inbox WHERE wake_at > ${bot.clock.now() + 30 * dayMs}`;
  await until(async () => (await bot.rows(waiting)).length === 0, 'the timers to come back');
  await bot.settle();
}

test.each([false, true])('reminders, jobs and loops come back from next year (restart: %s)', async (whileStopped) => {
  const world = await openWorld({ config: noCards, settings: { timezone: 'UTC' } });
  const { owner, bot } = world;
  await advanceTo(world, hourMs, 10 * minuteMs);
  await owner.dm.asks(call('remind', { ...hourly, text: 'stretch' }));
  await owner.dm.asks(call('cron_create', { ...hourly, prompt: 'check' }));
  await bot.advance(yearMs);
  await owner.dm.asks('/loop 1h look');
  await setBack(world, whileStopped);
  const before = firings(world).length;
  await bot.advance(hourMs + minuteMs);
  await owner.dm.sees('⏰ stretch', { times: 2 });
  expect(firings(world)).toHaveLength(before + 2);
  expect((await stored(world)).find(({ kind }) => kind === 'loop')?.endsAt).toBeLessThan(bot.clock.now() + 7 * dayMs);
});

test('a small step back fires nothing twice, and a far date stays where it is', async () => {
  const world = await openWorld({ settings: { timezone: 'UTC' } });
  const { owner, bot } = world;
  await advanceTo(world, hourMs, 50 * minuteMs);
  for (const when of [hourly, { at: 'in 400d' }, { cron: '0 0 29 2 *' }])
    await owner.dm.asks(call('remind', { ...when, text: 'stretch' }));
  await bot.advance(20 * minuteMs);
  const before = await stored(world);
  bot.clock.jump(-hourMs);
  await bot.restart();
  await bot.advance(hourMs);
  await owner.dm.sees('⏰ stretch', { times: 1 });
  expect(await stored(world)).toEqual(before);
});

test('a card from next year expires in its usual time, and the newest message is replaced again', async () => {
  const world = await openWorld();
  const { owner, bot } = world;
  await bot.advance(yearMs);
  await owner.dm.asks(call('ask_user', { question: 'Go on?' }));
  await bot.core.store.commit([{ strings: [`UPDATE newest_messages SET at = ${bot.clock.now()}`], params: [] }]);
  await setBack(world);
  await owner.dm.neverSees('expired');
  await bot.advance(hourMs + 1);
  await owner.dm.sees('Nobody answered', { times: 1 });
  const id = await owner.dm.says('hello');
  expect(await bot.rows('SELECT message_id FROM newest_messages')).toEqual([{ message_id: id }]);
});

test("work that parked on next year's budget goes on", async () => {
  const world = await openProbes({
    config: noCards,
    settings: { 'limits.tokensPerDay': 200 },
    model(request) {
      const answer = puppet(request);
      return { ...(typeof answer === 'string' ? { text: answer } : answer), usage: { input: 80, output: 20 } };
    },
  });
  const { owner, bot, runs } = world;
  await bot.advance(yearMs);
  for (const text of ['spend', 'spend', delegate('chore', use('safe'))]) await owner.dm.asks(text);
  expect(runs).toEqual([]);
  bot.clock.jump(-yearMs);
  await until(() => runs.length === 1, 'the subtask to go on');
});

test('a timer of the process ends after its length, though the clock was set back', () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const ring = vi.fn();
  systemClock.at(Date.now() + hourMs, ring);
  vi.setSystemTime(Date.now() - yearMs);
  vi.advanceTimersByTime(hourMs - 1);
  expect(ring).not.toHaveBeenCalled();
  vi.advanceTimersByTime(minuteMs);
  expect(ring).toHaveBeenCalledOnce();
});

test('a loop outlives a moment in next year, and ends if that date stays', async () => {
  const world = await openWorld();
  const { owner, bot } = world;
  await owner.dm.asks('/loop 1h look');
  await bot.advance(yearMs);
  await setBack(world);
  await bot.advance(hourMs);
  expect(firings(world)).toHaveLength(3);
  await owner.dm.neverSees('has ended');
  await bot.advance(yearMs);
  await bot.advance(hourMs);
  await owner.dm.sees('has ended', { times: 1 });
});

test.each([false, true])('a mute from next year ends after its length (restart: %s)', async (whileStopped) => {
  const world = await openWorld({ settings: { timezone: 'UTC' } });
  const { owner, bot } = world;
  await bot.advance(yearMs);
  await owner.dm.asks('/mute 30');
  await setBack(world, whileStopped);
  expect(await owner.dm.asks('/status')).toContain(localDate(bot.clock.now() + 30 * minuteMs, 'UTC'));
  await owner.dm.says('hello');
  await bot.advance(29 * minuteMs);
  await owner.dm.neverSees('You said: hello');
  await bot.advance(2 * minuteMs);
  await owner.dm.sees('You said: hello', { times: 1 });
});

test('a subtask that ended next year is deleted after its usual idle time', async () => {
  const world = await openWorld({ config: noCards });
  const { owner, bot } = world;
  await bot.advance(yearMs);
  await owner.dm.asks(call('create_subtask', { task: 'count' }));
  await setBack(world);
  const subtasks = () => bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'");
  await bot.advance(23 * hourMs);
  expect(await subtasks()).toHaveLength(1);
  await bot.advance(2 * hourMs);
  expect(await subtasks()).toEqual([]);
});

test('a wait from next year times out after its length', async () => {
  const world = await openWorld({ config: noCards });
  const { owner, bot } = world;
  await bot.advance(yearMs);
  const asking = call('create_subtask', { task: call('ask_user', { question: 'Go on?' }) });
  await owner.dm.says(`${asking}\n${call('wait_subtasks', { timeout_seconds: 120 })}`);
  await bot.settle();
  await setBack(world);
  await bot.advance(minuteMs);
  await owner.dm.neverSees('timedOut');
  await bot.advance(2 * minuteMs);
  await owner.dm.sees('timedOut', { times: 1 });
});

test('a workflow run that ended next year is kept for its usual week', async () => {
  const { start, notice, bot } = await openWorkflows();
  await bot.advance(yearMs);
  await notice(await start({ script: script('return 1;') }));
  await setBack({ bot });
  const runs = () => bot.rows('SELECT id FROM workflow_runs');
  await bot.advance(6 * dayMs);
  expect(await runs()).toHaveLength(1);
  await bot.advance(2 * dayMs);
  expect(await runs()).toEqual([]);
});

test('a job whose process died next year is reported lost within its lease', async () => {
  const world = await openWorld();
  const { owner, bot } = world;
  await bot.advance(yearMs);
  await owner.dm.asks('hello');
  const [{ id: sessionId }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  const job = { id: 'job_far', sessionId, tool: 'bash', call: 'c0', name: 'make', path: '' } as const;
  await bot.core.store.commit(insertJob({ ...job, startedAt: bot.clock.now(), actor: { people: [] } }));
  await setBack(world);
  await owner.dm.neverSees('Lost:');
  await bot.advance(2 * minuteMs);
  await owner.dm.sees('Lost:', { times: 1 });
});
