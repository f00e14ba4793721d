// Effects with which features edit what the model sees.

import { ownName } from '../util/reserved-names.ts';
import { type Entry, entryOf, type FlatEntry } from './entry.ts';
import type { Framed } from './frame.ts';
import { noOrigin, type Origin } from './origin.ts';
import type { SessionEvent, SessionState } from './state.ts';

/** Appends a note whose text is built in or comes from the config, so it adds no voice to the context. */
export const ownNote = (text: Framed): SessionEvent => ({ type: 'note', text, origin: noOrigin });

/** Appends a note, unless it is already the newest on its topic. */
export function noteIfNew(state: SessionState, topic: string, text: Framed, origin?: Origin): SessionEvent[] {
  return state.shown[topic] === text ? [] : [{ type: 'note', topic, text, origin }];
}

/**
 * A checkpoint that replaces the messages before `keepFrom` with `head`. `shown` lists the notes on topics that are
 * still in the history. Features send the others again.
 */
export function replaceHistory(
  state: SessionState,
  head: readonly (Entry | FlatEntry)[],
  keepFrom: number,
  shown: SessionState['shown'] = {},
): SessionEvent {
  const history = [...head.map(entryOf), ...state.history.slice(keepFrom)];
  const turnStarts = state.turnStarts
    .filter((start) => start >= keepFrom)
    .map((start) => start - keepFrom + head.length);
  return { type: 'checkpoint', state: structuredClone({ ...state, history, turnStarts, shown, last: undefined }) };
}

/** A typed slot in a session's state, for one feature's own memory. Its values are JSON and are never mutated. */
export interface Variable<Value> {
  get(state: SessionState): Value | undefined;
  set(value: Value | undefined): SessionEvent;
}

export const variable = <Value>(key: string): Variable<Value> => variableAt(ownName('variable', key));

/** For plugins, whose names are stored as they are given. */
export function variableAt<Value>(key: string): Variable<Value> {
  return { get: (state) => state.vars[key] as Value | undefined, set: (value) => ({ type: 'set', key, value }) };
}
