// History is stored as it happened and made legal on the way out, so nothing in it can fail every later request.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type Json, parseJson } from '../util/json.ts';
import type { Message, UserMessage } from './model.ts';

const emptyReply = '(no reply)';
const emptyText = '(empty)';
const missingImage = '[An image was here, but its file is gone.]';

/** JSON without lone surrogates, which servers refuse. `JSON.stringify` escapes those and leaves pairs alone. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped === '\\\\' ? escaped : '\ufffd'));
}

/** Letters and digits that stand for `text`, the same each time. */
export function fingerprint(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** A tool name or call id that every provider takes. Different names stay different. */
export function legalName(name: string): string {
  if (/^[A-Za-z_][\w-]{0,63}$/.test(name)) return name;
  return `_${name.slice(0, 50).replace(/[^\w-]/g, '_')}_${fingerprint(name, 8)}`;
}

/** Arguments as a JSON object. Anything else is kept under one key, so the model still sees its mistake. */
export function legalArguments(written: string): string {
  const parsed = parseJson(written);
  const isObject = typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed);
  try {
    return toJson(isObject ? parsed : { invalid_arguments: written });
  } catch {
    // Nested too deeply to write out.
    return toJson({ invalid_arguments: written });
  }
}

/** Servers refuse a message that is blank, unless it makes calls. */
export function legalText(message: Message): string {
  if (/\S/.test(message.text)) return message.text;
  if (message.role !== 'assistant') return emptyText;
  return message.calls.length > 0 ? '' : emptyReply;
}

type UserPart = { text: string } | { mediaType: string; base64: string };

export async function userParts(message: UserMessage): Promise<UserPart[]> {
  const images = (message.images ?? []).map(({ path, mediaType }) =>
    readFile(path, 'base64').then(
      (base64) => ({ mediaType, base64 }),
      () => ({ text: missingImage }),
    ),
  );
  return [{ text: legalText(message) }, ...(await Promise.all(images))];
}

/** The replay of a message, if this very model wrote it. No other would understand or accept it. */
export function ownReplay<Replay extends { model: string }>(
  replay: Json | undefined,
  model: string,
): Replay | undefined {
  return Object(replay).model === model ? (replay as unknown as Replay) : undefined;
}

/**
 * Where cache marks go: on the system prompt, the last message, and the end of the previous request. The provider looks
 * only a short way back from a mark, and might otherwise miss that one.
 */
export function cachePoints(messages: readonly { role?: unknown }[]): number[] {
  return [0, messages.findLastIndex(({ role }) => role === 'assistant') - 1, messages.length - 1];
}

/** Everything sent ahead of a message. Signed thinking is valid only after the very prefix that it was written after. */
export interface Prefix {
  /** Takes text as it is, and anything else as its JSON. */
  add(part: string | object): void;
  /** Hashes on demand, so a conversation without signatures pays nothing. */
  hash(): string;
}

export function startPrefix(...pending: (string | object)[]): Prefix {
  let running: ReturnType<typeof createHash> | undefined;
  return {
    add: (part) => void pending.push(part),
    hash() {
      running ??= createHash('sha256');
      for (const part of pending.splice(0)) running.update(typeof part === 'string' ? part : toJson(part));
      return running.copy().digest('base64url').slice(0, 22);
    },
  };
}
