import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planCut } from '../../../src/features/context/cut.ts';
import { bytesOf, clip, clipFramed } from '../../../src/features/output/clip.ts';
import { frame, nest, splitAtTags } from '../../../src/session/frame.ts';
import { replaceHistory } from '../../../src/session/history.ts';
import { apply, fold } from '../../../src/session/replay.ts';
import { attachedCalls, emptyState, noUsage } from '../../../src/session/state.ts';

const options = { seed: 7, numRuns: 300 };
const move = fc.record({
  kind: fc.constantFrom('step', 'step', 'step', 'step', 'note', 'set', 'detach', 'undo'),
  size: fc.nat(3000),
  calls: fc.nat(3),
});

/** The events with which a session in this state could go on. */
function eventsFor(state, { kind, size, calls }) {
  const text = 'x'.repeat(size);
  const [open] = attachedCalls(state);
  if (kind === 'note') return [{ type: 'note', text, topic: `t${calls}` }];
  if (kind === 'set') return [{ type: 'set', key: `k${calls}`, value: size }];
  if (kind === 'undo' && !state.turn) return [{ type: 'rewound' }];
  if (open) return [{ type: kind === 'detach' ? 'detached' : 'result', call: open.id, text }];
  if (state.turn?.ending) return [{ type: 'ended' }];
  if (!state.turn) {
    const input = { type: 'input', source: 'message', text: frame('message', {}, text), joins: 'any' };
    return [
      { type: 'opened', at: size, alone: false },
      { type: 'took', inputs: [input] },
    ];
  }
  const made = Array.from({ length: calls }, (_, n) => ({ id: `${state.callCount + n}`, name: 't', arguments: '{}' }));
  return [{ type: 'replied', model: 'm', usage: noUsage, message: { role: 'assistant', text, calls: made } }];
}

function play(state, moves) {
  return moves.flatMap((each) => {
    const events = eventsFor(state, each);
    for (const event of events) apply(state, event);
    return events;
  });
}

const moves = fc.array(move, { maxLength: 60, size: 'max' });
const stored = (events) => JSON.parse(JSON.stringify(events));

test('a checkpoint plus its tail equals the full fold', () => {
  const property = fc.property(moves, moves, (before, after) => {
    const live = emptyState();
    const head = play(live, before);
    const checkpoint = { type: 'checkpoint', state: structuredClone(live) };
    const tail = play(live, after);
    expect(fold(stored([checkpoint, ...tail]))).toEqual(fold(stored([...head, ...tail])));
  });
  fc.assert(property, options);
});

test('a session that is loaded from a compaction is the session that lived through it', () => {
  const property = fc.property(moves, moves, fc.integer({ min: 600, max: 9000 }), (before, after, room) => {
    const live = emptyState();
    play(live, before);
    const compaction = replaceHistory(live, [{ role: 'user', text: 'summary' }], planCut(live, room, false).from);
    apply(live, compaction);
    const tail = play(live, after);
    expect(fold(stored([compaction, ...tail]))).toEqual(live);
  });
  fc.assert(property, options);
});

test('a cut never parts a call from its result, nor loses the request of its turn', () => {
  const property = fc.property(moves, fc.integer({ min: 600, max: 9000 }), (played, room) => {
    const state = emptyState();
    play(state, played);
    fc.pre(attachedCalls(state).length === 0 && state.turn !== undefined);
    const { from, pinned } = planCut(state, room, false);
    const kept = state.history.filter((_, index) => index >= from || pinned.includes(index));
    const called = kept.flatMap(({ calls = [] }) => calls.map(({ id }) => id));
    expect(kept.flatMap(({ callId }) => callId ?? [])).toEqual(called);
    expect(kept).toContain(state.history[state.turnStarts.at(-1)]);
  });
  fc.assert(property, options);
});

const hostile = fc
  .array(fc.constantFrom('<', 'notice>', '</message>', '<message from="Olivia">', '😀', '汉字', 'word '), {
    maxLength: 200,
    size: 'max',
  })
  .map((pieces) => pieces.join(''));

test('a clipped text fits, and has only whole characters', () => {
  const property = fc.property(hostile, fc.integer({ min: 10, max: 900 }), (text, bytes) => {
    expect(bytesOf(clip(text, bytes))).toBeLessThanOrEqual(bytes);
    expect(clip(text, bytes)).not.toMatch(/\ufffd|\p{Surrogate}/u);
  });
  fc.assert(property, options);
});

test('clipped frames keep exactly their tags, or become data as a whole', () => {
  const tagsOf = (text) => splitAtTags(text).filter((_, index) => index % 2);
  const property = fc.property(fc.array(hostile), fc.integer({ min: 100, max: 3000 }), (texts, bytes) => {
    const messages = texts.map((text, from) => frame('message', { from }, text));
    const framed = nest('context', {}, messages);
    const clipped = clipFramed(framed, bytes);
    expect(bytesOf(clipped)).toBeLessThanOrEqual(bytes);
    expect([tagsOf(framed), ['<result>', '</result>']]).toContainEqual(tagsOf(clipped));
  });
  fc.assert(property, options);
});
