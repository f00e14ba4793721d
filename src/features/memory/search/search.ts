// Searches the archive in two steps. The indexes name the likely places, and then the messages at and around those
// places are read and ranked. So the cost of a search hardly depends on the size of the chat.
import { amongst, built, sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import type { Logged } from '../archive.ts';
import { indexChat, lastPosition } from './indexer.ts';
import { aroundPassage } from './passages.ts';
import { bestFirst, inContext, type Named, neighbourhood, rarity, type Scored, wordScore } from './ranking.ts';
import { keyOf, type Match, matching, type Span } from './text-index.ts';

/** One chat, and the part of it that may be shown. */
export interface Source {
  chatId: string;
  /** Both are times when a message was said, and are included. */
  since: number;
  until: number;
  /** Unaddressed messages that arrived before this have expired. */
  keptSince: number;
  /** The turn that asks, whose own question would otherwise be the best match. */
  exceptTurn: number;
  /** Only messages with a higher id are shown. */
  afterId?: number;
}

export const endOfTime = Number.MAX_SAFE_INTEGER;

export interface Question {
  terms: readonly string[];
  namesTime: Named['time'];
  /** The passages of a chat that are nearest in meaning, each with a closeness from 0 to 1. */
  nearest?(source: Source): Promise<Near[]>;
}

export interface Near extends Match {
  id: number;
  closeness: number;
}

export interface Found extends Logged {
  chatId: string;
  saidAt: number;
}

interface Candidate extends Scored {
  chatId: string;
  logId: number;
  part: number;
}

/** The terms of a question share this many matches. A term with more than its share gives its newest. */
const mostMatches = 3000;
const fewestPlaces = 50;
/** The passage nearest in meaning gains as much as a fairly rare word would give it. */
const meaningWeight = 4;

async function spanOf(store: Store, { chatId, since, until }: Source): Promise<Span | undefined> {
  if (since <= 0 && until === endOfTime)
    return { firstId: 0, lastId: endOfTime, first: 1, last: await lastPosition(store, chatId) };
  const span = await store.get<Span>(sql`
    SELECT MIN(id) AS "firstId", MAX(id) AS "lastId", MIN(position) AS first, MAX(position) AS last FROM passages
    WHERE session_id = ${chatId} AND said_at >= ${since} AND said_at <= ${until}`);
  return span?.last ? span : undefined;
}

/** Gives each key's weight, and a rough score for each place that holds some. */
async function lookUp(store: Store, keys: readonly string[], span: Span) {
  const limit = Math.min(Math.floor(mostMatches / keys.length), mostMatches / 3);
  const total = span.last - span.first + 1;
  const lists = await Promise.all(keys.map((key) => matching(store, [key], span, limit)));
  const weights = new Map<string, number>();
  const places = new Map<number, Match & { keys: Set<string> }>();
  const add = (matches: readonly Match[], held: readonly string[]): void => {
    for (const match of matches) {
      const place = places.get(match.position) ?? { ...match, keys: new Set() };
      for (const key of held) place.keys.add(key);
      places.set(match.position, place);
    }
  };
  const common: string[] = [];
  for (const [index, key] of keys.entries()) {
    const matches = lists[index] ?? [];
    const isCut = matches.length >= limit / 2;
    const covered = isCut ? span.last - Math.min(...matches.map(({ position }) => position)) + 1 : total;
    weights.set(key, rarity((matches.length * total) / Math.max(covered, 1), total));
    add(matches, [key]);
    if (isCut) common.push(key);
  }
  // An old message may stand out only by holding several common words, so the rarest are also looked up together.
  common.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
  for (const count of new Set([2, 3, common.length])) {
    const together = common.slice(0, count);
    if (count > 1 && count <= common.length) add(await matching(store, together, span, limit), together);
  }
  const rough = new Map<number, Scored>();
  for (const { position, saidAt, sender, keys: held } of places.values())
    rough.set(position, { position, saidAt, sender, score: wordScore([...held], weights) });
  return { weights, rough };
}

function passagesAround(store: Store, source: Source, places: readonly Match[]) {
  const { chatId, since, until, keptSince, exceptTurn, afterId = 0 } = source;
  const offsets = Array.from({ length: 2 * neighbourhood + 1 }, (_, index) => index - neighbourhood);
  const positions = new Set(places.flatMap(({ position }) => offsets.map((offset) => position + offset)));
  // The sums keep the planner on the index of positions.
  return store.all<Omit<Candidate, 'score' | 'chatId'> & { id: number; terms: string }>(
    amongst(
      `SELECT p.id, log_id AS "logId", part, p.position, p.said_at AS "saidAt", sender, terms
      FROM passages p CROSS JOIN chat_log l
      WHERE l.id = log_id AND p.session_id = ? AND p.said_at + 0 >= ? AND p.said_at + 0 <= ?
        AND COALESCE(turn, -1) <> ? AND (expires = 0 OR at >= ?) AND l.id + 0 > ? AND p.position IN`,
      [chatId, since, until, exceptTurn, keptSince, afterId],
      [...positions],
    ),
  );
}

async function searchChat(store: Store, source: Source, question: Question, limit: number): Promise<Candidate[]> {
  const { chatId } = source;
  await indexChat(store, chatId);
  const span = await spanOf(store, source);
  if (!span?.last) return [];
  const keys = question.terms.map((term) => keyOf(chatId, term));
  const named: Named = { sender: (sender) => keys.some((key) => sender.includes(key)), time: question.namesTime };
  const [{ weights, rough }, near = []] = await Promise.all([lookUp(store, keys, span), question.nearest?.(source)]);
  const count = Math.max(fewestPlaces, 2 * limit);
  const closeness = new Map(near.map((each) => [each.id, each.closeness]));
  const places = [...inContext(rough, named).slice(0, count), ...near.slice(0, count)];

  const messages = new Map<number, Candidate>();
  for (const { id, terms, ...passage } of await passagesAround(store, source, places)) {
    const score = wordScore(terms.split(' '), weights) + meaningWeight * (closeness.get(id) ?? 0);
    if (score > (messages.get(passage.position)?.score ?? -1))
      messages.set(passage.position, { ...passage, chatId, score });
  }
  return inContext(messages, named);
}

/** Gives the best messages first. A long one is cut down to its best passage. */
export async function searchArchive(
  store: Store,
  sources: readonly Source[],
  question: Question,
  limit: number,
): Promise<Found[]> {
  const candidates = await Promise.all(sources.map((source) => searchChat(store, source, question, limit)));
  const best = candidates.flat().sort(bestFirst).slice(0, limit);
  const ids = best.map(({ logId }) => logId);
  const rows = await store.all<Logged>(amongst('SELECT id, message, origin FROM chat_log WHERE id IN', [], ids));
  return best.flatMap(({ logId, chatId, saidAt, part }) => {
    const row = rows.find(({ id }) => id === logId);
    return row ? { ...row, chatId, saidAt, message: aroundPassage(row.message, part) } : [];
  });
}

/** Gives messages in the order in which they were said, from the oldest on or from the newest back. */
export async function readArchive(
  store: Store,
  sources: readonly Source[],
  from: 'oldest' | 'newest',
  limit: number,
): Promise<Found[]> {
  const [order, sign] = from === 'oldest' ? ['ASC', 1] : ['DESC', -1];
  const reading = sources.map(async ({ chatId, since, until, keptSince, exceptTurn, afterId = 0 }) => {
    await indexChat(store, chatId);
    return store.all<Found>(
      built(
        `SELECT l.id, message, origin, p.session_id AS "chatId", p.said_at AS "saidAt"
        FROM passages p CROSS JOIN chat_log l
        WHERE l.id = log_id AND part = 0 AND p.session_id = ? AND p.said_at >= ? AND p.said_at <= ?
          AND COALESCE(turn, -1) <> ? AND (expires = 0 OR at >= ?) AND l.id + 0 > ?
        ORDER BY p.said_at ${order}, p.position ${order} LIMIT ?`,
        [chatId, since, until, exceptTurn, keptSince, afterId, limit],
      ),
    );
  });
  return (await Promise.all(reading))
    .flat()
    .sort((a, b) => sign * (a.saidAt - b.saidAt))
    .slice(0, limit);
}
