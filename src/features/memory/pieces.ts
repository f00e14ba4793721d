// A long text that the platform split is kept as one message, but its pieces are edited one by one. Each piece's
// length and digest are stored, so that it can be found in the whole without a second copy of its words.

import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import type { Framed } from '../../session/frame.ts';
import { type Frame, isFrame, partsIn } from '../../session/parts.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { stableId } from '../../util/ids.ts';
import { sum } from '../../util/lists.ts';
import { dayMs } from '../../util/time.ts';

// `message_id` is that of the first piece, by which the whole is known.
export const piecesTable = `CREATE TABLE errand_message_pieces (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  id TEXT NOT NULL,
  message_id TEXT NOT NULL,
  position INTEGER NOT NULL,
  length INTEGER NOT NULL,
  digest TEXT NOT NULL,
  at BIGINT NOT NULL,
  PRIMARY KEY (session_id, id)
)`;

export interface Piece {
  id: string;
  message_id: string;
  length: number;
  digest: string;
}

/** A message may wait this long in an inbox, as in a muted chat, before it reaches the archive. */
const longestWaitMs = 7 * dayMs;

const digestOf = (text: string): string => stableId('piece', text);

export function notePieces({ mask }: Core, { message, chat, now }: Incoming): Change[] {
  const { id: messageId, pieces = [] } = message;
  if (!messageId) return [];
  return pieces.map(({ id, text }, position) => {
    const words = mask(text);
    return sql`
      INSERT INTO errand_message_pieces (session_id, id, message_id, position, length, digest, at)
      VALUES (${chat.id}, ${id}, ${messageId}, ${position}, ${words.length}, ${digestOf(words)}, ${now})
      ON CONFLICT (session_id, id) DO NOTHING`;
  });
}

/** All pieces of the text of which this message is one, in order. A message that was not split has none. */
export function piecesWith(store: Store, chatId: string, id: string): Promise<Piece[]> {
  return store.all<Piece>(sql`
    SELECT id, message_id, length, digest FROM errand_message_pieces WHERE session_id = ${chatId}
    AND message_id = (SELECT message_id FROM errand_message_pieces WHERE session_id = ${chatId} AND id = ${id})
    ORDER BY position`);
}

/** A message's own words, without the line breaks that set them off from its quote and its files. */
function textIn(message: Framed): string {
  const parts: Frame['parts'] = partsIn(message).find(isFrame)?.parts ?? [];
  const index = parts.findIndex((part) => typeof part === 'string' && part.trim());
  const text = parts[index];
  return typeof text === 'string' ? text.slice(index > 0 ? 1 : 0, index < parts.length - 1 ? -1 : undefined) : '';
}

const lengthOf = (pieces: readonly Piece[]): number => sum(pieces.map(({ length }) => length));

/** Gives the whole text with one piece replaced, and the change that records the new piece. */
export function replacePiece(
  chatId: string,
  pieces: readonly Piece[],
  before: Framed,
  edit: { id: string; text: Framed },
): { text: string; change: Change } {
  const [whole, fresh] = [textIn(before), textIn(edit.text)];
  const index = pieces.findIndex(({ id }) => id === edit.id);
  const { length = 0, digest } = pieces[index] ?? {};
  // The archive leaves out the middle of a very long text, so a piece may only be found by counting from the end.
  const start = [lengthOf(pieces.slice(0, index)), whole.length - lengthOf(pieces.slice(index))].find(
    (at) => digestOf(whole.slice(at, at + length)) === digest,
  );
  const words = start !== undefined && whole[start + length - 1] === '\n' ? `${fresh}\n` : fresh;
  return {
    // A piece that the archive left out has no place any more, so its new words are added at the end.
    text: start === undefined ? `${whole}\n${words}` : whole.slice(0, start) + words + whole.slice(start + length),
    change: sql`
      UPDATE errand_message_pieces SET length = ${words.length}, digest = ${digestOf(words)}
      WHERE session_id = ${chatId} AND id = ${edit.id}`,
  };
}

export function dropStrayPieces(now: number): Change {
  return sql`
    DELETE FROM errand_message_pieces WHERE at < ${now - longestWaitMs} AND NOT EXISTS (
      SELECT 1 FROM chat_log l
      WHERE l.session_id = errand_message_pieces.session_id AND l.message_id = errand_message_pieces.message_id
    )`;
}
