import { expect, test, vi } from 'vitest';
import { hourMs, minuteMs } from '../../../src/util/time.ts';
import { call, openWorld, type World } from '../../kit/index.ts';
import { until } from '../../kit/until.ts';
import { startTelegram } from '../../standins/telegram.ts';

type Seat = World['alice']['dm'];

async function floods({ platform }: World, seat: Seat, text: string, times: number) {
  for (let sent = 1; sent < times; sent++) platform.say(seat.account, seat.room, text);
  await seat.says(text);
}

/** Nothing can be sent until the function that it gives is called. */
function jam({ platform }: World): () => void {
  let isJammed = true;
  platform.fail('sendMessage', {
    with: { code: 429, description: 'Too Many Requests', retryAfter: 0.02 },
    when: () => isJammed,
  });
  return () => {
    isJammed = false;
  };
}

test.each(['/whoami', '/level', '/statsu'])('a flood of %s is cut off, and the rest costs no commit', async (text) => {
  const world = await openWorld({ settings: { 'limits.commandsPerMinute': 3 } });
  const { alice, bob, group, bot } = world;
  await floods(world, alice.in(group), text, 10);
  await group.sees('more than 3 commands', { times: 1 });
  const { commits } = bot;
  await floods(world, alice.in(group), text, 50);
  await bot.settle();
  expect([group.texts.length, bot.commits]).toEqual([4, commits]);
  expect(await bob.in(group).asks('/whoami')).toContain('Bob');
  expect(await alice.in(group).asks('@bot hello')).toBe('You said: hello');
  await bot.advance(minuteMs);
  expect(await alice.in(group).asks('/whoami')).toContain('Alice');
});

test('presses and quoted answers count as commands, and the owner is never limited', async () => {
  const world = await openWorld({ settings: { 'limits.commandsPerMinute': 2 } });
  const { owner, alice, group } = world;
  await owner.in(group).asks(`@bot ${call('ask_user', { question: 'Which?', options: ['A', 'B'] })}`);
  const card = alice.in(group).card('Which?');
  const refusal = await card.press('A');
  await card.quote('B');
  expect(await card.press('A')).toContain('more than 2 commands');
  await card.quote('B');
  await group.sees(refusal, { times: 1 });
  await floods(world, owner.dm, '/whoami', 5);
  await owner.dm.sees('Olivia', { times: 5 });
});

test('a stranger gets few answers to /claim', async () => {
  const world = await openWorld();
  await floods(world, world.alice.dm, '/claim', 50);
  await world.bot.settle();
  expect(world.alice.dm.texts).toHaveLength(6);
});

test('only so much that one person says in passing is kept, and she is not told', async () => {
  const world = await openWorld({ settings: { 'limits.turnsPerMinute': 1 } });
  const { alice, group, bot } = world;
  await floods(world, alice.in(group), 'chatter', 25);
  expect(await bot.rows('SELECT 1 FROM chat_log')).toHaveLength(10);
  await alice.in(group).asks('@bot hello');
  expect(group.texts).toEqual([expect.stringMatching(/You said: hello$/)]);
});

test("the owner's answers go ahead of those that wait for a member", async () => {
  const world = await openWorld();
  const { owner, alice, group, bot } = world;
  const clear = jam(world);
  await floods(world, alice.in(group), '/whoami', 10);
  await owner.in(group).says('@bot hello');
  await until(async () => (await bot.rows('SELECT 1 FROM outbox')).length === 11, 'her reply to be queued');
  clear();
  await group.sees('Alice', { times: 10 });
  // One send may already have been under way.
  expect(group.texts.indexOf('You said: hello')).toBeLessThan(2);
});

test("the model's replies to a member keep their order, yield to the owner's once they pile up, and go with a ban", async () => {
  const world = await openWorld();
  const { owner, alice, bob, group, bot } = world;
  const clear = jam(world);
  const seats = [...Array(5).fill(alice), ...Array(5).fill(bob), owner].map((person) => person.in(group));
  for (const [nth, seat] of seats.entries()) {
    await seat.says(`@bot ${nth}`);
    await until(async () => (await bot.rows('SELECT 1 FROM outbox')).length > nth, 'the reply to be queued');
  }
  await owner.dm.says(`/level ${bob.id} ban`);
  clear();
  await bot.settle();
  expect(group.texts).toEqual([0, 1, 2, 10, 3, 4].map((nth) => `You said: ${nth}`));
});

test('a stranger who adds the bot to groups again and again does not flood the owner', async () => {
  const { owner, alice, groupAt, platform, bot } = await openWorld({
    platform: () => startTelegram({ privacyMode: true }),
    settings: { 'limits.commandsPerMinute': 4 },
  });
  for (const id of [1, 1, 1, 2, 3, 4, 5]) platform.addBot(alice.account, groupAt(`10077${id}`, 'Spam').room);
  await alice.dm.says('done');
  await owner.dm.sees('Spam');
  await bot.settle();
  expect(owner.dm.texts.length).toBeLessThanOrEqual(4);
});

test.each([
  ['/level telegram:1004 ban', 1],
  ['/level telegram:1004 ban --here', 1],
  ['/stop all', 0],
  ['/mute', 0],
])('%s drops the answers that wait for a flooder', async (command, forBob) => {
  const world = await openWorld();
  const { owner, alice, bob, group, bot } = world;
  jam(world);
  await floods(world, alice.in(group), '/whoami', 10);
  await bob.in(group).says('/whoami');
  await owner.in(group).says(command);
  expect(await bot.rows('SELECT member FROM outbox ORDER BY id')).toEqual([
    ...Array(forBob).fill({ member: bob.id }),
    { member: null },
  ]);
});

test("a member's /stop all drops only her own answers, and is itself answered", async () => {
  const world = await openWorld();
  const { alice, bob, group, bot } = world;
  jam(world);
  await floods(world, alice.in(group), '/whoami', 5);
  await bob.in(group).says('/whoami');
  await alice.in(group).says('/stop all');
  expect(await bot.rows('SELECT member FROM outbox ORDER BY id')).toEqual([{ member: bob.id }, { member: alice.id }]);
});

test('commands read the history of a chat once, even while its turn runs', async () => {
  const { alice, group, bot, model } = await openWorld({ model: () => ({ hang: true }) });
  await alice.in(group).says('@bot think');
  await until(() => model.requests.length === 1, 'the model call');
  const reads = vi.spyOn(bot.core.store, 'all');
  for (const text of ['/status', '/whoami', '/status', '/whoami']) await alice.in(group).says(text);
  const ofJournal = reads.mock.calls.filter(([{ strings }]) => strings.join().includes('FROM journal'));
  expect(ofJournal).toHaveLength(1);
  await alice.in(group).asks('/stop');
});

test('a clock that is set back locks nobody out, and the limits still hold', async () => {
  const settings = {
    'limits.turnsPerMinute': 1,
    'limits.commandsPerMinute': 1,
    trigger: 'ambient',
    'trigger.every': 1,
  };
  const { alice, group, bot } = await openWorld({ settings });
  for (let round = 0; round < 2; round++) {
    expect(await alice.in(group).asks('in passing')).toBe('You said: in passing');
    expect(await alice.in(group).asks('@bot hello')).toBe('You said: hello');
    expect(await alice.in(group).asks('@bot hello')).toContain('more than 1 messages');
    expect(await alice.in(group).asks('/whoami')).toContain('Alice');
    expect(await alice.in(group).asks('/whoami')).toContain('more than 1 commands');
    await bot.advance(-hourMs);
  }
});
