// What Koishi's common interface leaves to each platform. OneBot has its own answers; every other plugin gets these.
import { Readable } from 'node:stream';
import type { h as Element, Session } from 'koishi';
import type { Address } from '../../chat.ts';
import type { DeliveryFailure } from '../adapter.ts';
import { h } from './plugins.ts';

export type Bot = Session['bot'];

/** Text that stays text, after the id of a message to quote and of an account to ping. */
interface Words {
  text: string;
  quote?: string;
  ping?: string;
}

/** What it takes to fetch an attachment, also after a restart. */
export type FileRef = {
  /** The element's type. */
  type: string;
  src?: string;
  file?: string;
  fileId?: string;
  busid?: number;
  userId?: string;
  /** Absent in a DM. */
  guildId?: string;
};

export interface Dialect {
  /** The media type of a downloaded voice message, if it is always the same. */
  voiceType?: string;
  /** Names the message among all that the platform ever delivers. */
  keyOf(session: Session): string;
  quotedId(session: Session): string | undefined;
  /** The quoted message, if it could be fetched. */
  quoted(session: Session): Session['quote'];
  isAnonymous(session: Session): boolean;
  download(bot: Bot, ref: FileRef, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  say(bot: Bot, address: Address, words: Words): Promise<string | undefined>;
  /** Resolves to the message's id, where the platform gives a file one. */
  upload(bot: Bot, address: Address, file: { name: string; data: Buffer }): Promise<string | undefined>;
  explain(error: unknown): { reason: string; failure: DeliveryFailure };
}

async function sendElements(bot: Bot, { type, chat }: Address, elements: Element[]): Promise<string | undefined> {
  const ids = await (type === 'dm' ? bot.sendPrivateMessage(chat, elements) : bot.sendMessage(chat, elements));
  return ids.at(-1);
}

export const commonDialect: Dialect = {
  keyOf: ({ channelId, messageId }) => `message:${channelId}:${messageId}`,
  quotedId: ({ quote }) => quote?.id,
  quoted: ({ quote }) => quote,
  isAnonymous: () => false,
  async download(bot, { src }, signal) {
    const source = String(src);
    if (/^https?:/.test(source)) {
      // Streamed, so that a large file is cut off before it is in memory. Koishi's errors would repeat the link.
      return bot.ctx.http.get(source, { responseType: 'stream', signal }).catch(() => {
        throw new Error('The file could not be downloaded.');
      });
    }
    if (!/^(data|internal):/.test(source)) throw new Error('The platform gave no link to the file.');
    return Readable.from([Buffer.from((await bot.ctx.http.file(source)).data)]);
  },
  say: (bot, address, { text, quote, ping }) =>
    sendElements(bot, address, [...(quote ? [h.quote(quote)] : []), ...(ping ? [h.at(ping)] : []), h.text(text)]),
  upload: (bot, address, { name, data }) =>
    sendElements(bot, address, [h.file(data, 'application/octet-stream', { title: name })]),
  explain(error) {
    // Koishi gathers a send's errors in one.
    const first = (error as { errors?: unknown[] }).errors?.[0] ?? error;
    const { response, message, code } = first as Error & { response?: { status: number }; code?: string };
    if (code === 'ETIMEDOUT' || response?.status === 504) return { reason: message, failure: { kind: 'unconfirmed' } };
    const kinds: Record<number, 'unreachable' | 'rejected'> = {
      400: 'rejected',
      403: 'unreachable',
      404: 'unreachable',
      413: 'rejected',
    };
    return { reason: message, failure: { kind: kinds[response?.status ?? 0] ?? 'retry' } };
  },
};
