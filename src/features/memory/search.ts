// Finds the messages of a chat's log that hold every word of a query.
import { containing, type Param, type Query } from '../../store/database.ts';
import type { Store } from '../../store/store.ts';
import { digestLog, type Stretch } from './digests.ts';
import type { Logged } from './log.ts';

export interface Search {
  chatId: string;
  /** None of them holds a space. */
  words: readonly string[];
  /** With it the search goes forward from that time, and without it back from now. */
  since?: number;
  keptSince: number;
  /** The turn that asks, whose own question would otherwise be the first match. */
  exceptTurn: number;
  limit: number;
}

/** One text for each number of words and direction, so that each is prepared once. */
const texts = new Map<string, readonly string[]>();

function query(text: string, params: Param[]): Query {
  const strings = texts.get(text) ?? text.split('?');
  texts.set(text, strings);
  return { strings, params };
}

export async function searchLog(store: Store, search: Search): Promise<Logged[]> {
  const { chatId, words, since, keptSince, exceptTurn, limit } = search;
  const patterns = words.map(containing);
  const holdsAll = words.map(() => "words LIKE ? ESCAPE '!'").join(' AND ') || '1 = 1';

  const covered = await digestLog(store, chatId);
  const likely = await store.all<Stretch>(
    query(
      `SELECT after_id, last_id FROM chat_digests WHERE session_id = ? AND last_id <= ? AND newest_at >= ?
      AND (words IS NULL OR ${holdsAll}) ORDER BY after_id`,
      [chatId, covered, since ?? 0, ...patterns],
    ),
  );
  const stretches = [...likely, { after_id: covered, last_id: Number.MAX_SAFE_INTEGER }];

  const found: Logged[] = [];
  for (const { after_id, last_id } of since === undefined ? stretches.reverse() : stretches) {
    if (found.length === limit) break;
    const within = query(
      `SELECT id, at, message, origin FROM chat_log WHERE session_id = ? AND id > ? AND id <= ? AND at >= ?
      AND ${holdsAll} AND COALESCE(turn, -1) <> ? AND (expires = 0 OR at >= ?)
      ORDER BY id ${since === undefined ? 'DESC' : 'ASC'} LIMIT ?`,
      [chatId, after_id, last_id, since ?? 0, ...patterns, exceptTurn, keptSince, limit - found.length],
    );
    found.push(...(await store.all<Logged>(within)));
  }
  return found;
}
