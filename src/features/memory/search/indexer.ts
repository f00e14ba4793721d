// Indexes archived messages some time after they were written, so that a turn never pays for it. The newest come
// first, so a long backlog, as after an upgrade, hides only the oldest.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Framed } from '../../../session/frame.ts';
import { built, Conflict, guarded, type Param, type Query, sql } from '../../../store/database.ts';
import { commitDecision, type Store } from '../../../store/store.ts';
import { KeyedMutex } from '../../../util/async.ts';
import { senderOf } from '../archive.ts';
import { passagesOf } from './passages.ts';
import { keyOf } from './text-index.ts';
import { termsOf } from './words.ts';

/** Nothing else runs while SQLite writes a batch. */
const batchSize = 128;
/** How many batches a search waits for. */
const batchesPerSearch = 16;
/** A turn makes several commits. With this long between two chats, it waits for one batch and not one for each. */
const restMs = 10;
const mostParts = 1024;
const rowsPerInsert = 64;

interface Unindexed {
  id: number;
  message: Framed;
  said_at: number;
  position: number | null;
  /** The position of the chat's next message. */
  following: number | null;
}

/** FTS5 writes a segment for each statement, so rows go in together. Powers of two keep the prepared statements few. */
function insertions(rows: readonly Param[][]): Query[] {
  const queries: Query[] = [];
  for (let from = 0; from < rows.length; ) {
    const group = rows.slice(from, from + Math.min(rowsPerInsert, 2 ** Math.floor(Math.log2(rows.length - from))));
    const text = `INSERT INTO errand_passages (id, log_id, part, session_id, position, said_at, sender, terms)
      VALUES ${group.map(() => '(?, ?, ?, ?, ?, ?, ?, ?)')}`;
    queries.push(built(text, group.flat()));
    from += group.length;
  }
  return queries;
}

export async function lastPosition(store: Store, chatId: string): Promise<number> {
  const row = await store.get<{ position: number }>(
    sql`SELECT position FROM errand_passages WHERE session_id = ${chatId} ORDER BY position DESC LIMIT 1`,
  );
  return row?.position ?? 0;
}

/** The position for a chat's newest message, which leaves room for those before it that have none yet. */
async function topPosition(store: Store, chatId: string, id: number): Promise<number> {
  const placed = await store.get<{ id: number; position: number }>(sql`
    SELECT id, position FROM chat_log WHERE session_id = ${chatId} AND position IS NOT NULL ORDER BY id DESC LIMIT 1`);
  const waiting = await store.get<{ count: number }>(sql`
    SELECT COUNT(*) AS count FROM chat_log
    WHERE session_id = ${chatId} AND indexed = 0 AND id > ${placed?.id ?? 0} AND id <= ${id}`);
  return (placed?.position ?? 0) + (waiting?.count ?? 0);
}

async function nextBatch(store: Store, chatId: string): Promise<{ changes: Query[]; isLast: boolean }> {
  const messages = await store.all<Unindexed>(sql`
    SELECT id, message, said_at, position,
      (SELECT position FROM chat_log n WHERE n.session_id = l.session_id AND n.id > l.id ORDER BY n.id LIMIT 1) AS following
    FROM chat_log l WHERE session_id = ${chatId} AND indexed = 0 ORDER BY id DESC LIMIT ${batchSize}`);
  const [newest] = messages;
  let next = newest && !newest.position && !newest.following ? (await topPosition(store, chatId, newest.id)) + 1 : 0;
  const known = new Map<string, string>();
  const keysOf = (text: string): string =>
    termsOf(text)
      .map((term) => known.get(term) ?? known.set(term, keyOf(chatId, term)).get(term))
      .join(' ');

  const rows: Param[][] = [];
  const marks = messages.map(({ id, message, said_at, position: kept, following }) => {
    const position = kept ?? (following ?? next) - 1;
    next = position;
    const { name = '', id: speaker = null } = senderOf(message);
    const sender = keysOf(name);
    // Passages' ids are in the order of their messages, whenever they are indexed. FTS5 finds the newest by them.
    for (const [part, { text }] of passagesOf(message).slice(0, mostParts).entries())
      rows.push([id * mostParts + part, id, part, chatId, position, said_at, sender, `${sender} ${keysOf(text)}`]);
    // The guard keeps out a message that was erased, edited or indexed since it was read. 0.1.0 stored no speaker.
    return guarded`
      UPDATE chat_log SET indexed = 1, position = ${position}, speaker = ${speaker}
      WHERE id = ${id} AND indexed + 0 = 0 AND message = ${message}`;
  });
  return {
    changes: [...marks, ...insertions(rows.sort(([a], [b]) => Number(a) - Number(b)))],
    isLast: messages.length < batchSize,
  };
}

const turns = new WeakMap<Store, KeyedMutex>();

/** Tells whether the chat is now wholly indexed. A search and the background take turns, or they would conflict. */
function indexBatch(store: Store, chatId: string): Promise<boolean> {
  const mutex = turns.get(store) ?? new KeyedMutex();
  turns.set(store, mutex);
  return mutex.run(chatId, async () => (await commitDecision(store, () => nextBatch(store, chatId))).isLast);
}

/**
 * Indexes as much as a search can wait for. It is `contested` when another process is working through the same backlog.
 */
export async function indexNewest(
  store: Store,
  chatId: string,
  signal?: AbortSignal,
): Promise<'done' | 'more' | 'contested'> {
  try {
    for (let batch = 0; batch < batchesPerSearch && !signal?.aborted; batch++)
      if (await indexBatch(store, chatId)) return 'done';
    return 'more';
  } catch (error) {
    if (error instanceof Conflict) return 'contested';
    throw error;
  }
}

/** The chats take turns, so that a long one holds up no other. */
export async function indexAll(store: Store, signal?: AbortSignal): Promise<void> {
  const chats = await store.all<{ id: string }>(sql`SELECT DISTINCT session_id AS id FROM chat_log WHERE indexed = 0`);
  const waiting = new Set(chats.map(({ id }) => id));
  for (const id of waiting) {
    if (signal?.aborted) return;
    waiting.delete(id);
    if ((await indexNewest(store, id, signal)) === 'more') waiting.add(id);
    if (waiting.size > 0) await sleep(restMs);
  }
}
