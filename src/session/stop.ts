import type { Person } from '../chat.ts';
import type { Change } from '../store/store.ts';
import { defineAction, type Handler } from './actions.ts';
import { interrupted } from './inbox.ts';
import type { Effect } from './scope.ts';
import type { SessionState } from './state.ts';
import { abandon } from './step.ts';

/** What to stop, named exactly, so that a late stop hits nothing that began after it. */
export interface Stop {
  turn?: number;
  /** Detached calls. Those of the turn go with it. */
  calls: string[];
  by?: Person;
}

const stop = defineAction<Stop>('stop');

export function requestStop(sessionId: string, what: Stop): Change[] {
  return [...stop.post(sessionId, what), interrupted(sessionId)];
}

export function everythingOpen(state: SessionState, by?: Person): Stop {
  return { turn: state.turn?.number, calls: state.calls.map((call) => call.id), by };
}

export function stopEffects(state: SessionState, { turn, calls, by }: Stop): Effect[] {
  const endsTurn = state.turn !== undefined && state.turn.number === turn;
  const ending: Effect[] = endsTurn ? [{ type: 'ending', ending: { outcome: 'stopped', by: by?.name } }] : [];
  return [...ending, ...abandon(state.calls.filter((call) => calls.includes(call.id)))];
}

export const stopHandler: Handler = stop.handledBy(({ state }, what) => stopEffects(state, what));
