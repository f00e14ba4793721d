import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message } from '../../src/model/model.ts';
import { sameActor } from '../../src/session/actor.ts';
import { frame, nest, notice, plain } from '../../src/session/frame.ts';
import type { Envelope, Input } from '../../src/session/inbox.ts';
import { next, type Step } from '../../src/session/next.ts';
import { fold } from '../../src/session/replay.ts';
import type { SessionEvent } from '../../src/session/state.ts';
import { emptyState, noUsage, type SessionState } from '../../src/session/state.ts';

const seed = 20270101;

const person = fc.constantFrom('a', 'b', 'c').map((id) => ({ id, name: id }));
const input: fc.Arbitrary<Input> = fc.tuple(person, fc.constantFrom('any', 'same', 'none')).map(([who, joins]) => ({
  type: 'input',
  source: joins,
  text: plain(joins),
  actor: { people: [who], unattended: joins === 'none' || undefined },
  joins,
  urgent: joins !== 'same',
}));
const move = fc.record({ arrives: fc.option(input), dice: fc.nat(11) });

/** What a runner might commit for a step. The dice choose among the model's, the gate's and the tools' answers. */
function eventsFor(step: Step, state: SessionState, dice: number): SessionEvent[] {
  const ids = 'calls' in step ? step.calls.map(({ id }) => id) : [];
  if (dice === 11) return [{ type: 'note', text: notice('test', 'a note at any moment') }];
  if (dice === 10 && state.turn) return [{ type: 'ending', ending: { outcome: 'stopped' } }];
  switch (step.do) {
    case 'take': {
      const inputs = step.envelopes.map(({ mail }) => mail);
      const opened: SessionEvent = { type: 'opened', at: 0, alone: inputs.some(({ joins }) => joins === 'none') };
      return [...(state.turn ? [] : [opened]), { type: 'took', inputs }];
    }
    case 'ask': {
      const calls = Array.from({ length: dice % 4 }, (_, index) => ({ id: `m${index}`, name: 'x', arguments: '{}' }));
      return [{ type: 'replied', model: 'm', usage: noUsage, message: { role: 'assistant', text: 'hi', calls } }];
    }
    case 'judge':
      return ids.map((call, index) =>
        (dice + index) % 3 ? { type: 'cleared', call, runsAs: { people: [] } } : { type: 'held', call, data: 0 },
      );
    case 'run':
      return ids
        .slice(0, 1)
        .map((call) =>
          dice % 3 ? { type: 'result', call, text: 'done' } : { type: 'parked', call, data: 0, blocking: dice > 5 },
        );
    case 'detach':
      return [
        ...ids.map((call): SessionEvent => ({ type: 'detached', call, text: 'pending' })),
        { type: 'ending', ending: { outcome: 'detached' } },
      ];
    default:
      return state.calls.slice(0, dice % 2).map(({ id }) => ({ type: 'result', call: id, text: 'late' }));
  }
}

function play(
  moves: { arrives: Input | null; dice: number }[],
  watch: (step: Step, state: SessionState, inbox: Envelope[]) => void,
) {
  const state = emptyState();
  const journal: SessionEvent[] = [];
  const commit = (events: SessionEvent[]) => {
    journal.push(...JSON.parse(JSON.stringify(events)));
    fold(events, state);
  };
  let inbox: Envelope[] = [];
  for (const [id, { arrives, dice }] of moves.entries()) {
    if (arrives) inbox.push({ id, wakeAt: 0, mail: arrives });
    const step = next(state, inbox, 0);
    watch(step, state, inbox);
    const events = eventsFor(step, state, dice);
    if (step.do === 'take' && events.at(-1)?.type === 'took')
      inbox = inbox.filter((envelope) => !step.envelopes.includes(envelope as Envelope<Input>));
    commit(events);
    commit(
      state.calls.filter((call) => call.abandoned).map(({ id }) => ({ type: 'closed', call: id, text: 'closed' })),
    );
    if (state.turn?.ending) commit([{ type: 'ended' }]);
  }
  return { state, journal };
}

