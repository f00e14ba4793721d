// A session's state is the fold of its journal, and nothing else. This is the one place where events become messages.

import type { MediaFile, ModelReply, Usage } from '../model/model.ts';
import type { Text } from '../util/text.ts';
import { type Actor, together } from './actor.ts';
import type { Clearance } from './clearance.ts';
import { resultOrigin } from './clearance.ts';
import { type Entry, entryOf, type FlatEntry } from './entry.ts';
import type { Framed } from './frame.ts';
import type { Input } from './inbox.ts';
import { mergeOrigins, noOrigin, type Origin, saidBy, unknownOrigin } from './origin.ts';
import { callPrompts } from './prompts.ts';

// `Ending` and `SessionEvent` are stored in journals, so a change to them needs a new step in `journalSchema`.

export type Ending =
  /** `text` is the last word: a final reply, or what a tool gave in its place. */
  | { outcome: 'done'; text: string; incomplete?: boolean }
  | { outcome: 'failed'; reason: Text }
  /** `by` is the person's name. Absent if no person stopped it. */
  | { outcome: 'stopped'; by?: string }
  /** Its parked calls carry on without it. */
  | { outcome: 'detached' };

export type SessionEvent =
  | { type: 'opened'; at: number; alone: boolean }
  | { type: 'took'; inputs: Input[] }
  /** With a `topic`, `state.shown` says that the model has it, for as long as it is in the history. */
  | { type: 'note'; text: Framed; topic?: string; origin?: Origin }
  /** `origin` is that of the request which it answers. */
  | ({ type: 'replied'; origin?: Origin } & ModelReply)
  /** A client makes a call in the model's place, outside any turn. See `OpenCall.answerTo`. */
  | ({ type: 'called' } & Pick<OpenCall, 'made' | 'actor' | 'answerTo'>)
  /** The history is to be compacted before the model is asked. */
  | { type: 'compacting'; need: CompactionNeed }
  | { type: 'compacted' }
  /** A refused request is to be sent again. */
  | { type: 'retrying' }
  /** The reply that would have ended the turn does not, and the model is asked again. */
  | { type: 'continued' }
  | { type: 'paused'; until: number }
  /** The call passed its checks. From here on it has this name and input, which are what a card shows. */
  | { type: 'checked'; call: string; name: string; input: unknown; last?: boolean }
  | { type: 'held'; call: string; data: unknown }
  | { type: 'cleared'; call: string; runsAs: Actor; clearance?: Clearance }
  | { type: 'started'; call: string }
  | { type: 'parked'; call: string; data: unknown; blocking?: boolean }
  | { type: 'detached'; call: string; text: string }
  | {
      type: 'result';
      call: string;
      text: string;
      images?: MediaFile[];
      isError?: boolean;
      refused?: boolean;
      origin?: Origin;
    }
  /** The call is to be closed, without a result, in this same commit. */
  | { type: 'abandoned'; call: string }
  | { type: 'closed'; call: string; text: string }
  /** The turn is to be ended in this same commit. */
  | { type: 'ending'; ending: Ending }
  | { type: 'ended' }
  /** A feature's own memory of this session. Without a value, the key is removed. */
  | { type: 'set'; key: string; value?: unknown }
  /** Puts this message in the place of the one at `index` in the history. */
  | { type: 'replaced'; index: number; message: Entry | FlatEntry }
  /** Takes the last turn out of the history. */
  | { type: 'rewound' }
  /** Loading starts at the last of these. */
  | { type: 'checkpoint'; state: SessionState };

/** Why the history must be rewritten. `error` is what the provider refused it with, and is shown if that cannot be cured. */
export type CompactionNeed =
  | { cause: 'nearly full' | 'full' }
  | { cause: 'paused' }
  | { cause: 'overflowed'; error: Text | string }
  | { cause: 'filtered'; error: Text | string; model: string };

export interface Turn {
  number: number;
  /** Names the piece of work. A turn that a detached call's outcome opens has that call's. */
  task: string;
  startedAt: number;
  actor: Actor;
  /** No other input may join it. */
  alone: boolean;
  inputs: Pick<Input, 'source' | 'data' | 'actor'>[];
  /** Kept whole, because a group's later turns may not see them, so they may have to come again. */
  privateInputs?: Input[];
  /** It has input that the model has not seen yet. */
  fresh: boolean;
  steps: number;
  calls: number;
  usage: Usage;
  /** The names of the tools whose calls were refused. */
  refused: string[];
  /** The last reply that had any text. */
  lastText: string;
  pausedUntil?: number;
  /** Set until the `compact` step has dealt with it. */
  compaction?: CompactionNeed;
  /** The value of `steps` at the last compaction. */
  compactedAtStep?: number;
  ending?: Ending;
}

