// What a session does next follows from its state and its mail alone, so recovery is the ordinary loop.
import { type Actor, sameActor, together } from './actor.ts';
import { type Errand, type Input, isInput, type Letter, type Resume } from './inbox.ts';
import { attachedCalls, type OpenCall, type SessionState, type Turn } from './state.ts';

export type Step =
  | { do: 'errand'; letter: Letter<Errand> }
  | { do: 'resume'; letter: Letter<Resume>; call: OpenCall }
  | { do: 'discard'; letters: Letter[] }
  | { do: 'judge'; calls: OpenCall[] }
  /** A call that is already `started` was interrupted. */
  | { do: 'run'; calls: OpenCall[] }
  | { do: 'detach'; calls: OpenCall[] }
  | { do: 'take'; letters: Letter<Input>[] }
  | { do: 'ask' }
  | { do: 'rest' };

export function next(state: SessionState, letters: readonly Letter[], now: number): Step {
  const errand = letters.find((letter): letter is Letter<Errand> => letter.mail.type === 'errand');
  if (errand) return { do: 'errand', letter: errand };
  return nextForCalls(state.calls, letters) ?? nextForTurn(state, readable(letters.filter(isInput)), now);
}

/** Leaves out what is incomplete, and the messages that the same person sent after it. */
function readable(inputs: Letter<Input>[]): Letter<Input>[] {
  const awaited: Actor[] = [];
  return inputs.filter(({ mail: { incomplete, actor, joins } }) => {
    if (incomplete && actor) awaited.push(actor);
    return !incomplete && !(joins === 'any' && actor && awaited.some((each) => sameActor(each, actor)));
  });
}

function nextForCalls(calls: readonly OpenCall[], letters: readonly Letter[]): Step | undefined {
  const unjudged = calls.filter((call) => call.stage === 'new');
  if (unjudged.length > 0) return { do: 'judge', calls: unjudged };

  const runnable = calls.filter((call) => call.stage === 'cleared' || call.stage === 'started');
  const news = letters.filter((letter): letter is Letter<Resume> => letter.mail.type === 'resume');
  // News first, so that the calls of one card are all cleared before their order is chosen.
  for (const letter of news) {
    const call = calls.find(({ id }) => id === letter.mail.call);
    if (call && !runnable.includes(call)) return { do: 'resume', letter, call };
  }
  const free = runnable.filter((call) => !calls.some((other) => other.reply === call.reply && holdsUp(other, call)));
  if (free.length > 0) return { do: 'run', calls: free };
  return news.length > 0 ? { do: 'discard', letters: news } : undefined;
}

function holdsUp({ stage, blocking, last }: OpenCall, sibling: OpenCall): boolean {
  return Boolean(blocking || (sibling.last && (stage === 'held' || (stage === 'parked' && !last))));
}

function nextForTurn(state: SessionState, inputs: Letter<Input>[], now: number): Step {
  const { turn } = state;
  const waking = inputs.filter(({ wakeAt }) => wakeAt !== undefined && wakeAt <= now);
  if (!turn) return waking[0] ? { do: 'take', letters: opening(waking[0], inputs) } : { do: 'rest' };

  const parked = attachedCalls(state);
  if (parked.length > 0)
    return waking.some(({ mail }) => mail.urgent) ? { do: 'detach', calls: parked } : { do: 'rest' };
  if (now < (turn.pausedUntil ?? 0)) return { do: 'rest' };

  const letters = joining(turn, inputs);
  return letters.length > 0 ? { do: 'take', letters } : { do: 'ask' };
}

function opening(first: Letter<Input>, inputs: Letter<Input>[]): Letter<Input>[] {
  const { joins, actor = { people: [] } } = first.mail;
  if (joins === 'none') return [first];
  return sharing(actor, inputs, joins === 'any');
}

function joining(turn: Turn, inputs: Letter<Input>[]): Letter<Input>[] {
  return turn.alone || turn.fresh ? [] : sharing(turn.actor, inputs, true);
}

/** The inputs that can share a turn with `actor`. Those that need the same participants are judged last. */
function sharing(actor: Actor, inputs: Letter<Input>[], admitsOthers: boolean): Letter<Input>[] {
  const newcomers = admitsOthers && !actor.unattended ? inputs.filter(({ mail }) => mail.joins === 'any') : [];
  const everyone = together([actor, ...newcomers.flatMap(({ mail }) => mail.actor ?? [])]);
  const admitted = new Set(newcomers);
  return inputs.filter((letter) => {
    const { joins, actor: own } = letter.mail;
    return admitted.has(letter) || (joins !== 'none' && (!own || sameActor(own, everyone)));
  });
}
