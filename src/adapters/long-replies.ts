import type { OutgoingMessage } from '../chat.ts';
import type { Adapter } from './adapter.ts';
import { openingOf } from './markdown/excerpt.ts';

const longestReply = 12_000;
const openingLength = 600;

function withFileIfLong(message: OutgoingMessage): OutgoingMessage {
  const { text, markdown, file } = message;
  if (!markdown || file || text.length <= longestReply) return message;
  return { ...message, text: openingOf(text, openingLength), file: { name: 'reply.md', text } };
}

/** A reply that would flood the chat goes as its opening and a file. */
export function sendingLongRepliesAsFiles(adapter: Adapter): Adapter {
  return { ...adapter, split: (message) => adapter.split(withFileIfLong(message)) };
}
