// How far a group's overheard messages have been shown to the model.

import type { Core } from '../../core.ts';
import { variable } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { sql } from '../../store/database.ts';

/** The id of the last overheard message that the model was shown. */
export const shownUpTo = variable<number>('memory.shown');

/** No turn will be shown what has been overheard so far. */
export async function skipOverheard({ store }: Core, { session }: Scope): Promise<Effect[]> {
  const last = await store.get<{ id: number | null }>(
    sql`SELECT MAX(id) AS id FROM chat_log WHERE session_id = ${session.id}`,
  );
  return last?.id ? [shownUpTo.set(last.id)] : [];
}
