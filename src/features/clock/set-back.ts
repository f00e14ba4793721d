// Mends what was stored while the clock ran ahead. Each of these times would otherwise wait for that date to return.

import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/hooks.ts';
import { alarmSet } from '../../session/inbox.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { slackMs } from '../../util/clock.ts';

const unpause = defineAction('clock.unpause');

/** Only a pause with an end is lifted. Whatever caused it is then checked again. */
export const unpauseHandler: Handler = unpause.handledBy(({ state }) =>
  (state.turn?.pausedUntil ?? Infinity) < Number.MAX_SAFE_INTEGER ? [{ type: 'paused', until: 0 }] : undefined,
);

/** Work that waits for its budget checks again within minutes, so any later time is wrong. */
export async function wakeParkedWork({ store }: Core, now: number): Promise<Change[]> {
  const rows = await store.all<{ id: number; session_id: string; key: string }>(sql`
    SELECT id, session_id, key FROM inbox WHERE wake_at > ${now + slackMs} AND (key = 'pause' OR key LIKE 'budget:%')`);
  return rows.flatMap(({ id, session_id, key }) => [
    sql`UPDATE inbox SET due_at = ${now}, wake_at = ${now} WHERE id = ${id}`,
    ...(key === 'pause' ? unpause.post(session_id, undefined) : [alarmSet(now)]),
  ]);
}

/** A chat's newest message is only ever replaced by a later one. */
export async function redateNewestMessages({ store }: Core, now: number): Promise<Change[]> {
  const ahead = await store.get(sql`SELECT at FROM newest_messages WHERE at > ${now + slackMs} LIMIT 1`);
  return ahead ? [sql`UPDATE newest_messages SET at = ${now - slackMs} WHERE at > ${now + slackMs}`] : [];
}
