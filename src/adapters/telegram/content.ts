// What a Telegram message says, and who says it.

import type { Message, MessageEntity, User, UserFromGetMe } from 'grammy/types';
import type { Person } from '../../chat.ts';
import { languageOfTag } from '../../util/text.ts';
import type { InboundMessage } from '../adapter.ts';

interface Content {
  text: string;
  mentionsBot: boolean;
  mentions?: Person[];
}

export const textLimit = 4096;

// The accounts that Telegram shows for everyone who posts as a group, as a channel, or from a linked channel.
const placeholders = new Set([1087968824, 136817688, 777000]);

export function personOf({ id, first_name, last_name, username, language_code }: User): Person {
  const person = {
    id: `telegram:${id}`,
    name: last_name ? `${first_name} ${last_name}` : first_name,
    handle: username,
    ...(language_code && { language: languageOfTag(language_code) }),
  };
  return placeholders.has(id) ? { ...person, anonymous: true } : person;
}

export function senderOf({ sender_chat: chat, from }: Pick<Message, 'sender_chat' | 'from'>): Person | undefined {
  if (chat) return { id: `telegram:${chat.id}`, name: chat.title ?? 'Anonymous', anonymous: true };
  return from && personOf(from);
}

/** The text or caption, with what its entities hide written out: where links lead, and who is mentioned. */
export function textOf(message: Omit<Message, 'reply_to_message'>): string {
  const source = message.text ?? message.caption ?? (message.rich_message ? richText(message.rich_message) : '');
  let text = '';
  let copied = 0;
  for (const entity of entitiesOf(message)) {
    const end = entity.offset + entity.length;
    if (entity.type === 'text_link') text += `${source.slice(copied, end)} (${entity.url})`;
    else if (entity.type === 'text_mention') text += `${source.slice(copied, entity.offset)}@${nameIn(entity.user)}`;
    else continue;
    copied = end;
  }
  return text + source.slice(copied);
}

/** The words of each message that has any, with what separates them from the next. */
function wordsIn(messages: Message[]): { id: string; text: string }[] {
  // A long text is cut at a break, which is dropped. Only a piece of the full length was cut within a word.
  return messages
    .map((each) => ({
      id: `${each.message_id}`,
      words: textOf(each),
      gap: each.text?.length === textLimit ? '' : '\n',
    }))
    .filter(({ words }) => words)
    .map(({ id, words, gap }, index, all) => ({ id, text: index < all.length - 1 ? words + gap : words }));
}

/** Each message's share of `text`, if there are several. The first may have lost a mention of the bot. */
export function piecesOf(messages: Message[], text: string): InboundMessage['pieces'] {
  const [first, ...rest] = wordsIn(messages);
  if (!first || rest.length === 0) return undefined;
  const restLength = rest.reduce((sum, piece) => sum + piece.text.length, 0);
  return [{ id: first.id, text: text.slice(0, -restLength) }, ...rest];
}

export function contentOf(messages: Message[], bot: UserFromGetMe): Content {
  const text = wordsIn(messages)
    .map((piece) => piece.text)
    .join('');
  if (!text.includes('@')) return { text, mentionsBot: false };
  const handle = `@${bot.username}(?!\\w)`;
  // Telegram's own command entity stops at a dot, so it misses the suffix of `/session.set@bot`.
  const address = new RegExp(`^(?:${handle}[\\s,:，：]*|(/[\\w.]+)${handle})`, 'i');
  // It makes no entity of a mention that directly follows a Chinese word either.
  const mention = new RegExp(`(?<![\\w/])${handle}`, 'i');
  const users = messages.flatMap(entitiesOf).flatMap((entity) => (entity.type === 'text_mention' ? entity.user : []));
  const others = users.filter(({ id }) => id !== bot.id).map(personOf);
  return {
    text: text.replace(address, '$1'),
    mentionsBot: address.test(text) || mention.test(text),
    mentions: others.length > 0 ? others : undefined,
  };
}

function entitiesOf(message: Pick<Message, 'entities' | 'caption_entities'>): MessageEntity[] {
  return message.entities ?? message.caption_entities ?? [];
}

function nameIn(user: User): string {
  return (user.is_bot && user.username) || personOf(user).name;
}

/**
 * The words of a rich message, a block to a line. It goes by field and not by kind of block, since there are dozens
 * of kinds and Telegram keeps adding more.
 */
function richText(block: unknown): string {
  if (!block) return '';
  if (Array.isArray(block)) return block.map(richText).filter(Boolean).join('\n');
  const { label, summary, blocks, items, cells, caption, credit } = block as Record<string, unknown>;
  const rows = Array.isArray(cells) ? cells.map((row: unknown[]) => row.map(inlineText).join(' | ')) : [];
  const parts = [inlineText(summary), inlineText(block), richText(blocks ?? items), ...rows];
  const text = [...parts, inlineText(caption), inlineText(credit)].filter(Boolean).join('\n');
  return label ? `${label} ${text}` : text;
}

function inlineText(node: unknown): string {
  if (typeof node === 'string') return node;
  if (!node) return '';
  if (Array.isArray(node)) return node.map(inlineText).join('');
  const { text, alternative_text, expression, url } = node as Record<string, unknown>;
  const words = inlineText(text ?? alternative_text ?? expression);
  return url && url !== words ? `${words} (${url})` : words;
}
