// Search works on passages. Most messages are one, and a long message or a document is several.
import { type Framed, splitAtTags } from '../../../session/frame.ts';
import { clip, gap } from '../../output/clip.ts';

// `part` counts the passages of one message. `terms` holds their keys, and `sender` those of the sender's name.
export const passagesTable = `CREATE TABLE errand_passages (
  id SERIAL KEY,
  log_id BIGINT NOT NULL REFERENCES chat_log ON DELETE CASCADE,
  part INTEGER NOT NULL,
  session_id TEXT NOT NULL,
  position BIGINT NOT NULL,
  said_at BIGINT NOT NULL,
  sender TEXT NOT NULL,
  terms TEXT NOT NULL,
  embedded_by TEXT NOT NULL DEFAULT ''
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
const asideBytes = 200;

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
    return [...text.matchAll(anyPiece)].map(({ 0: piece, index: start }) => ({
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
