// Translates Discord's payloads into inbound events. Live and backfilled messages have the same shape.
import {
  type APIAttachment,
  type APIMessage,
  type APIUser,
  type Client,
  MessageFlags,
  MessageReferenceType,
  MessageType,
  SnowflakeUtil,
} from 'discord.js';
import type { Address, Person } from '../../chat.ts';
import type { Attachment, InboundEdit, InboundFault, InboundMessage } from '../adapter.ts';
import { faultOf } from '../faults.ts';
import { download, kindOf } from '../files.ts';
import { sharedIn } from './shared.ts';

export const platform = 'discord';

/** Where something was said, with what is needed to read the mentions in it. */
export interface ChatContext {
  address: Address;
  chatTitle?: string;
  botId: string;
  /** The role that Discord gives the bot in a server. It has the bot's name, so people often mention it instead. */
  botRoleId?: string;
  /** The name of a role or channel. */
  nameOf(id: string): string | undefined;
}

type Member = { nick?: string | null };
type User = APIUser & { member?: Member };
export type DiscordMessage = APIMessage & { guild_id?: string; member?: Member };

const mentionPattern = /<(@[!&]?|#)(\d+)>|<a?(:\w+:)\d+>/g;

export function personOf(user: User, member = user.member): Person {
  return {
    id: `${platform}:${user.id}`,
    name: member?.nick ?? user.global_name ?? user.username,
    handle: user.username,
  };
}

export function isFromPerson({ author, webhook_id, type }: APIMessage): boolean {
  return !author.bot && !author.system && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** Turns mentions and custom emoji into plain text. */
export function readContent(
  content: string,
  users: readonly User[],
  { botId, botRoleId = botId, nameOf }: ChatContext,
): Pick<InboundMessage, 'text' | 'mentionsBot' | 'mentions'> {
  const ofBot = `(?:<@!?${botId}>|<@&${botRoleId}>)`;
  const named = users.filter(({ id }) => content.includes(`<@${id}>`) || content.includes(`<@!${id}>`));
  const text = content
    .replace(new RegExp(`^(?:\\s*${ofBot})+[,:，：]?`), '')
    .replace(new RegExp(`^(\\s*/[\\w.]+) ?${ofBot}`), '$1')
    .replace(mentionPattern, (markup: string, sign?: string, id = '', emoji?: string) => {
      const user = named.find((each) => each.id === id);
      const name = user ? personOf(user).name : nameOf(id);
      return emoji ?? (name === undefined ? markup : `${sign?.[0]}${name}`);
    });
  return {
    text: text.trim(),
    mentionsBot: new RegExp(ofBot).test(content),
    mentions: named.filter(({ id }) => id !== botId).map((user) => personOf(user)),
  };
}

function attachmentOf({ filename, content_type, size, url }: APIAttachment, flags = 0): Attachment {
  const mediaType = content_type?.split(';')[0];
  return {
    kind: flags & MessageFlags.IsVoiceMessage ? 'voice' : kindOf(mediaType),
    name: filename,
    mediaType,
    bytes: size,
    ref: url,
    download: (signal) => download(url, signal),
  };
}

interface Content extends Required<Pick<InboundMessage, 'forwarded' | 'shared' | 'attachments'>> {
  body: Pick<APIMessage, 'content' | 'sticker_items'>;
  words: ReturnType<typeof readContent>;
}

/** A forward shows a snapshot of the original, which does not name its author. */
function contentOf(message: APIMessage, context: ChatContext): Content {
  const forwarded = message.message_reference?.type === MessageReferenceType.Forward;
  const body = (forwarded && message.message_snapshots?.[0]?.message) || message;
  return {
    body,
    words: readContent(body.content, body.mentions ?? [], context),
    forwarded,
    shared: sharedIn(body),
    attachments: body.attachments.map((attachment) => attachmentOf(attachment, body.flags)),
  };
}

function quoteOf(message: APIMessage, context: ChatContext): InboundMessage['quote'] {
  const id = message.message_reference?.message_id;
  if (message.type !== MessageType.Reply || !id) return undefined;
  const quoted = message.referenced_message;
  if (!quoted) return { id, text: '', fromBot: false };
  const { words, forwarded, shared, attachments } = contentOf(quoted, context);
  const fromBot = quoted.author.id === context.botId;
  const at = SnowflakeUtil.timestampFrom(id);
  return { id, text: words.text, sender: personOf(quoted.author), fromBot, at, forwarded, shared, attachments };
}

/** Gives nothing for a message that shows nothing, which is how most look without the content intent. */
export function toInbound(message: DiscordMessage, context: ChatContext): InboundMessage | undefined {
  const { body, words, forwarded, shared, attachments } = contentOf(message, context);
  const unreadable = body.sticker_items?.length ? 'sticker' : undefined;
  if (!body.content && attachments.length + shared.length === 0 && !unreadable) return undefined;
  return {
    type: 'inbound:message',
    key: `message:${message.id}`,
    id: message.id,
    address: context.address,
    chatTitle: context.chatTitle,
    sender: personOf(message.author, message.member),
    at: SnowflakeUtil.timestampFrom(message.id),
    ...words,
    mentionsBot: words.mentionsBot && !forwarded,
    quote: quoteOf(message, context),
    forwarded,
    shared,
    attachments,
    unreadable: words.text ? undefined : unreadable,
  };
}

export function toEdit(edited: DiscordMessage, context: ChatContext): InboundEdit | undefined {
  const message = toInbound(edited, context);
  const key = `edit:${edited.id}:${edited.edited_timestamp}`;
  return message && { type: 'inbound:edit', key, address: context.address, message };
}

export function toFault(
  message: DiscordMessage,
  { address, botId }: Pick<ChatContext, 'address' | 'botId'>,
  error: unknown,
): InboundFault {
  const { id, author, content, referenced_message: quoted } = message;
  const mentionsBot = `${content}`.includes(botId) || quoted?.author?.id === botId;
  return faultOf(error, {
    key: `message:${id}`,
    platform,
    address,
    id,
    sender: personOf(author),
    text: content,
    mentionsBot,
  });
}

export function dmContext(client: Client<true>, userId: string): ChatContext {
  return { address: { platform, type: 'dm', chat: userId }, botId: client.user.id, nameOf: () => undefined };
}

/** Asks Discord only about a channel that is not cached, such as a thread that was archived. */
export async function serverContext(client: Client<true>, channelId: string): Promise<ChatContext> {
  const channel = await client.channels.fetch(channelId);
  if (!channel || channel.isDMBased()) throw new Error(`Channel ${channelId} is in none of the bot's servers.`);
  const { guild } = channel;
  const place =
    channel.isThread() && channel.parentId ? { chat: channel.parentId, thread: channel.id } : { chat: channel.id };
  return {
    address: { platform, type: 'group', ...place, server: guild.id },
    chatTitle: `${guild.name} #${channel.name}`,
    botId: client.user.id,
    botRoleId: guild.roles.botRoleFor(client.user)?.id,
    nameOf: (id) => (guild.roles.cache.get(id) ?? guild.channels.cache.get(id))?.name.replace(/^@/, ''),
  };
}
