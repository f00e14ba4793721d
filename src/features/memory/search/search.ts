// Searches the archive in two steps. The indexes name the likely places, and then the messages at and around those
// places are read and ranked. So the cost of a search hardly depends on the size of the chat.
import { amongst, built, sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import { type Logged, shelfOf } from '../archive.ts';
import type { Period } from './dates.ts';
import { withPassage } from './documents.ts';
import { aroundPassage, lastPosition } from './passages.ts';
import { timeTerms } from './question.ts';
import {
  type Asked,
  bestFirst,
  type Clues,
  neighbourhood,
  passageFit,
  rank,
  rarity,
  type Scored,
  wordScore,
} from './ranking.ts';
import { type Hit, keyOf, type Lookup, lookupIn, type Match, type Span } from './text-index.ts';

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

export interface Question extends Pick<Asked, 'isQuestion' | 'asksWhen' | 'namesTime'> {
  terms: readonly string[];
  /** The latest period that it names. */
  period?: Period;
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
  /** Only a document's passage has its own. */
  text: string | null;
}

interface Passage extends Match, Pick<Candidate, 'logId' | 'part' | 'text'> {
  id: number;
  terms: string;
  isQuestion: number;
}

/** The terms of a question share this many matches. A term with more than its share gives its newest. */
const mostMatches = 3000;
const mostOfOne = 600;
const mostOfSeveral = 200;
const fewestPlaces = 50;
/** No message arrives later than this many of those that were said after it. */
const mostOvertaken = 3000;

async function spanOf(store: Store, chatId: string, { since, until }: Period): Promise<Span | undefined> {
  const open = { chatId, firstId: 0, first: 1 };
  // The indexes give their newest matches first, so a long period needs only its end found.
  if (until === endOfTime) return { ...open, lastId: endOfTime, last: await lastPosition(store, chatId) };
  const span = await store.get<Span & { count: number }>(sql`
    SELECT MIN(id) AS "firstId", MAX(id) AS "lastId", MIN(position) AS first, MAX(position) AS last, COUNT(*) AS count
    FROM (
      SELECT id, position FROM errand_passages WHERE session_id = ${chatId} AND said_at >= ${since} AND said_at <= ${until}
      ORDER BY said_at DESC, position DESC LIMIT ${mostOvertaken}
    ) AS latest`);
  return span?.last ? { ...span, ...(span.count < mostOvertaken ? { chatId } : open) } : undefined;
}

/** The clues to one chat's messages, by position. */
type Places = Map<number, Clues>;

function placeOf(places: Places, { position, saidAt, sender }: Match): Clues {
  const place = places.get(position) ?? { position, saidAt, sender, held: 0, closeness: 0 };
  places.set(position, place);
  return place;
}

const bitsOf = (keys: readonly string[], held: readonly string[]): number =>
  keys.reduce((bits, key, index) => (held.includes(key) ? bits | (1 << index) : bits), 0);

/** An old message may stand out only by holding several common words. The keys come with the rarest first. */
async function holdingSeveral(lookup: Lookup, keys: readonly string[]): Promise<Hit[]> {
  const [a, b, c] = keys;
  if (!a || !b) return [];
  const pair = await lookup([a, b], mostOfSeveral);
  if (!c) return pair;
  const longer = [...new Set([3, keys.length])].map((count) => keys.slice(0, count));
  const groups = pair.length >= mostOfSeveral / 2 ? longer : [a, b].map((key) => [key, c]);
  return pair.concat(...(await Promise.all(groups.map((group) => lookup(group, mostOfSeveral)))));
}

/** Gives each key's weight, and the places that hold some. */
async function lookUp(store: Store, keys: readonly string[], span: Span, source: Source, period?: Period) {
  const limit = Math.min(Math.floor(mostMatches / keys.length), mostOfOne);
  const total = span.last - span.first + 1;
  const lookup = await lookupIn(store, span);
  const lists = await Promise.all(keys.map((key) => lookup([key], limit)));
  const weights = new Map<string, number>();
  const common: string[] = [];
  for (const [index, key] of keys.entries()) {
    const hits = lists[index] ?? [];
    const isCut = hits.length >= limit / 2;
    const covered = isCut ? span.last - Math.min(...hits.map(({ position }) => position)) + 1 : total;
    weights.set(key, rarity((hits.length * total) / Math.max(covered, 1), total));
    if (isCut) common.push(key);
  }
  common.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
  lists.push(await holdingSeveral(lookup, common));
  const named = period && common.length > 0 && (await spanOf(store, span.chatId, period));
  if (named) {
    const then = await lookupIn(store, named);
    lists.push(await then(common.slice(0, 1), limit), await holdingSeveral(then, common));
  }

  // The older uses of a common key are in no list, so each hit is checked for them.
  const commonBits = common.map((key) => ({ key, bit: bitsOf(keys, [key]) }));
  const places: Places = new Map();
  for (const [index, hits] of lists.entries()) {
    for (const hit of hits) {
      if (hit.saidAt < source.since || hit.saidAt > source.until) continue;
      const place = placeOf(places, hit);
      if (index < keys.length) place.held |= 1 << index;
      for (const { key, bit } of commonBits) if (!(place.held & bit) && hit.terms.includes(key)) place.held |= bit;
    }
  }
  return { weights, places };
}

function positionsAround(places: readonly Match[]): number[] {
  const offsets = Array.from({ length: 2 * neighbourhood + 1 }, (_, index) => index - neighbourhood);
  return [...new Set(places.flatMap(({ position }) => offsets.map((offset) => position + offset)))];
}

function passagesAt(store: Store, source: Source, positions: number[]): Promise<Passage[]> {
  const { chatId, since, until, keptSince, exceptTurn, afterId = 0 } = source;
  // The sums keep the planner on the index of positions.
  return store.all(
    amongst(
      `SELECT p.id, log_id AS "logId", part, p.position, p.said_at AS "saidAt", sender, terms, text,
        CASE WHEN message LIKE ? OR message LIKE ? THEN 1 ELSE 0 END AS "isQuestion"
      FROM errand_passages p CROSS JOIN chat_log l
      WHERE l.id = log_id AND p.session_id = ? AND p.said_at + 0 >= ? AND p.said_at + 0 <= ?
        AND COALESCE(turn, -1) <> ? AND (expires = 0 OR at >= ?) AND l.id + 0 > ? AND p.position IN`,
      ['%?</message>', '%？</message>', chatId, since, until, exceptTurn, keptSince, afterId],
      positions,
    ),
  );
}

async function searchChat(store: Store, source: Source, question: Question, limit: number): Promise<Candidate[]> {
  const { chatId } = source;
  const span = await spanOf(store, chatId, source);
  if (!span?.last) return [];
  const keys = question.terms.map((term) => keyOf(chatId, term));
  const [{ weights, places }, near = []] = await Promise.all([
    lookUp(store, keys, span, source, question.period),
    question.nearest?.(source),
  ]);
  // The nearest of a message's passages comes last.
  for (const each of near.toReversed()) placeOf(places, each).closeness = each.closeness;
  const asked: Asked = {
    ...question,
    weights: keys.map((key) => weights.get(key) ?? 0),
    namesSender: (sender) => keys.some((key) => sender.includes(key)),
  };
  const positions = positionsAround(rank(places.values(), asked).slice(0, Math.max(fewestPlaces, 2 * limit)));

  // What is read replaces the indexes' clues, so a message that may not be shown lends its neighbours nothing.
  for (const position of positions) places.delete(position);
  const closenessOf = new Map(near.map(({ id, closeness }) => [id, closeness]));
  const timeKeys = new Set(question.asksWhen ? timeTerms.map((term) => keyOf(chatId, term)) : []);
  const best = new Map<number, Passage & { fit: number }>();
  for (const passage of await passagesAt(store, source, positions)) {
    const { position, saidAt, sender, id } = passage;
    const terms = passage.terms.split(' ');
    const [words, closeness] = [wordScore(terms, weights), closenessOf.get(id) ?? 0];
    const fit = passageFit(words, closeness);
    if (fit <= (best.get(position)?.fit ?? -1)) continue;
    best.set(position, { ...passage, fit });
    const form = { tellsWhen: terms.some((key) => timeKeys.has(key)), isQuestion: passage.isQuestion === 1 };
    places.set(position, { position, saidAt, sender, held: bitsOf(keys, terms), closeness, wordScore: words, ...form });
  }
  return rank(places.values(), asked).flatMap((scored) => {
    const passage = best.get(scored.position);
    return passage ? { ...scored, chatId, logId: passage.logId, part: passage.part, text: passage.text } : [];
  });
}

/** Gives the best messages first. A long one is cut down to its best passage. */
export async function searchArchive(
  store: Store,
  sources: readonly Source[],
  question: Question,
  limit: number,
): Promise<Found[]> {
  const searches = sources.flatMap((source) => {
    const { chatId } = source;
    // A document is searched even in the turn that brings it, since the model has not seen all of it.
    const shelf = { ...source, chatId: shelfOf(chatId), exceptTurn: 0 };
    const inDocuments = searchChat(store, shelf, { ...question, nearest: undefined }, limit);
    return [
      searchChat(store, source, question, limit),
      inDocuments.then((found) => found.map((each) => ({ ...each, chatId }))),
    ];
  });
  const candidates = await Promise.all(searches);
  const best = candidates.flat().sort(bestFirst).slice(0, limit);
  const ids = best.map(({ logId }) => logId);
  const rows = await store.all<Logged>(amongst('SELECT id, message, origin FROM chat_log WHERE id IN', [], ids));
  return best.flatMap(({ logId, chatId, saidAt, part, text }) => {
    const row = rows.find(({ id }) => id === logId);
    if (!row) return [];
    const message = text === null ? aroundPassage(row.message, part) : withPassage(row.message, part, text);
    return { ...row, chatId, saidAt, message };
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
  const reading = sources.map(({ chatId, since, until, keptSince, exceptTurn, afterId = 0 }) =>
    store.all<Found>(
      built(
        `SELECT l.id, message, origin, p.session_id AS "chatId", p.said_at AS "saidAt"
        FROM errand_passages p CROSS JOIN chat_log l
        WHERE l.id = log_id AND part = 0 AND p.session_id = ? AND p.said_at >= ? AND p.said_at <= ?
          AND COALESCE(turn, -1) <> ? AND (expires = 0 OR at >= ?) AND l.id + 0 > ?
        ORDER BY p.said_at ${order}, p.position ${order} LIMIT ?`,
        [chatId, since, until, exceptTurn, keptSince, afterId, limit],
      ),
    ),
  );
  return (await Promise.all(reading))
    .flat()
    .sort((a, b) => sign * (a.saidAt - b.saidAt))
    .slice(0, limit);
}
