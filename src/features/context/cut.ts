// Which messages a compaction summarises, and which it keeps. Sizes are estimated tokens.

import type { Message } from '../../model/model.ts';
import { tokensOf } from '../../model/reply.ts';
import { flatten, isRequest } from '../../session/entry.ts';
import type { SessionState } from '../../session/state.ts';

/** Shares of the room. Recent messages are kept whole up to `tail`, and what is being worked on is cut to `kept`. */
export const shares = { tail: 0.2, kept: 0.5, summary: 0.15 };
/** What a message still takes after the hardest cut. */
export const leastTokens = 150;
const mostPinned = 20;

interface Cut {
  /** Where the verbatim tail begins. */
  from: number;
  /** Earlier messages that are still being worked on. In a summary they would be data, and no longer requests. */
  pinned: number[];
}

/** The model's own messages cannot be cut, since the arguments of its calls must stay whole. */
const leastSizeOf = (message: Message): number =>
  message.role === 'assistant' ? tokensOf(message) : Math.min(tokensOf(message), leastTokens);

/** The earliest place, not before `earliest` and never at a result, from which the rest fits the budget. */
function fittingFrom(history: readonly Message[], earliest: number, budget: number, size = tokensOf): number {
  let from = history.length;
  let used = 0;
  for (const [index, message] of [...history.entries()].slice(earliest).reverse()) {
    used += size(message);
    if (used > budget) break;
    if (message.role !== 'tool') from = index;
  }
  return from;
}

/** Where the messages begin that the model has yet to act on. Results need their calls before them. */
function pendingFrom(history: readonly Message[]): number {
  const last = history.findLastIndex(({ role }) => role === 'assistant');
  return history[last + 1]?.role === 'tool' ? last : last + 1;
}

/** What opened the turn and what people added to it. A subtask that a notice woke is still at its last task. */
function requestsOf(history: readonly Message[], { turnStarts, shown }: SessionState, isSubtask: boolean): number[] {
  const start = turnStarts.at(-1) ?? history.length;
  const firstReply = history.findIndex(({ role }, index) => index >= start && role !== 'user');
  const notes = Object.values(shown);
  const inTurn = history.flatMap((message, index) => {
    const opens = (firstReply < 0 || index < firstReply) && !message.text.startsWith('<context');
    return index >= start && (opens || isRequest(message)) && !notes.includes(message.text) ? [index] : [];
  });
  const task = history.findLastIndex(isRequest);
  return isSubtask && task >= 0 && task < start ? [task, ...inTurn] : inTurn;
}

export function planCut(state: SessionState, room: number, isSubtask: boolean): Cut {
  const history = state.history.map(flatten);
  const from = Math.min(
    fittingFrom(history, 0, room * shares.tail),
    fittingFrom(history, pendingFrom(history), room * shares.tail * 2, leastSizeOf),
  );
  const most = Math.min(mostPinned, Math.max(Math.floor((room * (shares.kept - shares.tail * 2)) / leastTokens), 1));
  const requests = requestsOf(history, state, isSubtask).filter((index) => index < from);
  // The first request is the task, and the latest ones amend it.
  return { from, pinned: requests.filter((_, nth) => nth === 0 || nth > requests.length - most) };
}
