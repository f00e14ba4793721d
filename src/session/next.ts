// What a session does next follows from its state and its mail alone, so after a crash the same step comes up again.
import { type Actor, sameActor, together } from './actor.ts';
import { type Action, type Envelope, type Input, isInput, type Resume } from './inbox.ts';
import { attachedCalls, type CompactionNeed, type OpenCall, type SessionState, type Turn } from './state.ts';

export type Step =
  | { do: 'action'; envelope: Envelope<Action> }
  | { do: 'resume'; envelope: Envelope<Resume>; call: OpenCall }
  | { do: 'discard'; envelopes: Envelope[] }
  | { do: 'judge'; calls: OpenCall[] }
  /** A call that is already `started` was interrupted. */
  | { do: 'run'; calls: OpenCall[] }
  | { do: 'detach'; calls: OpenCall[] }
  | { do: 'take'; envelopes: Envelope<Input>[] }
  | { do: 'compact'; need: CompactionNeed }
  | { do: 'ask' }
  | { do: 'rest' };

export function next(state: SessionState, envelopes: readonly Envelope[], now: number): Step {
  if (envelopes.length === 0 && state.calls.length === 0) return nextForTurn(state, [], now);
  const action = envelopes.find((envelope): envelope is Envelope<Action> => envelope.mail.type === 'action');
  if (action) return { do: 'action', envelope: action };
  return nextForCalls(state.calls, envelopes) ?? nextForTurn(state, readable(envelopes.filter(isInput)), now);
}

/** Leaves out what is incomplete, and the messages that the same person sent after it. */
function readable(inputs: Envelope<Input>[]): Envelope<Input>[] {
  const awaited: Actor[] = [];
  return inputs.filter(({ mail: { incomplete, actor, joins } }) => {
    if (incomplete && actor) awaited.push(actor);
    return !incomplete && !(joins === 'any' && actor && awaited.some((each) => sameActor(each, actor)));
  });
}

function nextForCalls(calls: readonly OpenCall[], envelopes: readonly Envelope[]): Step | undefined {
  const unjudged = calls.filter((call) => call.stage === 'new');
  const [first] = unjudged;
  if (first) return { do: 'judge', calls: unjudged.filter(({ reply }) => reply === first.reply) };

  const runnable = calls.filter((call) => call.stage === 'cleared' || call.stage === 'started');
  const resumes = envelopes.filter((envelope): envelope is Envelope<Resume> => envelope.mail.type === 'resume');
  // Resuming comes first, so that the calls of one card are all cleared before their order is chosen.
  for (const envelope of resumes) {
    const call = calls.find(({ id }) => id === envelope.mail.call);
    if (call && !runnable.includes(call)) return { do: 'resume', envelope, call };
  }
  const free = runnable.filter((call) => !calls.some((other) => other.reply === call.reply && holdsUp(other, call)));
  if (free.length > 0) return { do: 'run', calls: free };
  return resumes.length > 0 ? { do: 'discard', envelopes: resumes } : undefined;
}

function holdsUp({ stage, blocking, last }: OpenCall, sibling: OpenCall): boolean {
  return Boolean(blocking || (sibling.last && (stage === 'held' || (stage === 'parked' && !last))));
}

function nextForTurn(state: SessionState, inputs: Envelope<Input>[], now: number): Step {
  const { turn } = state;
  const waking = inputs.filter(({ wakeAt }) => wakeAt !== undefined && wakeAt <= now);
  if (!turn) return waking[0] ? { do: 'take', envelopes: opening(waking[0], inputs) } : { do: 'rest' };

  const parked = attachedCalls(state);
  if (parked.length > 0)
    return waking.some(({ mail }) => mail.urgent) ? { do: 'detach', calls: parked } : { do: 'rest' };
  if (now < (turn.pausedUntil ?? 0)) return { do: 'rest' };
  if (turn.compaction) return { do: 'compact', need: turn.compaction };

  const envelopes = inputs.length > 0 ? joining(state, turn, inputs) : [];
  return envelopes.length > 0 ? { do: 'take', envelopes } : { do: 'ask' };
}

function opening(first: Envelope<Input>, inputs: Envelope<Input>[]): Envelope<Input>[] {
  const { joins, actor = { people: [] } } = first.mail;
  if (joins === 'none') return [first];
  return sharing(actor, inputs, joins === 'any');
}

function joining({ history, turnStarts }: SessionState, turn: Turn, inputs: Envelope<Input>[]): Envelope<Input>[] {
  if (turn.alone || turn.fresh) return [];
  // A newcomer who may not read this turn's private results would have them taken from it, and so waits for the next.
  const holdsPrivate = history.slice(turnStarts.at(-1)).some(({ origin }) => origin?.private);
  return sharing(turn.actor, inputs, !holdsPrivate);
}

/** The inputs that can share a turn with `actor`. Those that need the same participants are judged last. */
function sharing(actor: Actor, inputs: Envelope<Input>[], admitsOthers: boolean): Envelope<Input>[] {
  const newcomers = admitsOthers && !actor.unattended ? inputs.filter(({ mail }) => mail.joins === 'any') : [];
  const everyone = together([actor, ...newcomers.flatMap(({ mail }) => mail.actor ?? [])]);
  const admitted = new Set(newcomers);
  return inputs.filter((envelope) => {
    const { joins, actor: own } = envelope.mail;
    return admitted.has(envelope) || (joins !== 'none' && (!own || sameActor(own, everyone)));
  });
}
