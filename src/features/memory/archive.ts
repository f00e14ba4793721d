// The archive: what people and the bot said in each chat, kept framed as the model reads it. A message's passages
// and vectors refer to its row, so whatever deletes the row takes it out of every index.

import type { Framed } from '../../session/frame.ts';
import { mergeOrigins, type Origin, storedOrigin, unknownOrigin } from '../../session/origin.ts';
import { amongst, erasing, type Query, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { clipFramed } from '../output/clip.ts';

// `at` is when the message arrived, and `turn` is null for an overheard one.
export const firstArchiveTables = `CREATE TABLE chat_log (
  id SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  at BIGINT NOT NULL,
  turn INTEGER,
  expires INTEGER NOT NULL,
  words TEXT NOT NULL,
  message TEXT NOT NULL
);
CREATE INDEX chat_log_by_chat ON chat_log (session_id, id);
CREATE INDEX chat_log_expiring ON chat_log (session_id, id, at) WHERE expires = 1;
CREATE TABLE chat_digests (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  after_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  newest_at BIGINT NOT NULL,
  words TEXT,
  PRIMARY KEY (session_id, after_id)
);
CREATE INDEX chat_digests_blank ON chat_digests (session_id) WHERE words IS NULL`;

// `speaker` is null for the bot. Indexing gives a message its `position`, which counts the messages of its chat.
export const archiveColumns = `DROP TABLE chat_digests;
ALTER TABLE chat_log DROP COLUMN words;
ALTER TABLE chat_log ADD COLUMN speaker TEXT;
ALTER TABLE chat_log ADD COLUMN message_id TEXT;
ALTER TABLE chat_log ADD COLUMN said_at BIGINT;
ALTER TABLE chat_log ADD COLUMN position BIGINT;
ALTER TABLE chat_log ADD COLUMN indexed INTEGER NOT NULL DEFAULT 0;
UPDATE chat_log SET said_at = at;
CREATE INDEX errand_chat_log_by_message ON chat_log (session_id, message_id) WHERE message_id IS NOT NULL;
CREATE INDEX errand_chat_log_unindexed ON chat_log (session_id, id) WHERE indexed = 0`;

const longestMessageBytes = 64_000;

/** The passages of a chat's long documents are indexed as a chat of their own, so that they crowd out no message. */
export const shelfOf = (chatId: string): string => `${chatId} documents`;

export interface Logged {
  id: number;
  message: Framed;
  origin: string | null;
}

export const loggedOrigin = (rows: readonly Logged[]): Origin =>
  mergeOrigins(rows.map(({ origin }) => storedOrigin(origin)));

/** The name and id in a message's opening tag. The bot's own messages have neither. */
export function senderOf(message: Framed): { name?: string; id?: string } {
  const [, name, id] = /^<message from="([^"]*)"(?: id="([^"]*)")?/.exec(message) ?? [];
  return { name, id };
}

/** PostgreSQL's text cannot hold a NUL. */
const storable = (framed: Framed): Framed =>
  clipFramed(framed, longestMessageBytes).replaceAll('\0', '\ufffd') as Framed;

export interface LogEntry {
  /** When it arrived. */
  at: number;
  /** When the platform says that it was sent. */
  saidAt?: number;
  /** The platform's id for it. */
  messageId?: string;
  turn?: number;
  /** It was not meant for the bot, even if it happened to open a turn. */
  expires?: boolean;
  origin?: Origin;
}

export function logMessage(chatId: string, framed: Framed, entry: LogEntry): Change {
  const { at, saidAt = at, messageId = null, turn = null, expires = false, origin = unknownOrigin } = entry;
  return sql`
    INSERT INTO chat_log (session_id, at, said_at, speaker, message_id, turn, expires, message, origin)
    VALUES (
      ${chatId}, ${at}, ${Math.floor(saidAt)}, ${senderOf(framed).id ?? null}, ${messageId}, ${turn}, ${Number(expires)},
      ${storable(framed)}, ${JSON.stringify(origin)}
    )`;
}

