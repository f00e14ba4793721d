// Search works on passages. Most messages are one, and a long message or a document is several.
import { type Framed, splitAtTags } from '../../../session/frame.ts';
import { built, type Param, type Query, sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import { clip, gap } from '../../output/clip.ts';
import { keyOf } from './text-index.ts';
import { termsOf } from './words.ts';

// `part` counts the passages of one message. `terms` holds their keys, and `sender` those of the sender's name.
// `embedded_by` is empty until it has been embedded, and null if it never will be.
export const passagesTable = `CREATE TABLE errand_passages (
  id SERIAL KEY,
  log_id BIGINT NOT NULL REFERENCES chat_log ON DELETE CASCADE,
  part INTEGER NOT NULL,
  session_id TEXT NOT NULL,
  position BIGINT NOT NULL,
  said_at BIGINT NOT NULL,
  sender TEXT NOT NULL,
  terms TEXT NOT NULL,
  embedded_by TEXT
);
CREATE INDEX errand_passages_by_message ON errand_passages (log_id);
CREATE INDEX errand_passages_by_position ON errand_passages (session_id, position);
CREATE INDEX errand_passages_by_time ON errand_passages (session_id, said_at, position, id);
CREATE INDEX errand_passages_by_model ON errand_passages (embedded_by, id);
CREATE TABLE errand_passage_vectors (
  id SERIAL KEY,
  passage_id BIGINT NOT NULL UNIQUE REFERENCES errand_passages ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  model TEXT NOT NULL,
  said_at BIGINT NOT NULL,
  signs TEXT NOT NULL,
  vector TEXT NOT NULL
);
CREATE INDEX errand_passage_vectors_by_chat ON errand_passage_vectors (session_id, model, id)`;

/** Up to 600 characters, ending at a space or a full stop where there is one. */
const anyPiece = /.{1,600}$|.{300,600}[\s。]|.{1,600}/gsu;
export const piecesOf = (text: string): RegExpExecArray[] => [...text.matchAll(anyPiece)];
export const asideBytes = 200;
const rowsPerInsert = 64;

interface Passage {
  text: string;
  /** Which of the message's texts it is from, and where in that it starts. */
  slot: number;
  start: number;
  end: number;
}

/** Quoted text is left out, since it is someone else's. A file's name counts as the start of its text. */
export function passagesOf(message: Framed): Passage[] {
  const parts = splitAtTags(message);
  return parts.flatMap((text, slot) => {
    const tag = parts[slot - 1] ?? '';
    if (slot % 2 === 1 || tag.startsWith('<quote')) return [];
    const name = /^<attachment[^>]* name="([^"]*)"/.exec(tag)?.[1];
    if (!text.trim()) return name ? [{ text: name, slot, start: 0, end: 0 }] : [];
    return piecesOf(text).map(({ 0: piece, index: start }) => ({
      text: name && start === 0 ? `${name}\n${piece}` : piece,
      slot,
      start,
      end: start + piece.length,
    }));
  });
}

/** Cuts a long message down to one of its passages. Every tag stays, so that no words change their speaker. */
export function aroundPassage(message: Framed, part: number): Framed {
  const passages = passagesOf(message);
  const passage = passages[part];
  if (!passage || passages.every(({ start }) => start === 0)) return message;
  const { slot, start, end } = passage;
  const cut = splitAtTags(message).map((text, index) => {
    if (index !== slot) return index % 2 === 1 ? text : clip(text, asideBytes);
    return `${start > 0 ? gap : ''}${text.slice(start, end)}${end < text.length ? gap : ''}`;
  });
  return cut.join('') as Framed;
}

/** Gives the function that turns a text into its keys. */
export function keysFor(chatId: string): (text: string) => string {
  const known = new Map<string, string>();
  return (text) =>
    termsOf(text)
      .map((term) => known.get(term) ?? known.set(term, keyOf(chatId, term)).get(term))
      .join(' ');
}

export interface PassageRow {
  id: number;
  logId: number;
  part: number;
  chatId: string;
  position: number;
  saidAt: number;
  sender: string;
  terms: string;
  /** Only a document's passage has its own, and it is never embedded. */
  text?: string;
}

function valuesOf({ id, logId, part, chatId, position, saidAt, sender, terms, text }: PassageRow): Param[] {
  return [id, logId, part, chatId, position, saidAt, sender, terms, text ?? null, text === undefined ? '' : null];
}

/** FTS5 writes a segment for each statement, so rows go in together. Powers of two keep the prepared statements few. */
export function insertions(rows: readonly PassageRow[]): Query[] {
  const queries: Query[] = [];
  for (let from = 0; from < rows.length; ) {
    const group = rows.slice(from, from + Math.min(rowsPerInsert, 2 ** Math.floor(Math.log2(rows.length - from))));
    const text = `INSERT INTO errand_passages (id, log_id, part, session_id, position, said_at, sender, terms, text, embedded_by)
      VALUES ${group.map(() => '(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)')}`;
    queries.push(built(text, group.flatMap(valuesOf)));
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
