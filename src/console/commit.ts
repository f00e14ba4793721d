import { type Change, commitDecision, type Store } from '../store/store.ts';
import { edited } from './events.ts';

/** Commits what `decide` gives, as a chat command would be, and tells the open pages. */
export function decideAndCommit<Decision extends { changes?: readonly Change[] }>(
  store: Store,
  decide: () => Promise<Decision>,
): Promise<Decision> {
  return commitDecision(store, async () => {
    const decision = await decide();
    return { ...decision, changes: [...(decision.changes ?? []), edited(null)] };
  });
}