/** A call that has no result yet. */
export interface OpenCall {
  /** Unique within the session. */
  id: string;
  /** The same for all the calls of one reply. */
  reply: number;
  /** As the model made it. */
  made: { id: string; name: string; arguments: string };
  name: string;
  input?: unknown;
  /** The participants of the turn that made it. */
  actor: Actor;
  /** That of the request which the model answered with it. */
  origin: Origin;
  /** Its turn's. */
  task?: string;
  runsAs?: Actor;
  clearance?: Clearance;
  /** `held` waits for the gate, and `parked` for `resume` mail to its own tool. */
  stage: 'new' | 'held' | 'cleared' | 'started' | 'parked';
  data?: unknown;
  /** While it is parked, the other calls of its reply do not start. */
  blocking?: boolean;
  /** It starts only when the other calls of its reply no longer wait. */
  last?: boolean;
  /** Its turn went on without it. */
  detached?: boolean;
  abandoned?: boolean;
  /** A client made it, so its result is posted to the handler of this name and stays out of the history. */
  answerTo?: string;
}

export interface SessionState {
  history: Entry[];
  /** Where each turn begins in `history`. */
  turnStarts: number[];
  /** Notes that wait, because nothing may come between a call and its result. */
  deferred: Entry[];
  /** The newest note on each topic that is still in the history. */
  shown: Record<string, string>;
  turn?: Turn;
  calls: OpenCall[];
  turnCount: number;
  callCount: number;
  /** The model that last answered, the tokens that it then had in its window, and for how many messages. */
  last?: { model: string; tokens: number; messages: number };
  vars: Record<string, unknown>;
}

export const noUsage: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    ...((a.cost ?? b.cost) !== undefined && { cost: (a.cost ?? 0) + (b.cost ?? 0) }),
  };
}

export function emptyState(): SessionState {
  return { history: [], turnStarts: [], deferred: [], shown: {}, calls: [], turnCount: 0, callCount: 0, vars: {} };
}

export function fold(events: readonly SessionEvent[], state = emptyState()): SessionState {
  const checkpoint = events.findLastIndex((event) => event.type === 'checkpoint');
  for (const event of events.slice(Math.max(checkpoint, 0))) apply(state, event);
  return state;
}

export const attachedCalls = (state: SessionState): OpenCall[] =>
  state.calls.filter((call) => !call.detached && !call.answerTo);

/** Changes `state` in place, so that a long history is not copied at each step. It never changes an event. */
export function apply(state: SessionState, event: SessionEvent): void {
  if ('call' in event) {
    const call = state.calls.find(({ id }) => id === event.call);
    if (call) applyToCall(state, call, event);
    return;
  }
  switch (event.type) {
    case 'opened':
      openTurn(state, event);
      return;
    case 'called': {
      const { made, actor, answerTo } = event;
      const origin = mergeOrigins(actor.people.map(saidBy));
      const reply = state.callCount++;
      state.calls.push({ id: made.id, reply, made, name: made.name, actor, origin, answerTo, stage: 'new' });
      return;
    }
    case 'note':
      addNote(state, event.text, event.origin);
      if (event.topic) state.shown[event.topic] = event.text;
      return;
    case 'set':
      if (event.value === undefined) delete state.vars[event.key];
      else state.vars[event.key] = event.value;
      return;
    case 'replaced':
      state.history[event.index] = entryOf(event.message);
      return;
    case 'rewound':
      state.history.length = state.turnStarts.pop() ?? state.history.length;
      Object.assign(state, { shown: {}, last: undefined });
      return;
    case 'checkpoint':
      Object.assign(state, { turn: undefined, last: undefined }, structuredClone(event.state));
      // A checkpoint of 0.1.0 has no parts, origins or tasks.
      Object.assign(state, { history: state.history.map(entryOf), deferred: state.deferred.map(entryOf) });
      for (const call of state.calls) call.origin ??= unknownOrigin;
      if (state.turn) state.turn.task ??= `turn:${state.turn.number}`;
      return;
    default:
      if (state.turn) applyToTurn(state, state.turn, event);
  }
}

function openTurn(state: SessionState, { at, alone }: { at: number; alone: boolean }): void {
  state.turnStarts.push(state.history.length);
  state.turn = {
    number: ++state.turnCount,
    task: `turn:${state.turnCount}`,
    startedAt: at,
    actor: { people: [] },
    alone,
    inputs: [],
    fresh: true,
    steps: 0,
    calls: 0,
    usage: noUsage,
    refused: [],
    lastText: '',
  };
}

