import { expect, test } from 'vitest';
import { dayMs, hourMs, minuteMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit, openWorld } from '../kit/index.ts';
import { firings, stored } from './kit.ts';

const wakeup = (input: object) => call('schedule_wakeup', input);

test('a loop runs at once and then at its interval, for seven days', async () => {
  const { owner, bot } = await openWorld();
  expect(await owner.dm.asks('/loop 10m check the build')).toContain('every 10 min');
  await owner.dm.sees('You said: check the build', { times: 1 });
  await bot.advance(9 * minuteMs);
  await owner.dm.sees('You said: check the build', { times: 1 });
  await bot.advance(minuteMs);
  await owner.dm.sees('You said: check the build', { times: 2 });
  await bot.advance(7 * dayMs);
  await bot.advance(hourMs);
  await owner.dm.sees('has ended', { times: 1 });
  await owner.dm.sees('You said: check the build', { times: 3 });
});

test('an interval can be written as people write it', async () => {
  const world = await openWorld();
  for (const [typed, reply, prompt] of [
    ['Every 2 Hours: tidy', 'every 2 h', 'tidy'],
    ['1h30m\ntidy\nup', 'every 90 min', 'tidy\nup'],
    ['每5分钟检查', 'every 5 min', '检查'],
    ['5s tidy', 'at most once a minute', 'tidy'],
    ['3 diaries to read', 'self-paced', '3 diaries to read'],
    ['5m', 'Use it like this', undefined],
    ['', 'Use it like this', undefined],
    ['2w tidy', 'must be shorter', undefined],
  ]) {
    expect(await world.owner.dm.asks(`/loop ${typed}`)).toContain(reply);
    expect((await stored(world))[0]?.text).toBe(prompt);
    expect(await world.owner.dm.asks('/loop stop')).toContain(prompt ? 'Deleted the loop' : 'no loop');
  }
});

test('/loop takes the rights of cron_create', async () => {
  const strict = await openWorld();
  expect(await strict.admin.dm.asks('/loop 5m x')).toContain('owner');
  expect(await stored(strict)).toEqual([]);

  const thresholds = { 'tool:cron_create': { level: 1, confirm: false } };
  const { trusted, alice, group } = await openWorld({ config: { authority: { thresholds } } });
  expect(await alice.in(group).asks('/loop 5m x')).toContain('level 1');
  expect(await trusted.in(group).asks('/loop 5m x')).toContain('starts now');
});

test.each([
  [1, 60],
  ['300', 300],
  [99_999, 3600],
])('a model that asks for %j seconds is woken after %i', async (asked, seconds) => {
  const world = await openWorld();
  await world.owner.dm.says(`/loop ${wakeup({ delay_seconds: asked })}`);
  await world.owner.dm.sees(`in ${seconds} seconds`);
  await world.bot.advance((seconds - 30) * 1000);
  expect(firings(world)).toHaveLength(1);
  await world.bot.advance(30_000);
  expect(firings(world)).toHaveLength(2);
});

test('the model can end its loop, and cannot wake a turn that is none', async () => {
  const world = await openWorld();
  await world.owner.dm.says(`/loop ${wakeup({ stop: true })}`);
  await world.owner.dm.sees(/The loop t_\w+ has ended/, { times: 1 });
  expect(await stored(world)).toEqual([]);
  expect(await world.owner.dm.asks(wakeup({ delay_seconds: 60 }))).toContain('not a run of a self-paced /loop');
});

test('/stop during its turn ends a self-paced loop', async () => {
  const world = await openWorld({ model: () => ({ text: 'working', hang: true }) });
  await world.owner.dm.says('/loop watch');
  await expect.poll(() => firings(world), { timeout: 20_000 }).toHaveLength(1);
  await world.owner.dm.says('/stop');
  await world.owner.dm.sees('has ended: watch');
});

test('a model that forgets gets one fallback, whenever Errand is killed', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({}, async ({ owner, bot }) => {
    await owner.dm.says('/loop watch');
    await owner.dm.sees('You said: watch');
    await bot.advance(19 * minuteMs);
    await owner.dm.sees('You said: watch', { times: 1 });
    await bot.advance(minuteMs);
    await bot.advance(hourMs);
    await owner.dm.sees('You said: watch', { times: 2 });
    await owner.dm.sees('has ended: watch', { times: 1 });
  });
});