/** Finds a message by the platform's id for it. */
export function archivedMessage(
  store: Store,
  chatId: string,
  messageId: string,
): Promise<(Logged & { speaker: string | null; turn: number | null }) | undefined> {
  return store.get(sql`
    SELECT id, message, origin, speaker, turn FROM chat_log WHERE session_id = ${chatId} AND message_id = ${messageId}`);
}

const mostRechecked = 200;

/** The platform's ids for the newest messages, oldest first. */
export async function newestMessageIds(store: Store, chatId: string): Promise<string[]> {
  const rows = await store.all<{ message_id: string | null }>(
    sql`SELECT message_id FROM chat_log WHERE session_id = ${chatId} ORDER BY id DESC LIMIT ${mostRechecked}`,
  );
  return rows.reverse().flatMap((row) => row.message_id ?? []);
}

/** The message keeps its time and its place among the others. */
export function replaceMessage(chatId: string, messageId: string, framed: Framed, origin: Origin): Change[] {
  return [
    erasing`
      UPDATE chat_log SET message = ${storable(framed)}, origin = ${JSON.stringify(origin)}, indexed = 0
      WHERE session_id = ${chatId} AND message_id = ${messageId}`,
    erasing`
      DELETE FROM errand_passages
      WHERE text IS NULL AND log_id IN (SELECT id FROM chat_log WHERE session_id = ${chatId} AND message_id = ${messageId})`,
  ];
}

export function eraseMessage(chatId: string, messageId: string): Change {
  return erasing`DELETE FROM chat_log WHERE session_id = ${chatId} AND message_id = ${messageId}`;
}

/** SQLite does nothing else while it takes this many messages out of its indexes. */
const erasedAtOnce = 250;

/** A passage of a document has many more words than most messages. */
const passagesAtOnce = 50;

/**
 * Erases the rows that `selection` gives, in commits of their own, until it gives fewer than `most`. It is only for an
 * erasure that is decided again after a crash.
 */
async function eraseAllButFew(store: Store, selection: Query, table = 'chat_log', most = erasedAtOnce): Promise<void> {
  for (;;) {
    const ids = (await store.all<{ id: number }>(selection)).map(({ id }) => id);
    if (ids.length < most) return;
    await store.commit([{ ...amongst(`DELETE FROM ${table} WHERE id IN`, [], ids), erases: true }]);
  }
}

/** Call it before a message is erased, so that its documents do not leave the index in one long commit. */
export function thinOutDocuments(store: Store, logId: number): Promise<void> {
  const some = sql`SELECT id FROM errand_passages WHERE log_id = ${logId} AND text IS NOT NULL LIMIT ${passagesAtOnce}`;
  return eraseAllButFew(store, some, 'errand_passages', passagesAtOnce);
}

/** The messages of a chat that have long documents. */
export async function withDocuments(store: Store, chatId: string): Promise<number[]> {
  const rows = await store.all<{ id: number }>(
    sql`SELECT log_id AS id FROM errand_documents WHERE session_id = ${chatId}`,
  );
  return rows.map(({ id }) => id);
}

export async function dropUnaddressed(store: Store, chatId: string, before: number): Promise<Change[]> {
  await eraseAllButFew(
    store,
    sql`SELECT id FROM chat_log WHERE session_id = ${chatId} AND expires = 1 AND at < ${before} ORDER BY id LIMIT ${erasedAtOnce}`,
  );
  return [erasing`DELETE FROM chat_log WHERE session_id = ${chatId} AND expires = 1 AND at < ${before}`];
}

export async function clearLog(store: Store, chatId: string): Promise<Change[]> {
  for (const id of await withDocuments(store, chatId)) await thinOutDocuments(store, id);
  await eraseAllButFew(
    store,
    sql`SELECT id FROM chat_log WHERE session_id = ${chatId} ORDER BY id LIMIT ${erasedAtOnce}`,
  );
  return [erasing`DELETE FROM chat_log WHERE session_id = ${chatId}`];
}
