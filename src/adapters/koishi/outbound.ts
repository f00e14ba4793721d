// Text goes out as text elements only, so nothing that a model writes can become a CQ code or a Koishi element.
import { LRUCache } from 'lru-cache';
import { type Address, addressKey, type OutgoingMessage, splitPersonId } from '../../chat.ts';
import { type Adapter, DeliveryError } from '../adapter.ts';
import { type OutgoingFile, readUpload, type Upload } from '../files.ts';
import { renderPlain, toStyled } from '../markdown/render.ts';
import { split as splitStyled } from '../markdown/split.ts';
import type { Styled } from '../markdown/styled.ts';
import type { Bot, Dialect, FileRef, Words } from './dialect.ts';
import type { FindSentText } from './translate.ts';

type TextChunk = Styled & Pick<OutgoingMessage, 'replyTo' | 'mention' | 'buttons'>;
type KoishiChunk = TextChunk | { file: OutgoingFile };

interface Outbound
  extends Pick<Adapter<KoishiChunk>, 'split' | 'send' | 'edit' | 'react' | 'typing' | 'membership' | 'download'> {
  findSentText: FindSentText;
  /** Sets the bot that calls go through, or none while the platform is offline. */
  useBot(bot: Bot | undefined): void;
}

const longestMessage = 3000;
const mostSpans = 100;

function wordsOf(address: Address, { text, spans, mention, buttons }: TextChunk): Words {
  const person = mention && address.type === 'group' ? splitPersonId(mention.id) : undefined;
  return { text, spans, buttons, ping: person?.platform === address.platform ? person.account : undefined };
}

export function createOutbound(platform: string, dialect: Dialect): Outbound {
  const { edit, react, typing, membership } = dialect;
  let online: Bot | undefined;
  const sent = new LRUCache<string, string>({ max: 200 });

  /** A file goes first, so that the last chunk is one that can be quoted. */
  async function split(message: OutgoingMessage): Promise<KoishiChunk[]> {
    const { file, replyTo, mention, buttons } = message;
    const pieces = dialect.hasStyles
      ? splitStyled(await toStyled(message), longestMessage, ({ spans }) => spans.length / mostSpans)
      : (await renderPlain(message, longestMessage)).map((text) => ({ text, spans: [] }));
    const chunks = pieces.map(({ text, spans }, index) => ({
      text,
      spans,
      ...(index === 0 && { replyTo, mention }),
      ...(index === pieces.length - 1 && { buttons }),
    }));
    return file ? [{ file }, ...chunks] : chunks;
  }

  async function withBot<Result>(request: (bot: Bot) => Promise<Result>): Promise<Result> {
    if (!online) throw new DeliveryError(`Not connected to ${platform}.`, { kind: 'retry' });
    return request(online).catch((error) => {
      const { reason, failure } = dialect.explain(error);
      throw new DeliveryError(reason, failure);
    });
  }

  async function sendText(address: Address, chunk: TextChunk, nonce: string): Promise<string | undefined> {
    const say = (quote?: string): Promise<string | undefined> =>
      withBot((bot) => dialect.say(bot, address, { quote, ...wordsOf(address, chunk) }, nonce));
    const id = await say(chunk.replyTo).catch((error: DeliveryError) => {
      // A refusal may mean only that the quoted message is gone.
      if (!chunk.replyTo || ['retry', 'unconfirmed'].includes(error.failure.kind)) throw error;
      return say();
    });
    if (id) sent.set(`${addressKey(address)} ${id}`, chunk.text);
    return id;
  }

  async function send(address: Address, chunk: KoishiChunk, nonce: string): Promise<string> {
    if ('text' in chunk) return (await sendText(address, chunk, nonce)) || nonce;
    const file = await readUpload(chunk.file, platform);
    const upload = (kind: Upload['kind']): Promise<string | undefined> =>
      withBot((bot) => dialect.upload(bot, address, { ...file, kind }, nonce));
    const id = await upload(file.kind).catch((error: DeliveryError) => {
      // What is refused as a picture or a voice message may still be taken as a file.
      if (file.kind === 'document' || ['retry', 'unconfirmed'].includes(error.failure.kind)) throw error;
      return upload('document');
    });
    return id || nonce;
  }

  return {
    split,
    send,
    edit:
      edit &&
      (async (address, messageId, chunk) => {
        if (!('text' in chunk)) throw new DeliveryError('A file cannot be edited.', { kind: 'rejected' });
        await withBot((bot) => edit(bot, address, messageId, wordsOf(address, chunk))).catch((error: DeliveryError) => {
          // Unlike a send, an edit can safely be repeated.
          throw error.failure.kind === 'unconfirmed' ? new DeliveryError(error.message, { kind: 'retry' }) : error;
        });
      }),
    react: react && ((address, messageId, emoji) => withBot((bot) => react(bot, address, messageId, emoji))),
    typing: typing && ((address) => withBot((bot) => typing(bot, address))),
    membership: membership && ((address, account) => withBot((bot) => membership(bot, address, account))),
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
