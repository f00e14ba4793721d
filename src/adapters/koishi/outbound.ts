// Text goes out as text elements only, so nothing that a model writes can become a CQ code or a Koishi element.
import { LRUCache } from 'lru-cache';
import { type Address, addressKey, type OutgoingMessage, splitPersonId } from '../../chat.ts';
import { type Adapter, DeliveryError } from '../adapter.ts';
import { type OutgoingFile, readUpload } from '../files.ts';
import { renderPlain } from '../markdown/render.ts';
import type { Bot, Dialect, FileRef } from './dialect.ts';
import type { FindSentText } from './translate.ts';

type TextChunk = Pick<OutgoingMessage, 'text' | 'replyTo' | 'mention'>;
type KoishiChunk = TextChunk | { file: OutgoingFile };

interface Outbound extends Pick<Adapter<KoishiChunk>, 'split' | 'send' | 'download'> {
  findSentText: FindSentText;
  /** Sets the bot that calls go through, or none while the platform is offline. */
  useBot(bot: Bot | undefined): void;
}

const longestMessage = 3000;

/** A file goes first, so that the last chunk is one that can be quoted. */
async function split(message: OutgoingMessage): Promise<KoishiChunk[]> {
  const { file, replyTo, mention } = message;
  const texts = await renderPlain(message, longestMessage);
  const chunks = texts.map((text, index) => (index === 0 ? { text, replyTo, mention } : { text }));
  return file ? [{ file }, ...chunks] : chunks;
}

export function createOutbound(platform: string, dialect: Dialect): Outbound {
  let online: Bot | undefined;
  const sent = new LRUCache<string, string>({ max: 200 });

  async function sendText(
    bot: Bot,
    address: Address,
    { text, replyTo, mention }: TextChunk,
  ): Promise<string | undefined> {
    const person = mention && address.type === 'group' ? splitPersonId(mention.id) : undefined;
    const words = person?.platform === address.platform ? { ping: person.account, text: ` ${text}` } : { text };
    if (!replyTo) return dialect.say(bot, address, words);
    return dialect.say(bot, address, { ...words, quote: replyTo }).catch((error) => {
      // A refusal may mean only that the quoted message is gone.
      const { kind } = dialect.explain(error).failure;
      if (kind === 'retry' || kind === 'unconfirmed') throw error;
      return dialect.say(bot, address, words);
    });
  }

  async function send(address: Address, chunk: KoishiChunk, nonce: string): Promise<string> {
    const bot = online;
    if (!bot) throw new DeliveryError(`Not connected to ${address.platform}.`, { kind: 'retry' });
    const sending =
      'file' in chunk
        ? dialect.upload(bot, address, await readUpload(chunk.file, address.platform))
        : sendText(bot, address, chunk);
    const id = await sending.catch((error) => {
      const { reason, failure } = dialect.explain(error);
      throw new DeliveryError(reason, failure);
    });
    if (id && 'text' in chunk) sent.set(`${addressKey(address)} ${id}`, chunk.text);
    return id || nonce;
  }

  return {
    split,
    send,
    async download(ref, signal) {
      if (!online) throw new Error(`Not connected to ${platform}.`);
      return dialect.download(online, ref as FileRef, signal);
    },
    useBot: (bot) => {
      online = bot;
    },
    findSentText: (address, id) => sent.get(`${addressKey(address)} ${id}`),
  };
}
