// How many subtasks may run at once, under one parent and in one chat's tree.

import type { Scope } from '../session/scope.ts';
import { guarded, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { maxBackground, maxPerTree } from './settings.ts';
import { subtaskTexts } from './texts.ts';

export type Parent = Pick<Scope, 'session' | 'settings' | 'now'>;

/** `ahead` is how many others are being started along with this one. */
export async function demandRoom(store: Store, { session, settings }: Parent, ahead: number): Promise<void> {
  const row = await store.get<{ tree: number; own: number }>(sql`
    SELECT COUNT(*) AS tree, COUNT(CASE WHEN session_id = ${session.id} THEN 1 END) AS own
    FROM work WHERE kind = 'subtask' AND root_id = ${session.rootId} AND status = 'active'`);
  for (const [running = 0, limit] of [
    [row?.own, maxBackground],
    [row?.tree, maxPerTree],
  ] as const) {
    if (running + ahead >= settings.get(limit)) throw new UserError(subtaskTexts.full(limit.key, settings.get(limit)));
  }
}

/** Follows the change that starts a run, and fails its commit if another parent took the last place meanwhile. */
export function keepTreeLimit({ session, settings }: Parent): Change[] {
  const { rootId } = session;
  return [
    // Locks the root's row, so that the starts in one tree are counted one after another.
    sql`UPDATE sessions SET depth = depth WHERE id = ${rootId}`,
    guarded`
      UPDATE sessions SET depth = depth WHERE id = ${rootId}
      AND (SELECT COUNT(*) FROM work WHERE kind = 'subtask' AND root_id = ${rootId} AND status = 'active') <= ${settings.get(maxPerTree)}`,
  ];
}
