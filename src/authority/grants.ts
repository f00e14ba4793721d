// "Allow for this task": one tool, for the people that it was given to, in one run and its descendants.
import { type Actor, actorKey } from '../session/actor.ts';
import type { Session } from '../session/records.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';

export const grantsTable = `CREATE TABLE grants (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  tool TEXT NOT NULL,
  actor TEXT NOT NULL,
  PRIMARY KEY (session_id, tool, actor)
)`;

export function grant(sessionId: string, tool: string, actor: Actor): Change {
  return sql`INSERT INTO grants (session_id, tool, actor) VALUES (${sessionId}, ${tool}, ${actorKey(actor)}) ON CONFLICT DO NOTHING`;
}

/** To be committed when the session's run ends. */
export function revokeGrants(sessionId: string): Change {
  return sql`DELETE FROM grants WHERE session_id = ${sessionId}`;
}

/** With `anyActor`, it does not matter whom the grant was given to. */
export async function isGranted(
  store: Store,
  lineage: readonly Session[],
  tool: string,
  actor: Actor,
  anyActor: boolean,
): Promise<boolean> {
  for (const { id, parentId } of lineage) {
    if (!parentId) continue;
    const rows = await store.all<{ actor: string }>(
      sql`SELECT actor FROM grants WHERE session_id = ${id} AND tool = ${tool}`,
    );
    if (rows.some((row) => anyActor || row.actor === actorKey(actor))) return true;
  }
  return false;
}
