// Text goes out as text elements only, so nothing that a model writes can become a CQ code or a Koishi element.
import { LRUCache } from 'lru-cache';
import { type Address, addressKey, type OutgoingMessage, splitPersonId } from '../../chat.ts';
import { type Adapter, DeliveryError } from '../adapter.ts';
import { type OutgoingFile, readUpload } from '../files.ts';
import { renderPlain } from '../markdown/plain.ts';
import type { Bot, Dialect } from './dialect.ts';
import type { Recall } from './translate.ts';

type TextPiece = Pick<OutgoingMessage, 'text' | 'replyTo' | 'mention'>;
type KoishiPiece = TextPiece | { file: OutgoingFile };

interface Outbound extends Pick<Adapter<KoishiPiece>, 'split' | 'send'> {
  recall: Recall;
  /** Names the bot that is online, or none. */
  useBot(bot: Bot | undefined): void;
}

const longestMessage = 3000;

/** A file goes first, so that the last piece is one that can be quoted. */
async function split(message: OutgoingMessage): Promise<KoishiPiece[]> {
  const { file, replyTo, mention } = message;
  const texts = await renderPlain(message, longestMessage);
  const pieces = texts.map((text, index) => (index === 0 ? { text, replyTo, mention } : { text }));
  return file ? [{ file }, ...pieces] : pieces;
}

export function createOutbound(dialect: Dialect): Outbound {
  let online: Bot | undefined;
  const sent = new LRUCache<string, string>({ max: 200 });

  async function sendText(
    bot: Bot,
    address: Address,
    { text, replyTo, mention }: TextPiece,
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

  async function send(address: Address, piece: KoishiPiece, nonce: string): Promise<string> {
    const bot = online;
    if (!bot) throw new DeliveryError(`Not connected to ${address.platform}.`, { kind: 'retry' });
    const sending =
      'file' in piece
        ? dialect.upload(bot, address, await readUpload(piece.file, address.platform))
        : sendText(bot, address, piece);
    const id = await sending.catch((error) => {
      const { reason, failure } = dialect.explain(error);
      throw new DeliveryError(reason, failure);
    });
    if (id && 'text' in piece) sent.set(`${addressKey(address)} ${id}`, piece.text);
    return id || nonce;
  }

  return {
    split,
    send,
    useBot: (bot) => {
      online = bot;
    },
    recall: (address, id) => sent.get(`${addressKey(address)} ${id}`),
  };
}