function unpaired(history: readonly Message[]): string[] {
  let open: string[] = [];
  for (const message of history) {
    if (message.role === 'tool' ? !open.includes(message.callId) : open.length > 0) return [message.role, ...open];
    if (message.role === 'tool') open = open.filter((id) => id !== message.callId);
    if (message.role === 'assistant') open = message.calls.map(({ id }) => id);
  }
  return open;
}

const holds = (check: (moves: Parameters<typeof play>[0]) => void) =>
  fc.assert(fc.property(fc.array(move, { minLength: 20, maxLength: 80 }), check), { seed, numRuns: 300 });

test('whenever the model is asked, each call is directly followed by its one result', () => {
  let asked = 0;
  holds((moves) => {
    play(moves, (step, { history }) => {
      if (step.do !== 'ask') return;
      asked++;
      expect(unpaired(history)).toEqual([]);
    });
  });
  expect(asked).toBeGreaterThan(1000);
});

test('the stored journal folds to the state that was live', () => {
  holds((moves) => {
    const { state, journal } = play(moves, () => {});
    expect(fold(journal)).toEqual(state);
  });
});

test('a session never rests on a message or a timer', () => {
  holds((moves) => {
    play(moves, (step, _, inbox) => {
      if (step.do === 'rest') expect(inbox.filter(({ mail }) => (mail as Input).urgent)).toEqual([]);
    });
  });
});

test('a timer gets a turn of its own, and a notice joins only its own participants', () => {
  holds((moves) => {
    play(moves, (step, { turn }) => {
      if (step.do !== 'take') return;
      const inputs = step.envelopes.map(({ mail }) => mail);
      if (inputs.some(({ joins }) => joins === 'none')) expect([turn, inputs.length]).toEqual([undefined, 1]);
      expect(turn?.alone ?? false).toBe(false);
      const people = [...(turn?.actor.people ?? []), ...inputs.flatMap(({ actor }) => actor?.people ?? [])];
      const everyone = { people: [...new Map(people.map((each) => [each.id, each])).values()] };
      for (const { joins, actor = everyone } of inputs)
        if (joins === 'same') expect(sameActor(actor, everyone)).toBe(true);
    });
  });
});

test('no text or name opens or closes a frame', () => {
  const piece = fc.constantFrom(
    '<',
    '＜',
    '/',
    ' ',
    '\n',
    '\u200b',
    '"',
    '>',
    'message',
    'NOTICE',
    'res\u200dult',
    ' type="subtask"',
    'x',
  );
  const forgery = fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join(''));
  const property = fc.property(forgery, forgery, (name, text) => {
    const framed = nest('message', { from: name }, [frame('quote', {}, text), plain(text)]);
    const asRead = framed.normalize('NFKC').replace(/\p{Cf}/gu, '');
    expect(asRead.match(/<[\s/]*(message|notice|result|quote)/gi)).toEqual([
      '<message',
      '<quote',
      '</quote',
      '</message',
    ]);
    expect(framed).toMatch(/^<message from="[^"<>\n]*">/);
  });
  fc.assert(property, { seed, numRuns: 2000 });
});

test('results stand in the order of their calls, whichever came first', () => {
  const calls = ['x', 'y', 'z'].map((id) => ({ id, name: 'tool', arguments: '{}' }));
  const { history } = fold([
    { type: 'opened', at: 0, alone: false },
    { type: 'replied', model: 'm', usage: noUsage, message: { role: 'assistant', text: '', calls } },
    { type: 'result', call: 'c3', text: 'third', refused: true },
    { type: 'result', call: 'c1', text: 'first' },
    { type: 'result', call: 'c2', text: 'second' },
  ]);
  expect(history.slice(1).flatMap(({ parts }) => parts)).toEqual(['first', 'second', 'third']);
});
