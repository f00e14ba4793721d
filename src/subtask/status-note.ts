// Tells a parent where its children stand, in a note at the end of the history, so that nothing earlier changes.
import type { Core } from '../core.ts';
import { noteIfNew, variable } from '../session/history.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { unreadReports } from './notices.ts';
import { subtaskPrompts } from './prompts.ts';
import { recentChildren } from './records.ts';

const topic = 'subtasks';
const endedListed = 20;

/** Set while the session has children or receipts, so that no other session pays for a query. */
export const isParent = variable<true>('subtask.parent');

export async function statusNote({ store }: Core, { session, state }: Scope): Promise<Effect[]> {
  const children = await recentChildren(store, session.id, endedListed);
  const inThisTurn = (id: string): boolean =>
    state.turn?.inputs.some(({ source, data }) => source === 'report' && (data as { id: string }).id === id) ?? false;
  const unread = await unreadReports(store, session.id);
  const receipts = unread.filter(({ report: { id } }) => !inThisTurn(id) && !children.some((child) => child.id === id));
  const note = subtaskPrompts.status(children, receipts);
  if (children.length + unread.length > 0) return noteIfNew(state, topic, note);
  return [...(state.shown[topic] ? noteIfNew(state, topic, note) : []), isParent.set(undefined)];
}
