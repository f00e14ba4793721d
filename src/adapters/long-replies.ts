// A reply that would flood the chat is sent as a file, with only its opening as text.
import type { OutgoingMessage } from '../chat.ts';
import type { Adapter } from './adapter.ts';
import { openingOf } from './markdown/excerpt.ts';

const longestReply = 12_000;
/** A shorter reply can flood too, since tables are padded and a link's reference stands for its whole address. */
const mostChunks = 15;
const openingLength = 600;

export function withLongRepliesAsFiles(adapter: Adapter): Adapter {
  async function splitLong(message: OutgoingMessage): Promise<unknown[]> {
    const { text } = message;
    const chunks = text.length <= longestReply && (await adapter.split(message));
    if (chunks && chunks.length <= mostChunks) return chunks;
    return adapter.split({ ...message, text: openingOf(text, openingLength), file: { name: 'reply.md', text } });
  }

  const mayFlood = ({ text, markdown, file }: OutgoingMessage): boolean =>
    Boolean(markdown) && !file && text.length > openingLength;
  return { ...adapter, split: (message) => (mayFlood(message) ? splitLong(message) : adapter.split(message)) };
}
