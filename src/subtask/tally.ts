// What a run has done in its turns so far. A subtask has one exactly while a run of its own is under way.
import { type Actor, together } from '../session/actor.ts';
import { variable } from '../session/history.ts';
import type { Turn } from '../session/state.ts';

export interface Tally {
  tokens: number;
  toolCalls: number;
  steps: number;
  refused: readonly string[];
  /** Everyone whose messages it has taken. */
  actor: Actor;
  /** Its last reply that had any text. */
  lastText: string;
}

export const tally = variable<Tally>('subtask.tally');

export const emptyTally: Tally = {
  tokens: 0,
  toolCalls: 0,
  steps: 0,
  refused: [],
  actor: { people: [] },
  lastText: '',
};

export function withTurn(before: Tally, turn: Turn): Tally {
  const refusedLater = turn.inputs.flatMap(({ source, data }) => {
    const outcome = source === 'outcome' ? (data as { tool: string; refused?: boolean }) : undefined;
    return outcome?.refused ? [outcome.tool] : [];
  });
  return {
    tokens: before.tokens + turn.usage.input + turn.usage.output,
    toolCalls: before.toolCalls + turn.calls,
    steps: before.steps + turn.steps,
    refused: [...before.refused, ...refusedLater, ...turn.refused],
    actor: together([before.actor, turn.actor]),
    lastText: turn.lastText || before.lastText,
  };
}
