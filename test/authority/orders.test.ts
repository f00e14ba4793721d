import fc from 'fast-check';
import { expect, test } from 'vitest';
import { minuteMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit } from '../kit/index.ts';
import { openProbes, use } from './kit.ts';

const person = fc.constantFrom('owner', 'owner', 'admin', 'alice');
const event = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('ask'), person }) },
  {
    weight: 7,
    arbitrary: fc.record({ kind: fc.constantFrom('Approve', 'Approve', 'Deny'), person, card: fc.nat(20) }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('restart', 'wait', 'wait', 'stop') }) },
);

test('in any order of messages, presses, restarts and expiries, exactly the approved calls run, once', {
  timeout: 240_000,
}, async () => {
  const outcomes = new Set<string>();
  const play = async (events) => {
    const world = await openProbes({ settings: { 'approvals.escalate': 'everyone' } });
    const { owner, group, bot, platform, runs } = world;
    const cards = [];
    for (const { kind, person, card: index } of events) {
      const card = cards[index % cards.length];
      if (kind === 'ask' && cards.length < 10) {
        const note = `n${cards.length}`;
        await world[person].in(group).asks(`@bot ${use('dangerous', note)}`);
        const seen = await owner.dm.card(`note: ${note}`).find();
        cards.push({ seen, run: `${note} as ${world[person].account.name}`, age: 0, fate: 'open' });
      } else if (kind === 'restart') {
        await bot.settle();
        await bot.crashAndRestart();
      } else if (kind === 'wait') {
        await bot.advance(35 * minuteMs);
        for (const each of cards) if (++each.age === 2 && each.fate === 'open') each.fate = 'expired';
      } else if (kind === 'stop') {
        await bot.settle();
        await owner.in(group).asks('/stop');
        for (const each of cards) if (each.fate === 'open') each.fate = 'stopped';
      } else if (card) {
        // Not settled afterwards, so that the next event may overtake what this one sets off.
        const { data } = card.seen.buttons.find(({ label }) => label === kind);
        await platform.press(world[person].account, owner.dm.room, card.seen.id, data);
        if (person === 'owner' && card.fate === 'open') card.fate = kind;
      }
    }
    await bot.settle();
    expect(runs.toSorted()).toEqual(cards.filter(({ fate }) => fate === 'Approve').map(({ run }) => run));
    expect(await bot.rows('SELECT id FROM cards')).toHaveLength(cards.filter(({ fate }) => fate === 'open').length);
    for (const { fate } of cards) outcomes.add(fate);
    await world.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(event, { minLength: 14, maxLength: 24 }), play), {
    seed: 3,
    numRuns: 12,
    endOnFailure: true,
  });
  expect([...outcomes].sort()).toEqual(['Approve', 'Deny', 'expired', 'open', 'stopped']);
});

test('a level, a question and a confirmed /clear survive a crash at every commit', { timeout: 600_000 }, async () => {
  await crashAtEveryCommit({}, async ({ owner, alice, group, bot }) => {
    await owner.in(group).says(`/level ${alice.id} 2 --here`);
    await alice.in(group).says(`@bot ${call('ask_user', { question: 'Which?', options: ['Zebra'] })}`);
    await alice.in(group).card('Which?').press('Zebra');
    await group.sees('ask_user gave', { times: 1 });
    await alice.in(group).says('/clear');
    await alice.in(group).card('Clear this chat').approve();
    await group.sees('Cleared.', { times: 1 });
    await group.sees('is now admin', { times: 1 });
    expect(await bot.rows("SELECT epoch FROM journal WHERE events LIKE '%Zebra%'")).toEqual([]);
  });
});
