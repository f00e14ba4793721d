// Indexes archived messages some time after they were written, so that a turn never pays for it.
import type { Framed } from '../../../session/frame.ts';
import { built, guarded, type Param, type Query, sql } from '../../../store/database.ts';
import { commitDecision, type Store } from '../../../store/store.ts';
import { inGroupsOf } from '../../../util/lists.ts';
import { senderOf } from '../archive.ts';
import { passagesOf } from './passages.ts';
import { keyOf } from './text-index.ts';
import { termsOf } from './words.ts';

const batchSize = 512;
const rowsPerInsert = 64;

interface Unindexed {
  id: number;
  message: Framed;
  said_at: number;
  position: number | null;
}

/** FTS5 writes a segment for each statement, so rows go in together. Two sizes keep the prepared statements few. */
function insertions(rows: readonly Param[][]): Query[] {
  return inGroupsOf(rowsPerInsert, rows)
    .flatMap((group) => (group.length === rowsPerInsert ? [group] : inGroupsOf(1, group)))
    .map((group) =>
      built(
        `INSERT INTO passages (log_id, part, session_id, position, said_at, sender, terms)
        VALUES ${group.map(() => '(?, ?, ?, ?, ?, ?, ?)')}`,
        group.flat(),
      ),
    );
}

export async function lastPosition(store: Store, chatId: string): Promise<number> {
  const row = await store.get<{ position: number }>(
    sql`SELECT position FROM passages WHERE session_id = ${chatId} ORDER BY position DESC LIMIT 1`,
  );
  return row?.position ?? 0;
}

async function nextBatch(store: Store, chatId: string): Promise<{ changes: Query[]; isLast: boolean }> {
  const messages = await store.all<Unindexed>(sql`
    SELECT id, message, said_at, position FROM chat_log
    WHERE session_id = ${chatId} AND indexed = 0 ORDER BY id LIMIT ${batchSize}`);
  let last = messages.length > 0 ? await lastPosition(store, chatId) : 0;
  const known = new Map<string, string>();
  const keysOf = (text: string): string =>
    termsOf(text)
      .map((term) => known.get(term) ?? known.set(term, keyOf(chatId, term)).get(term))
      .join(' ');

  const rows: Param[][] = [];
  const marks = messages.map(({ id, message, said_at, position: kept }) => {
    const position = kept ?? ++last;
    const { name = '', id: speaker = null } = senderOf(message);
    const sender = keysOf(name);
    for (const [part, { text }] of passagesOf(message).entries())
      rows.push([id, part, chatId, position, said_at, sender, `${sender} ${keysOf(text)}`]);
    // The guard keeps out a message that was erased, edited or indexed since it was read. 0.1.0 stored no speaker.
    return guarded`
      UPDATE chat_log SET indexed = 1, position = ${position}, speaker = ${speaker}
      WHERE id = ${id} AND indexed + 0 = 0 AND message = ${message}`;
  });
  return { changes: [...marks, ...insertions(rows)], isLast: messages.length < batchSize };
}

export async function indexChat(store: Store, chatId: string): Promise<void> {
  for (let isLast = false; !isLast; ) ({ isLast } = await commitDecision(store, () => nextBatch(store, chatId)));
}

export async function indexAll(store: Store): Promise<void> {
  const chats = await store.all<{ id: string }>(sql`SELECT DISTINCT session_id AS id FROM chat_log WHERE indexed = 0`);
  for (const { id } of chats) await indexChat(store, id);
}
