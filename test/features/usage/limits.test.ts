import { expect, test } from 'vitest';
import { dayMs, hourMs, minuteMs } from '../../../src/util/time.ts';
import { arrives, delegate, openProbes, use } from '../../authority/kit.ts';
import { noCards, puppet, type World } from '../../kit/index.ts';

/** Every call counts as 100 tokens, since cached input counts a tenth, and the day has hours left. */
async function openMetered(tokensPerDay: number) {
  const world = await openProbes({
    config: noCards,
    settings: { 'limits.tokensPerDay': tokensPerDay, timezone: 'UTC' },
    model(request) {
      const answer = puppet(request);
      const usage = { input: 170, output: 20, cacheRead: 100 };
      return typeof answer === 'string' ? { text: answer, usage } : { ...answer, usage };
    },
  });
  await world.bot.advance(dayMs - (world.bot.clock.now() % dayMs) + hourMs);
  return world;
}

const spend = async ({ owner, group }: World, calls: number) => {
  for (let made = 0; made < calls; made++) await owner.in(group).asks('@bot spend');
};

test('a flood is cut off for its sender alone, who is told once', async () => {
  const { owner, alice, bob, group, bot } = await openProbes({ settings: { 'limits.turnsPerMinute': 2 } });
  for (const person of [alice, owner])
    for (let sent = 0; sent < 5; sent++) await person.in(group).asks(`@bot I am ${person.account.name}`);
  await group.sees('I am Alice', { times: 2 });
  await group.sees('I am Olivia', { times: 5 });
  await group.sees('more than 2 messages', { times: 1 });
  expect(await bob.in(group).asks('@bot hello')).toBe('You said: hello');
  await bot.advance(minuteMs);
  expect(await alice.in(group).asks('@bot again')).toBe('You said: again');
});

test("one member can spend a fifth of a group's day, and all of her own DM's", async () => {
  const { trusted, bob, group } = await openMetered(1000);
  for (let sent = 0; sent < 4; sent++) for (const seat of [trusted.in(group), trusted.dm]) await seat.asks('@bot more');
  await group.sees('You said: more', { times: 2 });
  await group.sees("one person's share", { times: 1 });
  await trusted.dm.sees('You said: more', { times: 4 });
  expect(await bob.in(group).asks('@bot hello')).toBe('You said: hello');
  expect((await bob.in(group).asks('/usage')).split('\n').slice(0, 3)).toEqual([
    'Tokens today: 300 / 1,000',
    '• local/test: 3 calls, 510 in (59% from cache, 0 written to it), 60 out',
    'Yours: 100 / 200',
  ]);
});

test('another topic gives a member no new share', async () => {
  const { alice, bob, group } = await openMetered(1000);
  for (const thread of ['7', '8']) expect(await alice.in(group.topic(thread)).asks('@bot more')).toBe('You said: more');
  expect(await alice.in(group.topic('9')).asks('@bot more')).toContain("one person's share");
  expect(await bob.in(group.topic('9')).asks('@bot more')).toBe('You said: more');
});

test('at the cap a subtask parks until the next day, chat and owner are told once, and she is still answered', async () => {
  const world = await openMetered(200);
  const { owner, alice, group, bot, runs } = world;
  await spend(world, 2);
  await owner.in(group).asks(`@bot ${delegate('chore', use('safe'))}`);
  expect(await alice.in(group).asks('@bot hello')).toBe('');
  await bot.crashAndRestart();
  await bot.advance(hourMs);
  expect(await owner.in(group).asks('@bot hello')).toContain('You said: hello');
  await group.sees("used today's 200 tokens", { times: 1 });
  await owner.dm.sees("Team has used today's", { times: 1 });
  expect(runs).toEqual([]);
  await bot.advance(dayMs);
  expect(runs).toEqual(['it as Olivia']);
});

test('a report that comes at the cap keeps no owner waiting, and is taken up when the cap is raised', async () => {
  const world = await openMetered(100);
  const { owner, alice, group, bot, model } = world;
  await spend(world, 1);
  await arrives(world, 'a report', alice);
  await bot.advance(hourMs);
  expect(model.requests).toHaveLength(1);
  expect(await owner.in(group).asks('@bot hello')).toContain('You said: hello');
  await owner.in(group).asks('/session.set tokensPerDay 0');
  await bot.advance(15 * minuteMs);
  expect(model.requests.at(-1)).toMatchObject({
    fresh: expect.stringContaining('<notice type="budget">'),
    raw: expect.stringContaining('a report'),
  });
});

test("a subtask spends its chat's day, whatever time zone it was created in", async () => {
  const { owner } = await openMetered(0);
  await owner.dm.asks('/session.set timezone Etc/GMT+12');
  await owner.dm.asks(delegate('chore', 'begin'));
  await owner.dm.asks('/session.set timezone Etc/GMT-14');
  await owner.dm.asks('/task chore say more');
  // One call of the subtask, and one of the chat that hears it.
  expect(await owner.dm.asks('/usage')).toContain('Tokens today: 200');
});
