// The dialect of any plugin that Errand knows nothing more about. It uses only Koishi's common interface.
import { Readable } from 'node:stream';
import type { h as Element, Session } from 'koishi';
import { LRUCache } from 'lru-cache';
import { type Address, addressKey } from '../../chat.ts';
import { DeliveryError, type DeliveryFailure } from '../adapter.ts';
import { hasStyle, runsOf, type Span } from '../markdown/styled.ts';
import type { Bot, Dialect, Refusal, Words } from './dialect.ts';
import { h, Universal } from './plugins.ts';

export interface HttpError<Body = unknown> extends Error {
  code?: string;
  response?: { status: number; headers?: Headers; data?: Body };
}

const failures: Record<number, DeliveryFailure> = {
  400: { kind: 'rejected' },
  403: { kind: 'unreachable' },
  404: { kind: 'unreachable' },
  405: { kind: 'rejected' },
  413: { kind: 'rejected' },
  422: { kind: 'rejected' },
  501: { kind: 'rejected' },
  504: { kind: 'unconfirmed' },
};

/** Judges a failed request by its HTTP status. */
export function explainStatus(error: unknown): Refusal {
  // Koishi gathers a send's errors in one.
  const first = (error as { errors?: unknown[] }).errors?.[0] ?? error;
  if (first instanceof DeliveryError) return { reason: first.message, failure: first.failure };
  const { response, message: reason, code } = first as HttpError;
  if (code === 'ETIMEDOUT') return { reason, failure: { kind: 'unconfirmed' } };
  const afterMs = Number(response?.headers?.get('retry-after')) * 1000 || undefined;
  return { reason, failure: failures[response?.status ?? 0] ?? { kind: 'retry', afterMs } };
}

/** Streams a file, so that a large one is cut off before it is in memory. Koishi's errors would repeat the link. */
export function stream(
  http: Bot['ctx']['http'],
  url: string,
  options: { signal: AbortSignal; headers?: Record<string, string> },
): Promise<AsyncIterable<Uint8Array>> {
  return http.get(url, { ...options, responseType: 'stream' }).catch(() => {
    throw new Error('The file could not be downloaded.');
  });
}

/** How a session is read when it holds what Koishi's interface promises. */
export const plainSessions: Pick<Dialect, 'keyOf' | 'quotedId' | 'quoted' | 'isAnonymous'> = {
  keyOf: ({ channelId, messageId }) => `message:${channelId}:${messageId}`,
  quotedId: ({ quote }) => quote?.id,
  quoted: ({ quote }) => quote,
  isAnonymous: () => false,
};

const tags: Partial<Record<Span['type'], string>> = { bold: 'b', italic: 'i', strike: 's', code: 'code' };

function elementsOf(words: Words, hasButtons: boolean): Element[] {
  const { quote, ping, buttons = [] } = words;
  const runs = runsOf(words).flatMap((run) => {
    const end = run.start + run.text.length;
    const text = hasStyle(run, 'quote') ? run.text.replaceAll('\n', '\n> ') : run.text;
    const styled = run.spans.reduce((inner, { type }) => (tags[type] ? h(tags[type], {}, inner) : inner), h.text(text));
    // Many plugins drop a link's address, and Koishi has no element for quoted lines.
    const opensQuote = run.spans.some((span) => span.type === 'quote' && span.start === run.start);
    const links = run.spans.flatMap((span) => (span.type === 'link' && span.end === end ? ` (${span.url})` : []));
    return [...(opensQuote ? [h.text('> ')] : []), styled, ...links.map((link) => h.text(link))];
  });
  return [
    ...(quote ? [h.quote(quote)] : []),
    ...(ping ? [h.at(ping), h.text(' ')] : []),
    ...runs,
    ...(hasButtons ? buttons : []).map(({ label, data }) => h('button', { id: data, type: 'action' }, h.text(label))),
  ];
}

export function createCommonDialect({ hasButtons = false } = {}): Dialect {
  /** Some platforms take a message only as the answer to a recent one, which plugins read from its session. */
  const latest = new LRUCache<string, Session>({ max: 1000 });

  async function sessionFor(bot: Bot, address: Address): Promise<Session> {
    const heard = latest.get(addressKey(address));
    if (heard?.bot.ctx.scope.isActive) return heard;
    const isDm = address.type === 'dm';
    const id = isDm && bot.createDirectChannel ? (await bot.createDirectChannel(address.chat)).id : address.chat;
    const type = isDm ? Universal.Channel.Type.DIRECT : Universal.Channel.Type.TEXT;
    const session = bot.session({ channel: { id, type }, ...(address.server && { guild: { id: address.server } }) });
    session.setInternal(bot.adapterName, {});
    return session;
  }

  async function send(bot: Bot, address: Address, elements: Element[]): Promise<string | undefined> {
    const session = await sessionFor(bot, address);
    // Koishi's types do not accept its own sessions here.
    const options = { session } as unknown as Parameters<Bot['sendMessage']>[3];
    return (await bot.sendMessage(String(session.channelId), elements, session.event.referrer, options)).at(-1);
  }

  return {
    ...plainSessions,
    hasStyles: true,
    explain: explainStatus,
    onMessage: (address, session) => void latest.set(addressKey(address), session),
    async download(bot, { src }, signal) {
      const source = String(src);
      if (/^https?:/.test(source)) return stream(bot.ctx.http, source, { signal });
      if (!/^(data|internal):/.test(source)) throw new Error('The platform gave no link to the file.');
      return Readable.from([Buffer.from((await bot.ctx.http.file(source)).data)]);
    },
    say: (bot, address, words) => send(bot, address, elementsOf(words, hasButtons)),
    async edit(bot, address, messageId, words) {
      const elements = elementsOf(words, hasButtons);
      // Only the running bot can tell whether it edits. If not, the new text is posted.
      if (!bot.features.includes('message.update')) return void (await send(bot, address, elements));
      await bot.editMessage(String((await sessionFor(bot, address)).channelId), messageId, elements);
    },
    async react(bot, address, messageId, emoji) {
      if (!bot.features.includes('reaction.create'))
        throw new DeliveryError('This plugin has no reactions.', { kind: 'rejected' });
      await bot.createReaction(String((await sessionFor(bot, address)).channelId), messageId, emoji);
    },
    upload: (bot, address, { name, data, kind, mediaType }) => {
      const element = { image: h.image, voice: h.audio, document: h.file }[kind];
      return send(bot, address, [element(data, mediaType, { title: name })]);
    },
  };
}
