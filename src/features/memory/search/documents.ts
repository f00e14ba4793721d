// The archive holds only the two ends of a long document. Its whole text is read from its file in the background, a page
// at a time, into passages that go with its message. They are found by words alone, since embedding them would be costly.
import type { Core } from '../../../core.ts';
import { type Framed, plain, splitAtTags } from '../../../session/frame.ts';
import { guarded, type Query, sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import { errorCode } from '../../../util/errors.ts';
import { sum } from '../../../util/lists.ts';
import { clip, gap } from '../../output/clip.ts';
import { openToAll } from '../../output/outputs.ts';
import { readPage } from '../../output/read-output.ts';
import { spillNamedIn } from '../../output/spills.ts';
import { senderOf, shelfOf } from '../archive.ts';
import { asideBytes, insertions, keysFor, lastPosition, piecesOf } from './passages.ts';

// `part` counts the message's long documents from 1. `next_byte` is null once the file has been read.
export const documentsTable = `CREATE TABLE errand_documents (
  id SERIAL KEY,
  log_id BIGINT NOT NULL REFERENCES chat_log ON DELETE CASCADE,
  part INTEGER NOT NULL,
  session_id TEXT NOT NULL,
  path TEXT NOT NULL,
  next_byte BIGINT,
  passages INTEGER NOT NULL,
  UNIQUE (session_id, path)
);
CREATE INDEX errand_documents_by_message ON errand_documents (log_id);
CREATE INDEX errand_documents_unread ON errand_documents (session_id, id) WHERE next_byte IS NOT NULL;
ALTER TABLE errand_passages ADD COLUMN text TEXT`;

const pageLength = 16_000;
/** Pages overlap, so that no word is found only in halves. */
const overlap = 100;
const mostPassages = 2 ** 14;
/** An index takes several times the room of its text, so all of a member's documents share this many passages. */
const mostOfMember = 2 ** 11;
const droppedAtOnce = 128;
/** The ids of documents' passages lie above those of messages. */
const firstId = 2 ** 50;
const passageId = (documentId: number, nth: number): number => firstId + documentId * mostPassages + nth;

/** The attachments of a message that were cut, each with the index of its text and the file that has all of it. */
function cutIn(parts: readonly string[]): { slot: number; path: string }[] {
  return parts.flatMap((text, slot) => {
    const path = parts[slot - 1]?.startsWith('<attachment') && spillNamedIn(text);
    return path ? { slot, path } : [];
  });
}

/** A document can name any path at its end, so a file counts only if everyone in the chat may read it. */
export function noteDocuments(chatId: string, logId: number, message: Framed): Query[] {
  return cutIn(splitAtTags(message)).map(
    ({ path }, index) => sql`
      INSERT INTO errand_documents (log_id, part, session_id, path, next_byte, passages)
      SELECT ${logId}, ${index + 1}, session_id, path, 0, 0 FROM outputs
      WHERE session_id = ${chatId} AND path = ${path} AND need = ${JSON.stringify(openToAll)}
      ON CONFLICT DO NOTHING`,
  );
}

interface Unread {
  id: number;
  logId: number;
  part: number;
  path: string;
  nextByte: number;
  passages: number;
  message: Framed;
  saidAt: number;
}

interface Indexed {
  id: number;
  passages: number;
}

/** Oldest first. */
function indexedFrom(store: Store, speaker: string): Promise<Indexed[]> {
  return store.all(sql`
    SELECT d.id, passages FROM errand_documents d CROSS JOIN chat_log l
    WHERE l.id = log_id AND speaker = ${speaker} AND passages > 0 ORDER BY d.id`);
}

function dropEndOf({ id, passages }: Indexed): Query[] {
  const kept = Math.max(passages - droppedAtOnce, 0);
  return [
    guarded`UPDATE errand_documents SET next_byte = NULL, passages = ${kept} WHERE id = ${id} AND passages = ${passages}`,
    sql`DELETE FROM errand_passages WHERE id >= ${passageId(id, kept)} AND id < ${passageId(id, passages)}`,
  ];
}

/** Gives the writes that index the next page of a chat's documents, or none if all have been read. */
export async function nextPage(
  { store, mask, authority }: Pick<Core, 'store' | 'mask' | 'authority'>,
  chatId: string,
): Promise<Query[]> {
  const [document] = await store.records<Unread>(sql`
    SELECT d.id, log_id, part, path, next_byte, passages, message, said_at FROM errand_documents d CROSS JOIN chat_log l
    WHERE l.id = log_id AND d.session_id = ${chatId} AND next_byte IS NOT NULL ORDER BY d.id LIMIT 1`);
  if (!document) return [];
  const { id, logId, part, path, nextByte, passages, message, saidAt } = document;
  const page = await readPage(path, nextByte, pageLength, mask).catch((error) =>
    errorCode(error) === 'ENOENT' ? { text: '', end: 0, size: 0 } : Promise.reject(error),
  );
  const pieces = piecesOf(plain(mask(page.text))).map(([piece]) => piece.replaceAll('\0', '\ufffd'));
  const { id: speaker = '', name = '' } = senderOf(message);
  const hers = authority.isOwner({ id: speaker }) ? undefined : await indexedFrom(store, speaker);
  const room = Math.max(hers ? mostOfMember - sum(hers.map((each) => each.passages)) : mostPassages - passages, 0);
  // Her older documents make way.
  if (pieces.length > room && hers?.[0] && hers[0].id < id) return dropEndOf(hers[0]);

  const texts = pieces.slice(0, room);
  const count = passages + texts.length;
  const next = page.end < page.size && pieces.length <= room ? Math.max(page.end - overlap, nextByte + overlap) : null;

  const shelf = shelfOf(chatId);
  const [keysOf, last] = [keysFor(shelf), await lastPosition(store, shelf)];
  const sender = keysOf(name);
  const common = { logId, part, chatId: shelf, saidAt, sender };
  const rows = texts.map((text, index) => ({
    id: passageId(id, passages + index),
    position: last + index + 1,
    terms: `${sender} ${keysOf(text)}`,
    text,
    ...common,
  }));
  return [
    guarded`UPDATE errand_documents SET next_byte = ${next}, passages = ${count} WHERE id = ${id} AND next_byte = ${nextByte}`,
    ...insertions(rows),
  ];
}

/** Puts a passage in the place of its document's two ends. The note that names the file stays. */
export function withPassage(message: Framed, part: number, passage: string): Framed {
  const parts = splitAtTags(message);
  const slot = cutIn(parts)[part - 1]?.slot;
  const shown = parts.map((text, index) => {
    if (index === slot) return `${gap}${passage}${gap}${text.slice(text.lastIndexOf('\n') + 1)}`;
    return index % 2 === 1 ? text : clip(text, asideBytes);
  });
  return shown.join('') as Framed;
}
