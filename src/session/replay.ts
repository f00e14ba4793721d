// Builds a session's state from the events of its journal. This is the only place where events become messages.

import type { MediaFile } from '../model/model.ts';
import { together } from './actor.ts';
import { resultOrigin } from './clearance.ts';
import { type Entry, entryOf } from './entry.ts';
import type { Framed } from './frame.ts';
import { mergeOrigins, noOrigin, type Origin, saidBy, unknownOrigin } from './origin.ts';
import { callPrompts } from './prompts.ts';
import {
  addUsage,
  attachedCalls,
  emptyState,
  noUsage,
  type OpenCall,
  type SessionEvent,
  type SessionState,
  type Turn,
} from './state.ts';

export function fold(events: readonly SessionEvent[], state = emptyState()): SessionState {
  const checkpoint = events.findLastIndex((event) => event.type === 'checkpoint');
  for (const event of events.slice(Math.max(checkpoint, 0))) apply(state, event);
  return state;
}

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
  state.history.push({ origin, ...message });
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
