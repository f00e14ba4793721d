import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readApproval } from '../../src/authority/cards/card.ts';
import { decide, ownerRank } from '../../src/authority/decide.ts';

const rank = fc.integer({ min: -1, max: ownerRank });
const situation = fc.record({
  requirement: fc.record({ rank: fc.integer({ min: 0, max: ownerRank }), confirm: fc.boolean(), denied: fc.boolean() }),
  participants: fc.array(rank, { minLength: 1, maxLength: 5 }),
  voices: fc.array(rank, { maxLength: 5 }),
  nature: fc.constantFrom(undefined, 'reads', 'steers'),
  inGroup: fc.boolean(),
  outflow: fc.constantFrom(undefined, 0, 1, ownerRank),
  waiver: fc.constantFrom(undefined, 'listed'),
  escalate: fc.constantFrom('off', 'trusted', 'everyone'),
});
const seeded = { seed: 3, numRuns: 3000 };

test('one more participant never lets more run without a card', () => {
  fc.assert(
    fc.property(situation, rank, (before, newcomer) => {
      const after = { ...before, participants: [...before.participants, newcomer] };
      return decide(after).verdict !== 'run' || decide(before).verdict === 'run';
    }),
    seeded,
  );
});

test('no effect runs without a card unless each voice could cause it, and a voice is never asked', () => {
  fc.assert(
    fc.property(situation, (given) => {
      const effect = { ...given, nature: undefined, outflow: undefined };
      const alone = (voice) => decide({ ...effect, participants: [Math.max(voice, 0)], voices: [] }).verdict === 'run';
      const silent = decide({ ...effect, voices: [] }).verdict;
      expect(decide(effect).verdict).toBe(silent === 'run' && !given.voices.every(alone) ? 'ask' : silent);
    }),
    seeded,
  );
});

test('data leaves without a card only if each voice may read it, and only someone who may read it is asked', () => {
  fc.assert(
    fc.property(situation, (given) => {
      const decision = decide(given);
      if (!given.voices.some((voice) => voice < given.outflow) || decision.verdict === 'refuse') return;
      expect(decision.rank).toBeGreaterThanOrEqual(given.outflow);
    }),
    seeded,
  );
});

test('a call runs without a card exactly when each participant could run it alone', () => {
  fc.assert(
    fc.property(situation, (all) => {
      const eachAlone = all.participants.every((one) => decide({ ...all, participants: [one] }).verdict === 'run');
      return eachAlone === (decide(all).verdict === 'run');
    }),
    seeded,
  );
});

test('what needs confirmation is never put to a participant, and what is denied is put to nobody', () => {
  fc.assert(
    fc.property(situation, (given) => {
      const decision = decide(given);
      if (given.requirement.denied) expect(decision).toEqual({ verdict: 'refuse', because: 'denied' });
      if (given.requirement.confirm) expect(decision).not.toMatchObject({ ofOwner: false });
    }),
    seeded,
  );
});

test('a turn with nobody in it, or only the banned, can neither run nor ask', () => {
  fc.assert(
    fc.property(
      situation,
      fc.constantFrom([], [-1]),
      (given, participants) => decide({ ...given, participants }).verdict === 'refuse',
    ),
    seeded,
  );
});

test.each([
  ['Approve', 'approve'],
  [' YES! ', 'approve'],
  ['批准。', 'approve'],
  ['no', 'deny'],
  ['拒绝 太贵了', 'deny'],
  ['不同意', 'deny'],
  ['yes, but not now', undefined],
  ['nothing to add', undefined],
  ['do not approve', undefined],
])('quoting a card with %j means %s', (words, choice) => {
  expect(readApproval(words)?.choice).toBe(choice);
});
