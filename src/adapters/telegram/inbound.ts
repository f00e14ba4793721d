// Translates Telegram's updates into inbound events.
import type { CallbackQuery, ChatMember, ChatMemberUpdated, Message, User, UserFromGetMe } from 'grammy/types';
import type { Address } from '../../chat.ts';
import type { Inbound, InboundMessage } from '../adapter.ts';
import { faultOf } from '../faults.ts';
import { attachmentIn, type Download, unreadableIn } from './attachments.ts';
import { privacyAdvice } from './check.ts';
import { contentOf, personOf, piecesOf, senderOf, textOf } from './content.ts';
import type { UpdateGroup } from './poll.ts';
import { authorOf, forwardOf, sharedIn } from './shared.ts';

/** Gives nothing for an update that concerns nobody, such as a pin or another bot's message. */
export function toInbound(group: UpdateGroup, bot: UserFromGetMe, download: Download): Inbound | undefined {
  const {
    update_id: id,
    message,
    edited_message: edited,
    callback_query: press,
    my_chat_member: membership,
  } = group[0];
  // Each bot counts its own updates, and the owner may change bots.
  const key = `${bot.id}:${id}`;
  try {
    if (press) return toPress(key, press);
    if (membership) return toJoin(key, membership, bot);
    if (edited) return toEdit(key, edited, bot, download);
    if (!message) return undefined;
    const album = group.flatMap((update) => update.message ?? []);
    return toMove(message) ?? toMembers(key, message) ?? toMessage(key, message, album, bot, download);
  } catch (error) {
    const origin = message ?? edited ?? press?.message ?? membership;
    const text = message?.text ?? message?.caption;
    return faultOf(error, {
      key,
      platform: 'telegram',
      address: origin?.chat && addressOf(origin),
      id: `${message?.message_id}`,
      sender: message?.from && !message.from.is_bot ? personOf(message.from) : undefined,
      text,
      mentionsBot: `${text}`.includes(`@${bot.username}`) || message?.reply_to_message?.from?.id === bot.id,
    });
  }
}

function addressOf(message: Pick<Message, 'chat' | 'is_topic_message' | 'message_thread_id'>): Address {
  const { chat } = message;
  const address: Address = { platform: 'telegram', type: chat.type === 'private' ? 'dm' : 'group', chat: `${chat.id}` };
  // A chain of replies has a thread id too, but is not a separate conversation.
  return message.is_topic_message ? { ...address, thread: `${message.message_thread_id}` } : address;
}

function toMessage(
  key: string,
  message: Message,
  album: Message[],
  bot: UserFromGetMe,
  download: Download,
): InboundMessage | undefined {
  const sender = senderOf(message);
  if (!sender || (message.from?.is_bot && !sender.anonymous)) return undefined;
  const content = contentOf(album, bot);
  const attachments = album.flatMap((item) => attachmentIn(item, download) ?? []);
  const unreadable = album.map(unreadableIn).find(Boolean);
  const shared = someOf(album.flatMap(sharedIn));
  if (!content.text && !content.mentionsBot && attachments.length === 0 && !shared && !unreadable) return undefined;
  return {
    type: 'inbound:message',
    key,
    address: addressOf(message),
    id: `${message.message_id}`,
    chatTitle: message.chat.title,
    sender,
    at: message.date * 1000 || Date.now(),
    ...content,
    pieces: message.text ? piecesOf(album, content.text) : undefined,
    quote: quoteOf(message, bot, download),
    ...forwardOf(message),
    shared,
    attachments: someOf(attachments),
    unreadable,
  };
}

/** A live location is edited every few seconds, which is no change of words. */
function toEdit(key: string, edited: Message, bot: UserFromGetMe, download: Download): Inbound | undefined {
  const message = edited.location ? undefined : toMessage(key, edited, [edited], bot, download);
  return message && { type: 'inbound:edit', key, address: message.address, message };
}

function quoteOf(message: Message, bot: UserFromGetMe, download: Download): InboundMessage['quote'] {
  const { reply_to_message: quoted, quote: excerpt, external_reply: external } = message;
  // Every message in a topic that is not a reply comes as a reply to the topic's creation.
  if (quoted && !quoted.forum_topic_created) {
    const attachment = attachmentIn(quoted, download);
    return {
      id: `${quoted.message_id}`,
      text: textOf(quoted) || (excerpt?.text ?? ''),
      selected: excerpt?.text,
      sender: senderOf(quoted),
      fromBot: quoted.from?.id === bot.id,
      at: quoted.date * 1000 || undefined,
      ...forwardOf(quoted),
      shared: someOf(sharedIn(quoted)),
      attachments: attachment && [attachment],
    };
  }
  // A quote from another chat. Its id means nothing in this one.
  const quote = { id: '', text: excerpt?.text ?? '', fromBot: false };
  if (!external?.origin) return excerpt && quote;
  const { origin } = external;
  const attachment = attachmentIn(external, download);
  const shown = { shared: someOf(sharedIn(external)), attachments: attachment && [attachment] };
  return { ...quote, ...shown, at: origin.date * 1000, forwarded: true, author: authorOf(origin) };
}

const someOf = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

function toPress(key: string, { message, from, data }: CallbackQuery): Inbound | undefined {
  if (!message || data === undefined) return undefined;
  return { type: 'inbound:press', key, address: addressOf(message), sender: personOf(from), data };
}

export function isPresent(member: ChatMember): boolean {
  return member.status === 'restricted' ? member.is_member : member.status !== 'left' && member.status !== 'kicked';
}

function toJoin(key: string, change: ChatMemberUpdated, bot: UserFromGetMe): Inbound | undefined {
  const { chat, from, old_chat_member: before, new_chat_member: after } = change;
  if (chat.type === 'private' || chat.type === 'channel' || isPresent(before) || !isPresent(after)) return undefined;
  const advice = after.status === 'administrator' ? undefined : privacyAdvice(bot);
  return { type: 'inbound:join', key, address: addressOf({ chat }), chatTitle: chat.title, by: personOf(from), advice };
}

function toMembers(key: string, message: Message): Inbound | undefined {
  const idsOf = (users: User[] = []): string[] => users.flatMap((user) => (user.is_bot ? [] : personOf(user).id));
  const [joined, left] = [
    idsOf(message.new_chat_members),
    idsOf(message.left_chat_member && [message.left_chat_member]),
  ];
  if (joined.length + left.length === 0) return undefined;
  return {
    type: 'inbound:members',
    key,
    address: addressOf({ chat: message.chat }),
    at: message.date * 1000,
    joined,
    left,
  };
}

/** Both the old and the new chat announce a move, in either order. They give one and the same event. */
function toMove({
  chat,
  migrate_from_chat_id: from = chat.id,
  migrate_to_chat_id: to = chat.id,
}: Message): Inbound | undefined {
  if (from === to) return undefined;
  const address: Address = { platform: 'telegram', type: 'group', chat: `${from}` };
  return { type: 'inbound:move', key: `move:${from}`, address, to: `${to}` };
}
