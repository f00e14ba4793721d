// An entry is one message of a history: its parts, and whose words they are.
import type { AssistantMessage, MediaFile, Message, ToolMessage, UserMessage } from '../model/model.ts';
import type { Origin } from './origin.ts';
import { asFramed, isFrame, type Part, parseFrames, partsIn, render, rendersAsItself } from './parts.ts';

/** An entry is never changed, only replaced. What 0.1.0 stored has no origin. */
export type Entry = { origin?: Origin } & (
  | { role: 'user'; parts: Part[] }
  | (Omit<ToolMessage, 'text'> & { parts: Part[] })
  | AssistantMessage
);

/** An entry whose parts are one `Framed` string, for code that measures or cuts text. 0.1.0 stored this form. */
export type FlatEntry = Message & { origin?: Origin };

/** The message that an entry was made from, if that holds its parts. */
const sources = new WeakMap<Entry, UserMessage>();

/** Parts take several times the memory of their text, and most requests need none, so they are parsed when read. */
const lazyParts = {
  enumerable: true,
  get(this: Entry): Part[] {
    const { text, images = [] } = sources.get(this) as UserMessage;
    return [...partsIn(text), ...images.map((image) => ({ image }))];
  },
};

/** A result is framed only if it begins with a frame. Any other, such as a file, reaches the model untouched. */
export function partsOfResult(text: string): Part[] {
  const parts = text.startsWith('<') ? parseFrames(text) : undefined;
  return parts && isFrame(parts[0]) ? parts : [text];
}

/** On Node 20, objects that begin with a spread each get a hidden class, and a history of those is slow to read. */
export function entryOf(message: Entry | FlatEntry): Entry {
  if (message.role === 'assistant' || 'parts' in message) return message;
  if (message.role === 'tool') {
    const { text, ...rest } = message;
    return { parts: partsOfResult(text), ...rest };
  }
  const { text, images, ...rest } = message;
  const entry = Object.defineProperty(rest, 'parts', lazyParts) as Entry;
  sources.set(entry, images?.length ? { role: 'user', text, images } : { role: 'user', text });
  return entry;
}

function joined(entry: Entry, write: (parts: readonly Part[]) => string): FlatEntry {
  if (entry.role === 'assistant') return entry;
  const { parts, ...rest } = entry;
  const [first] = parts;
  const text = entry.role === 'tool' && typeof first === 'string' ? first : write(parts);
  const images = parts.flatMap((part): MediaFile[] =>
    typeof part === 'object' && 'image' in part ? [part.image] : [],
  );
  return { text, ...rest, ...(images.length > 0 && { images }) };
}

export const flatten = (entry: Entry): FlatEntry => joined(entry, asFramed);

const messages = new WeakMap<Entry, Message>();

function rendered(entry: Entry): Message {
  const source = sources.get(entry);
  if (source && rendersAsItself(source.text)) return source;
  const { origin: _, ...message } = joined(entry, render);
  return message;
}

/** What a request holds. Each entry is rendered only once. */
export function asMessage(entry: Entry): Message {
  const known = messages.get(entry);
  if (known) return known;
  const message = rendered(entry);
  messages.set(entry, message);
  return message;
}

/** Someone's own words to the model, as against a notice or context. */
export function isRequest(entry: Entry | FlatEntry): boolean {
  if (entry.role !== 'user') return false;
  if ('text' in entry) return entry.text.startsWith('<message');
  const [first] = entry.parts;
  return isFrame(first) && first.tag === 'message';
}
