// Translates Koishi's sessions into inbound events.
import type { h as Element, Session } from 'koishi';
import type { Address, Person } from '../../chat.ts';
import { randomId, stableId } from '../../util/ids.ts';
import type { Attachment, Inbound, InboundFault, InboundJoin, InboundMessage, InboundPress } from '../adapter.ts';
import { faultOf } from '../faults.ts';
import type { Dialect, FileRef, PartialSession } from './dialect.ts';
import { h } from './plugins.ts';
import { sharedIn } from './shared.ts';

const attachmentKinds: Record<string, Attachment['kind']> = {
  img: 'image',
  image: 'image',
  audio: 'voice',
  record: 'voice',
  file: 'document',
};
const unreadableKinds: Record<string, string> = {
  video: 'video',
  mface: 'sticker',
  forward: 'forwarded chat',
  json: 'card',
  xml: 'card',
  location: 'location',
  encrypted: 'encrypted message',
};

/** Looks up the text of a message that the bot sent recently, for a quote that the platform cannot fetch. */
export type FindSentText = (address: Address, messageId: string) => string | undefined;

interface Reader {
  /** Errand's name for it, which need not be the session's. */
  platform: string;
  dialect: Dialect;
  findSentText: FindSentText;
}

function addressOf(platform: string, session: PartialSession & { event?: Session['event'] }): Address {
  const { isDirect, userId = '', guildId, channelId = guildId ?? '', event } = session;
  if (isDirect) return { platform, type: 'dm', chat: userId };
  const server = guildId && guildId !== channelId && { server: guildId };
  const { thread } = (event?.channel ?? {}) as { thread?: string };
  return { platform, type: 'group', chat: channelId, ...server, ...(thread && { thread }) };
}

function personOf(platform: string, id: string, name?: string): Person {
  return { id: `${platform}:${id}`, name: name?.replace(/^@/, '') || id };
}

function textOf(elements: readonly Element[]): string {
  const words = elements.map(({ type, attrs, children }) => {
    if (type === 'text') return attrs.content;
    if (type === 'at') return `@${String(attrs.name || attrs.id || attrs.type).replace(/^@/, '')}`;
    if (type === 'a' && attrs.href && textOf(children) !== attrs.href)
      return children.length > 0 ? `${textOf(children)} (${attrs.href})` : attrs.href;
    if (type === 'quote' || type === 'button') return '';
    if (type === 'author') return attrs.name ? `${attrs.name}: ` : '';
    if (type === 'face') return `[${attrs.name ?? 'emoji'}]`;
    return textOf(children) + (['p', 'br', 'message'].includes(type) ? '\n' : '');
  });
  return words.join('');
}

/** Leaves out the mentions of the bot that open the message or follow a command's name. */
function withoutBotMention(elements: readonly Element[], isBot: (element: Element) => boolean): Element[] {
  const start = elements.findIndex((element) => !isBot(element) && textOf([element]).trim());
  const [first, ...others] = start < 0 ? [] : elements.slice(start);
  if (!first) return [];
  const isAddressedCommand = /^\s*\/[\w.]+ ?$/.test(textOf([first])) && others[0] && isBot(others[0]);
  return [first, ...others.slice(isAddressedCommand ? 1 : 0)];
}

function attachmentsOf(elements: readonly Element[], session: Session, dialect: Dialect): Attachment[] {
  return elements.flatMap((element) => {
    const kind = attachmentKinds[element.type];
    if (!kind) return [];
    const { title, name, file, fileSize, src, fileId, busid, mediaType } = element.attrs;
    const { bot, userId, guildId, isDirect } = session;
    const chat = { userId, guildId: isDirect ? undefined : guildId };
    const ref: FileRef = { type: element.type, src, file, fileId, busid, ...chat };
    const path = kind === 'voice' ? '' : String(title ?? name ?? file ?? '');
    return {
      kind,
      name: path.split(/[\\/]/).at(-1) || undefined,
      mediaType: mediaType ?? (kind === 'voice' ? dialect.voiceType : undefined),
      bytes: Number(fileSize) || undefined,
      // A `data:` link holds the whole file, which is too large for the database.
      ref: /^data:/.test(src) ? undefined : ref,
      download: (signal: AbortSignal) => dialect.download(bot, ref, signal),
    };
  });
}

function quoteOf(session: Session, { platform, dialect, findSentText }: Reader): InboundMessage['quote'] {
  const id = dialect.quotedId(session);
  if (!id) return undefined;
  const { selfId } = session;
  const quote = dialect.quoted(session);
  if (!quote?.user) {
    const text = findSentText(addressOf(platform, session), id);
    return { id, text: text ?? '', fromBot: text !== undefined };
  }
  const sender = personOf(platform, quote.user.id, quote.member?.nick || quote.user.name);
  const elements = quote.elements ?? h.parse(quote.content ?? '');
  const attachments = attachmentsOf(elements, session, dialect);
  const fromBot = quote.user.id === selfId;
  const at = quote.createdAt ?? quote.timestamp;
  return { id, text: textOf(elements).trim(), sender, fromBot, at, ...othersWordsIn(elements), attachments };
}

