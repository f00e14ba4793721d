// The chat log: what people and the bot said in a chat, kept framed as the model reads it.

import type { SettingValues } from '../../config/settings/settings.ts';
import type { Framed } from '../../session/frame.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs } from '../../util/time.ts';
import { clipFramed } from '../output/clip.ts';
import { blankExpiring, clearDigests } from './digests.ts';
import { keepDays } from './settings.ts';
import { searchable } from './words.ts';

// An overheard message belongs to no turn.
export const logTable = `CREATE TABLE chat_log (
  id SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  at BIGINT NOT NULL,
  turn INTEGER,
  expires INTEGER NOT NULL,
  words TEXT NOT NULL,
  message TEXT NOT NULL
);
CREATE INDEX chat_log_by_chat ON chat_log (session_id, id);
CREATE INDEX chat_log_expiring ON chat_log (session_id, id, at) WHERE expires = 1`;

const longestMessageBytes = 64_000;

export interface Logged {
  id: number;
  at: number;
  message: Framed;
}

/** A message that was not meant for the bot `expires`, even if it happened to open a turn. */
export function logMessage(
  chatId: string,
  framed: Framed,
  { at, turn, expires = false }: { at: number; turn?: number; expires?: boolean },
): Change {
  // PostgreSQL's text cannot hold a NUL.
  const message = clipFramed(framed, longestMessageBytes).replaceAll('\0', '\ufffd') as Framed;
  return sql`
    INSERT INTO chat_log (session_id, at, turn, expires, words, message)
    VALUES (${chatId}, ${at}, ${turn ?? null}, ${Number(expires)}, ${searchable(message)}, ${message})`;
}

/** The last `count` overheard messages after an id, oldest first. */
export async function overheardAfter(store: Store, chatId: string, id: number, count: number): Promise<Logged[]> {
  const rows = await store.all<Logged>(sql`
    SELECT id, at, message FROM chat_log
    WHERE session_id = ${chatId} AND expires = 1 AND turn IS NULL AND id > ${id} ORDER BY id DESC LIMIT ${count}`);
  return rows.reverse();
}

/** Unaddressed messages from before this time are no longer kept. */
export const keptSince = (settings: SettingValues, now: number): number =>
  Math.floor(now - settings.get(keepDays) * dayMs);

export function dropUnaddressed(chatId: string, before: number): Change[] {
  return [
    blankExpiring(chatId, before),
    erasing`DELETE FROM chat_log WHERE session_id = ${chatId} AND expires = 1 AND at < ${before}`,
  ];
}

export function clearLog(chatId: string): Change[] {
  return [erasing`DELETE FROM chat_log WHERE session_id = ${chatId}`, clearDigests(chatId)];
}