function applyToTurn(state: SessionState, turn: Turn, event: SessionEvent): void {
  switch (event.type) {
    case 'took':
      turn.fresh = true;
      turn.actor = together([turn.actor, ...event.inputs.flatMap((input) => input.actor ?? [])]);
      if (turn.inputs.length === 0) turn.task = event.inputs[0]?.task ?? turn.task;
      for (const { source, data, actor, text, images, origin } of event.inputs) {
        turn.inputs.push({ source, data, actor });
        state.history.push(entryOf({ role: 'user', text, images, origin }));
      }
      for (const input of event.inputs)
        if (input.origin?.private) turn.privateInputs = [...(turn.privateInputs ?? []), input];
      return;
    case 'replied':
      applyReply(state, turn, event);
      return;
    case 'compacting':
      turn.compaction = event.need;
      return;
    case 'compacted':
      // Folding after a pause leaves the new input whole, so the request may still be too long.
      if (turn.compaction?.cause !== 'paused') turn.compactedAtStep = turn.steps;
      turn.compaction = undefined;
      return;
    case 'retrying':
      turn.steps++;
      return;
    case 'continued':
      turn.ending = undefined;
      return;
    case 'paused':
      turn.pausedUntil = event.until;
      return;
    case 'ending':
      turn.ending = event.ending;
      for (const call of attachedCalls(state)) call.abandoned = true;
      return;
    case 'ended':
      state.turn = undefined;
  }
}

function applyReply(state: SessionState, turn: Turn, event: Extract<SessionEvent, { type: 'replied' }>): void {
  const { model, message, usage, truncated, origin = unknownOrigin } = event;
  state.history.push({ ...message, origin });
  state.last = { model, tokens: usage.input + usage.output, messages: state.history.length };
  turn.fresh = false;
  turn.steps++;
  turn.calls += message.calls.length;
  turn.usage = addUsage(turn.usage, usage);
  turn.lastText = message.text.trim() || turn.lastText;
  const reply = state.callCount;
  const { actor, task } = turn;
  for (const made of message.calls) {
    state.calls.push({ id: `c${++state.callCount}`, reply, made, name: made.name, actor, origin, task, stage: 'new' });
  }
  if (message.calls.length === 0) turn.ending = { outcome: 'done', text: message.text.trim(), incomplete: truncated };
}

function applyToCall(state: SessionState, call: OpenCall, event: Extract<SessionEvent, { call: string }>): void {
  switch (event.type) {
    case 'checked':
      Object.assign(call, { name: event.name, input: event.input, last: event.last });
      return;
    case 'held':
      Object.assign(call, { stage: 'held', data: event.data });
      return;
    case 'parked':
      Object.assign(call, { stage: 'parked', data: event.data, blocking: event.blocking });
      return;
    case 'cleared':
      Object.assign(call, { stage: 'cleared', runsAs: event.runsAs, clearance: event.clearance, data: undefined });
      return;
    case 'started':
      call.stage = 'started';
      return;
    case 'abandoned':
      call.abandoned = true;
      return;
    case 'detached':
      call.detached = true;
      answer(state, call, event.text, noOrigin);
      return;
    case 'closed':
      state.calls.splice(state.calls.indexOf(call), 1);
      if (call.detached) addNote(state, callPrompts.outcome(call, event.text), noOrigin);
      else answer(state, call, event.text, noOrigin, true);
      return;
    case 'result':
      state.calls.splice(state.calls.indexOf(call), 1);
      // A detached call's outcome comes through the inbox.
      if (call.detached) return;
      if (event.refused) state.turn?.refused.push(call.name);
      answer(state, call, event.text, resultOrigin(call, event), event.isError);
      // Many providers take no image in a tool's result, so it follows as a note.
      if (event.images && !call.answerTo)
        addNote(state, callPrompts.images(call), resultOrigin(call, event), event.images);
  }
}

/** Results keep the order of their calls, because many chat templates drop the ids and pair them by position. */
function placeOfResult(history: readonly Entry[], callId: string): number {
  const replyAt = history.findLastIndex(({ role }) => role === 'assistant');
  const [reply, ...results] = history.slice(replyAt);
  const ids = reply?.role === 'assistant' ? reply.calls.map(({ id }) => id) : [];
  const later = new Set(ids.slice(ids.indexOf(callId) + 1));
  return history.length - results.filter((result) => result.role === 'tool' && later.has(result.callId)).length;
}

function answer(
  state: SessionState,
  { made, answerTo }: OpenCall,
  text: string,
  origin: Origin,
  isError?: boolean,
): void {
  if (answerTo) return;
  const result = entryOf({ role: 'tool', callId: made.id, name: made.name, text, origin, ...(isError && { isError }) });
  state.history.splice(placeOfResult(state.history, made.id), 0, result);
  if (attachedCalls(state).length === 0) state.history.push(...state.deferred.splice(0));
}

function addNote(state: SessionState, text: Framed, origin: Origin | undefined, images?: MediaFile[]): void {
  const note = entryOf({ role: 'user', text, origin, images });
  (attachedCalls(state).length > 0 ? state.deferred : state.history).push(note);
}