/** What a message holds that its sender did not type. */
function othersWordsIn(elements: readonly Element[]): Pick<InboundMessage, 'forwarded' | 'shared'> {
  const shared = elements.flatMap(sharedIn);
  return {
    forwarded: elements.some(({ type, attrs }) => type === 'message' && attrs.forward) || undefined,
    shared: shared.length > 0 ? shared : undefined,
  };
}

/** Gives nothing for the messages of bots, this one included. */
function toMessage(session: Session, reader: Reader): InboundMessage | undefined {
  const { platform, dialect } = reader;
  const { selfId, userId, elements = [], event } = session;
  if (!userId || userId === selfId || event.user?.isBot) return undefined;
  const isBot = ({ type, attrs }: Element): boolean => type === 'at' && String(attrs.id) === selfId;
  const text = textOf(withoutBotMention(elements, isBot)).trim();
  const attachments = attachmentsOf(elements, session, dialect);
  const others = othersWordsIn(elements);
  const sender = personOf(platform, userId, event.member?.nick || event.user?.name);
  return {
    type: 'inbound:message',
    key: dialect.keyOf(session),
    id: session.messageId,
    address: addressOf(platform, session),
    chatTitle: event.guild?.name ?? event._data?.group_name,
    sender: dialect.isAnonymous(session) ? { ...sender, anonymous: true } : sender,
    text,
    at: session.timestamp || Date.now(),
    mentionsBot: elements.some(isBot),
    mentions: elements
      .filter((element) => element.type === 'at' && element.attrs.id && !isBot(element))
      .map(({ attrs }) => personOf(platform, String(attrs.id), attrs.name)),
    quote: quoteOf(session, reader),
    ...others,
    attachments,
    unreadable:
      text || others.shared || attachments.length > 0
        ? undefined
        : elements.map(({ type }) => unreadableKinds[type]).find(Boolean),
  };
}

function toJoin(session: Session, platform: string): InboundJoin {
  const { selfId, guildId, operatorId, timestamp, event } = session;
  return {
    type: 'inbound:join',
    key: `join:${guildId}:${timestamp}`,
    address: addressOf(platform, session),
    chatTitle: event.guild?.name,
    by: operatorId && operatorId !== selfId ? personOf(platform, operatorId) : undefined,
  };
}

function toMembers(session: Session, platform: string): Inbound | undefined {
  const { selfId, userId, channelId, timestamp: at, event } = session;
  if (!userId || userId === selfId || !channelId) return undefined;
  const ids = [personOf(platform, userId).id];
  return {
    type: 'inbound:members',
    key: `${event.type}:${channelId}:${userId}:${at}`,
    address: addressOf(platform, session),
    at,
    ...(event.type === 'guild-member-added' ? { joined: ids, left: [] } : { joined: [], left: ids }),
  };
}

function toPress(session: Session, platform: string): InboundPress | undefined {
  const { channelId, messageId, userId, timestamp, event } = session;
  if (!userId || !event.button) return undefined;
  return {
    type: 'inbound:press',
    key: `press:${channelId}:${messageId}:${userId}:${timestamp}:${event.button.id}`,
    address: addressOf(platform, session),
    sender: personOf(platform, userId, event.member?.nick || event.user?.name),
    data: event.button.id,
  };
}

function toEdit(session: Session, reader: Reader): Inbound | undefined {
  const message = toMessage(session, reader);
  if (!message) return undefined;
  // Some plugins give an edit the time of the original, so its words are part of its key.
  const key = stableId('edit', message.key, String(session.timestamp), message.text);
  const at = session.event.message?.createdAt ?? message.at;
  return { type: 'inbound:edit', key, address: message.address, message: { ...message, at } };
}

function toDeletion(session: Session, platform: string): Inbound | undefined {
  const { messageId: id, channelId, timestamp, event } = session;
  if (!id) return undefined;
  // The OneBot plugin marks a notice from a DM by the channel's id alone.
  const isDirect = session.isDirect || /^private:/.test(`${channelId}`);
  const { selfId, userId, guildId } = session;
  const address = addressOf(platform, { selfId, userId, guildId, channelId, isDirect, event });
  return { type: 'inbound:deletion', key: `deletion:${channelId}:${id}:${timestamp}`, address, ids: [id] };
}

export function toInbound(session: Session, reader: Reader): Inbound | undefined {
  const { type } = session.event;
  if (type === 'guild-added') return toJoin(session, reader.platform);
  if (type === 'guild-member-added' || type === 'guild-member-removed') return toMembers(session, reader.platform);
  if (type === 'message-updated') return toEdit(session, reader);
  if (type === 'message-deleted') return toDeletion(session, reader.platform);
  if (type === 'interaction/button') return toPress(session, reader.platform);
  return type === 'message' || type === 'message-created' ? toMessage(session, reader) : undefined;
}

export function toFault(platform: string, session: PartialSession, error: unknown): InboundFault {
  const { selfId, userId, messageId: id, content: text } = session;
  return faultOf(error, {
    // Some platforms reuse ids, and a dead letter that is kept twice does no harm.
    key: `fault:${randomId()}`,
    platform,
    address: addressOf(platform, session),
    id,
    sender: userId && userId !== selfId ? personOf(platform, userId) : undefined,
    text,
    mentionsBot: `${text}`.includes(selfId),
  });
}
