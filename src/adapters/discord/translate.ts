// Discord's payloads in Errand's words. Live and backfilled messages have the same shape, so both come through here.
import {
  type APIAttachment,
  type APIMessage,
  type APIUser,
  MessageFlags,
  MessageReferenceType,
  MessageType,
  SnowflakeUtil,
} from 'discord.js';
import type { Address, Person } from '../../chat.ts';
import type { Attachment, InboundFault, InboundMessage } from '../adapter.ts';
import { faultOf } from '../faults.ts';
import { download, kindOf } from '../files.ts';

export const platform = 'discord';

/** Where something was said, with what is needed to read the mentions in it. */
export interface Scene {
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

export function dmAddress(userId: string): Address {
  return { platform, type: 'dm', chat: userId };
}

export function isFromPerson({ author, webhook_id, type }: APIMessage): boolean {
  return !author.bot && !author.system && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** Turns mentions and custom emoji into words. */
export function readContent(
  content: string,
  users: readonly User[],
  { botId, botRoleId = botId, nameOf }: Scene,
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

function quoteOf(message: APIMessage, scene: Scene): InboundMessage['quote'] {
  const id = message.message_reference?.message_id;
  if (message.type !== MessageType.Reply || !id) return undefined;
  const quoted = message.referenced_message;
  if (!quoted) return { id, text: '', fromBot: false };
  const { text } = readContent(quoted.content, quoted.mentions, scene);
  const attachments = quoted.attachments.map((attachment) => attachmentOf(attachment, quoted.flags));
  return { id, text, sender: personOf(quoted.author), fromBot: quoted.author.id === scene.botId, attachments };
}

/** Gives nothing for a message that shows nothing, which is how most look without the content intent. */
export function toInbound(message: DiscordMessage, scene: Scene): InboundMessage | undefined {
  const forwarded = message.message_reference?.type === MessageReferenceType.Forward;
  const body = (forwarded && message.message_snapshots?.[0]?.message) || message;
  const unreadable = body.sticker_items?.length ? 'sticker' : message.poll && 'poll';
  if (!body.content && body.attachments.length === 0 && !unreadable) return undefined;
  const words = readContent(body.content, body.mentions ?? [], scene);
  return {
    type: 'inbound:message',
    key: `message:${message.id}`,
    id: message.id,
    address: scene.address,
    chatTitle: scene.chatTitle,
    sender: personOf(message.author, message.member),
    at: SnowflakeUtil.timestampFrom(message.id),
    ...words,
    mentionsBot: words.mentionsBot && !forwarded,
    quote: quoteOf(message, scene),
    forwarded,
    attachments: body.attachments.map((attachment) => attachmentOf(attachment, body.flags)),
    unreadable: words.text ? undefined : unreadable,
  };
}

export function toFault(
  message: DiscordMessage,
  { address, botId }: Pick<Scene, 'address' | 'botId'>,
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
