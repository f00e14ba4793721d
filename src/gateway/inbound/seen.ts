// A platform may deliver an event twice. Each event's key is committed with its effects, so it takes effect only once.
import type { AdapterHost, Inbound, InboundMessage } from '../../adapters/adapter.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs } from '../../util/time.ts';

export const seenTables = `CREATE TABLE seen (key TEXT PRIMARY KEY, at BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE newest_messages (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  message_id TEXT,
  at BIGINT NOT NULL
) WITHOUT ROWID`;

/** Telegram may repeat an update for a day and reuses ids after a week, so this lies between the two. */
const keepMs = 3 * dayMs;

const keyOf = ({ address, key }: Inbound): string => `${address.platform}:${key}`;

export async function wasSeen(store: Store, event: Inbound): Promise<boolean> {
  return (await store.get(sql`SELECT at FROM seen WHERE key = ${keyOf(event)}`)) !== undefined;
}

/** Conflicts if the event was handled meanwhile. */
export function markSeen(event: Inbound, now: number): Change {
  return sql`INSERT INTO seen (key, at) VALUES (${keyOf(event)}, ${now})`;
}

export function forgetSeen(now: number): Change {
  return sql`DELETE FROM seen WHERE at < ${now - keepMs}`;
}

/** Records the chat's newest message, so that an adapter can fetch what it missed during a restart. */
export function markNewest(sessionId: string, { id, at }: InboundMessage): Change {
  return sql`
    INSERT INTO newest_messages (session_id, message_id, at) VALUES (${sessionId}, ${id ?? null}, ${at})
    ON CONFLICT (session_id) DO UPDATE SET message_id = excluded.message_id, at = excluded.at
    WHERE excluded.message_id IS NOT NULL AND excluded.at >= newest_messages.at`;
}

export async function knownChats(store: Store, platform: string): ReturnType<AdapterHost['knownChats']> {
  const rows = await store.all<{ address: string; message_id: string | null; at: number }>(sql`
    SELECT address, message_id, at FROM newest_messages JOIN sessions ON sessions.id = session_id
    WHERE chat_key LIKE ${`${platform}:%`}`);
  return rows.map((row) => ({
    address: JSON.parse(row.address),
    lastMessageId: row.message_id ?? undefined,
    lastMessageAt: row.at,
  }));
}
