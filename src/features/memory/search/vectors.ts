// Stores the passages' vectors and finds the nearest, in the same way on both databases. The signs of a vector's
// components are a rough copy of it. Those of recently searched chats stay in memory and are compared first.
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { amongst, sql } from '../../../store/database.ts';
import type { Change, Store } from '../../../store/store.ts';
import type { Near, Source } from './search.ts';
import type { Match } from './text-index.ts';

const signWords = 12;
const pageLength = 4000;
const mostKept = 1_000_000;
const mostCompared = 400;

/** A byte for each component, which loses next to nothing. */
function bytesOf(vector: readonly number[]): Int8Array {
  const largest = Math.max(...vector.map(Math.abs)) || 1;
  return Int8Array.from(vector, (value) => Math.round((value / largest) * 127));
}

/** A vector with more components than there are bits has several of them added up for each bit. */
function signsOf(vector: readonly number[]): Int32Array {
  const bits = signWords * 32;
  const sums = new Float64Array(bits);
  for (const [index, value] of vector.entries()) sums[index % bits] = (sums[index % bits] ?? 0) + value;
  const signs = new Int32Array(signWords);
  for (const [bit, total] of sums.entries()) if (total > 0) signs[bit >> 5] = (signs[bit >> 5] ?? 0) | (1 << bit);
  return signs;
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function cosine(a: ArrayLike<number>, b: ArrayLike<number>): number {
  if (a.length !== b.length) return 0;
  let [product, squaresOfA, squaresOfB] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const x = a[index] ?? 0;
    const y = b[index] ?? 0;
    product += x * y;
    squaresOfA += x * x;
    squaresOfB += y * y;
  }
  return product / Math.sqrt(squaresOfA * squaresOfB) || 0;
}

const encoded = ({ buffer }: Int8Array | Int32Array): string => Buffer.from(buffer).toString('base64url');
const decoded = (stored: string): Int8Array => new Int8Array(Buffer.from(stored, 'base64url'));

/** Writes nothing if the passage has been erased or edited meanwhile. Without a vector, it is only marked as done. */
export function saveVector(
  { id, terms }: { id: number; terms: string },
  model: string,
  vector?: readonly number[],
): Change[] {
  const changes = [
    sql`UPDATE errand_passages SET embedded_by = ${model} WHERE id = ${id} AND terms = ${terms}`,
    sql`DELETE FROM errand_passage_vectors WHERE passage_id = (SELECT id FROM errand_passages WHERE id = ${id} AND terms = ${terms})`,
  ];
  if (!vector) return changes;
  return [
    ...changes,
    sql`
      INSERT INTO errand_passage_vectors (passage_id, session_id, model, said_at, signs, vector)
      SELECT id, session_id, embedded_by, said_at, ${encoded(signsOf(vector))}, ${encoded(bytesOf(vector))}
      FROM errand_passages WHERE id = ${id} AND terms = ${terms}`,
  ];
}

interface Page {
  ids: number[];
  times: number[];
  signs: Int32Array;
}

function nearestBySigns(pages: readonly Page[], wanted: Int32Array, { since, until }: Source): number[] {
  const byDistance = Array.from({ length: signWords * 32 + 1 }, (): number[] => []);
  // Once enough are nearer than some distance, the rest at that distance need not be kept.
  let [furthest, kept] = [signWords * 32, 0];
  for (const { ids, times, signs } of pages) {
    for (let row = 0; row < ids.length; row++) {
      const time = times[row] ?? 0;
      if (time < since || time > until) continue;
      let distance = 0;
      for (let word = 0; word < signWords; word++)
        distance += countBits((signs[row * signWords + word] ?? 0) ^ (wanted[word] ?? 0));
      if (distance > furthest) continue;
      byDistance[distance]?.push(ids[row] ?? 0);
      kept++;
      while (kept - (byDistance[furthest]?.length ?? 0) >= mostCompared) kept -= byDistance[furthest--]?.length ?? 0;
    }
  }
  const nearest: number[] = [];
  for (const ids of byDistance)
    if (nearest.length < mostCompared) nearest.push(...ids.slice(nearest.length - mostCompared));
  return nearest;
}

export class VectorIndex {
  readonly #store: Store;
  readonly #pages = new LRUCache<string, Page[]>({
    maxSize: mostKept,
    sizeCalculation: (pages) => pages.reduce((total, { ids }) => total + ids.length, 100),
  });

  constructor(store: Store) {
    this.#store = store;
  }

  /** Gives the nearest first. Models differ in what counts as near, so closeness is relative to the others compared. */
  async nearest(source: Source, model: string, vector: readonly number[], isRetry = false): Promise<Near[]> {
    const ids = nearestBySigns(await this.#load(source.chatId, model), signsOf(vector), source);
    const rows = await this.#store.all<Match & { id: number; vector: string }>(
      amongst(
        `SELECT p.id, position, p.said_at AS "saidAt", sender, vector FROM errand_passage_vectors v CROSS JOIN errand_passages p
        WHERE p.id = passage_id AND v.id IN`,
        [],
        ids,
      ),
    );
    // The signs of erased passages would crowd out the others.
    if (rows.length < ids.length * 0.8 && !isRetry) {
      this.#pages.delete(`${source.chatId} ${model}`);
      return this.nearest(source, model, vector, true);
    }
    const compared = rows
      .map(({ vector: stored, ...row }) => ({
        ...row,
        closeness: cosine(vector, decoded(stored)),
      }))
      .sort((a, b) => b.closeness - a.closeness);
    const best = compared[0]?.closeness ?? 0;
    const usual = Math.max(compared[compared.length >> 1]?.closeness ?? 0, 0) * Number(compared.length > 2);
    return compared
      .filter(({ closeness }) => closeness > usual)
      .map((row) => ({ ...row, closeness: (row.closeness - usual) / (best - usual) }));
  }

  /** Reads a chat ahead of its first search, if there is room. */
  async preload(chatId: string, model: string): Promise<void> {
    if (this.#pages.calculatedSize <= mostKept * 0.9) await this.#load(chatId, model);
  }

  /** Gives any one of a chat's vectors. */
  async sample(chatId: string, model: string): Promise<number[] | undefined> {
    const row = await this.#store.get<{ vector: string }>(
      sql`SELECT vector FROM errand_passage_vectors WHERE session_id = ${chatId} AND model = ${model} LIMIT 1`,
    );
    return row && Array.from(decoded(row.vector), (byte) => byte / 127);
  }

  /** Reads only the vectors that were added since the last time. */
  async #load(chatId: string, model: string): Promise<Page[]> {
    const key = `${chatId} ${model}`;
    const pages = [...(this.#pages.get(key) ?? [])];
    for (let isFull = true; isFull; ) {
      const rows = await this.#store.all<{ id: number; said_at: number; signs: string }>(sql`
        SELECT id, said_at, signs FROM errand_passage_vectors
        WHERE session_id = ${chatId} AND model = ${model} AND id > ${pages.at(-1)?.ids.at(-1) ?? 0}
        ORDER BY id LIMIT ${pageLength}`);
      isFull = rows.length === pageLength;
      if (rows.length === 0) break;
      // Each takes a whole number of base64 groups, so they can be decoded as one.
      const bytes = new Uint8Array(Buffer.from(rows.map(({ signs }) => signs).join(''), 'base64url'));
      pages.push({
        ids: rows.map(({ id }) => id),
        times: rows.map((row) => row.said_at),
        signs: new Int32Array(bytes.buffer),
      });
      if (isFull) await setImmediate();
    }
    this.#pages.set(key, pages);
    return pages;
  }
}
