// Indexes archived messages some time after they were written, so that a turn never pays for it. The newest come
// first, so a long backlog, as after an upgrade, hides only the oldest.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Core } from '../../../core.ts';
import type { Framed } from '../../../session/frame.ts';
import { Conflict, guarded, type Query, sql } from '../../../store/database.ts';
import { commitDecision, type Store } from '../../../store/store.ts';
import { KeyedMutex } from '../../../util/async.ts';
import { senderOf } from '../archive.ts';
import { nextPage, noteDocuments } from './documents.ts';
import { insertions, keysFor, type PassageRow, passagesOf } from './passages.ts';

/** Nothing else runs while SQLite writes a batch. */
const batchSize = 128;
/** How many batches a search waits for. */
const batchesPerSearch = 16;
/** And how many pages of documents. */
const pagesPerSearch = 128;
/** A turn makes several commits. With this long between two chats, it waits for one batch and not one for each. */
const restMs = 10;
const mostParts = 1024;

interface Unindexed {
  id: number;
  message: Framed;
  said_at: number;
  position: number | null;
  /** The position of the chat's next message. */
  following: number | null;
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
  // Given an equality, PostgreSQL would walk back through every chat's messages by id.
  const messages = await store.all<Unindexed>(sql`
    SELECT id, message, said_at, position,
      (SELECT position FROM chat_log n WHERE n.session_id = l.session_id AND n.id > l.id ORDER BY n.id LIMIT 1) AS following
    FROM chat_log l WHERE session_id BETWEEN ${chatId} AND ${chatId} AND indexed = 0
    ORDER BY session_id DESC, id DESC LIMIT ${batchSize}`);
  const [newest] = messages;
  let next = newest && !newest.position && !newest.following ? (await topPosition(store, chatId, newest.id)) + 1 : 0;
  const keysOf = keysFor(chatId);

  const rows: PassageRow[] = [];
  const marks = messages.map(({ id, message, said_at, position: kept, following }) => {
    const position = kept ?? (following ?? next) - 1;
    next = position;
    const { name = '', id: speaker = null } = senderOf(message);
    const sender = keysOf(name);
    // Passages' ids are in the order of their messages, whenever they are indexed. FTS5 finds the newest by them.
    const common = { logId: id, chatId, position, saidAt: said_at, sender };
    for (const [part, { text }] of passagesOf(message).slice(0, mostParts).entries())
      rows.push({ id: id * mostParts + part, part, terms: `${sender} ${keysOf(text)}`, ...common });
    // The guard keeps out a message that was erased, edited or indexed since it was read. 0.1.0 stored no speaker.
    return guarded`
      UPDATE chat_log SET indexed = 1, position = ${position}, speaker = ${speaker}
      WHERE id = ${id} AND indexed + 0 = 0 AND message = ${message}`;
  });
  return {
    changes: [
      ...marks,
      ...messages.flatMap(({ id, message }) => noteDocuments(chatId, id, message)),
      ...insertions(rows.sort((a, b) => a.id - b.id)),
    ],
    isLast: messages.length < batchSize,
  };
}

const turns = new WeakMap<Store, KeyedMutex>();

type Progress = 'done' | 'more' | 'contested';
type Step = () => Promise<{ changes: Query[]; isLast: boolean }>;

/** A search and the background take turns, or they would conflict. */
async function repeat(store: Store, chatId: string, most: number, step: Step, signal?: AbortSignal): Promise<Progress> {
  const mutex = turns.get(store) ?? new KeyedMutex();
  turns.set(store, mutex);
  try {
    for (let count = 0; count < most && !signal?.aborted; count++)
      if ((await mutex.run(chatId, () => commitDecision(store, step))).isLast) return 'done';
    return 'more';
  } catch (error) {
    if (error instanceof Conflict) return 'contested';
    throw error;
  }
}

type Services = Pick<Core, 'store' | 'mask' | 'authority'>;

/**
 * Indexes as much as a search can wait for. It is `contested` when another process is working through the same backlog.
 */
export async function indexNewest(core: Services, chatId: string, signal?: AbortSignal): Promise<Progress> {
  const { store } = core;
  const progress = await repeat(store, chatId, batchesPerSearch, () => nextBatch(store, chatId), signal);
  const page: Step = () => nextPage(core, chatId).then((changes) => ({ changes, isLast: changes.length === 0 }));
  return progress === 'done' ? repeat(store, chatId, pagesPerSearch, page, signal) : progress;
}

/** The chats take turns, so that a long one holds up no other. */
export async function indexAll(core: Services, signal?: AbortSignal): Promise<void> {
  const chats = await core.store.all<{ id: string }>(sql`
    SELECT DISTINCT session_id AS id FROM chat_log WHERE indexed = 0
    UNION SELECT session_id FROM errand_documents WHERE next_byte IS NOT NULL`);
  const waiting = new Set(chats.map(({ id }) => id));
  for (const id of waiting) {
    if (signal?.aborted) return;
    waiting.delete(id);
    if ((await indexNewest(core, id, signal)) === 'more') waiting.add(id);
    if (waiting.size > 0) await sleep(restMs);
  }
}
