import { Conflict } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { edited } from './events.ts';

const maxConflicts = 5;

/** Commits what `decide` gives. If someone else got there first, it decides again, as a chat command does. */
export async function decideAndCommit<Decision extends { changes?: readonly Change[] }>(
  store: Store,
  decide: () => Promise<Decision>,
  retries = maxConflicts,
): Promise<Decision> {
  const decision = await decide();
  try {
    await store.commit([...(decision.changes ?? []), edited(null)]);
    return decision;
  } catch (error) {
    if (error instanceof Conflict && retries > 0) return decideAndCommit(store, decide, retries - 1);
    throw error;
  }
}
