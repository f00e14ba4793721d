// What a Telegram message shows besides its text, and whom a forward is from.
import type { Message, MessageOrigin } from 'grammy/types';
import type { InboundMessage, Shared } from '../adapter.ts';
import { coordinates, shared } from '../shared.ts';
import { personOf } from './content.ts';

type Showing = Pick<
  Message,
  'poll' | 'checklist' | 'contact' | 'venue' | 'location' | 'game' | 'invoice' | 'giveaway' | 'reply_markup'
>;

const fullName = (first: string, last = ''): string => `${first} ${last}`.trim();

export function sharedIn(message: Showing): Shared[] {
  const { poll, checklist, contact, venue, location = venue?.location, game, invoice, giveaway } = message;
  const where = coordinates(location?.latitude, location?.longitude);
  const options = poll?.options.map(({ text, voter_count: votes }) => `- ${text}${votes ? ` (votes: ${votes})` : ''}`);
  const tasks = checklist?.tasks.map(({ text, completion_date: done }) => `- [${done ? 'x' : ' '}] ${text}`);
  const links = message.reply_markup?.inline_keyboard.flat().map((key) => 'url' in key && `${key.text} (${key.url})`);
  return [
    ...shared('poll', poll?.question, options, poll?.explanation),
    ...shared('checklist', checklist?.title, tasks),
    ...(contact
      ? shared('contact', fullName(contact.first_name, contact.last_name), contact.phone_number, contact.vcard)
      : []),
    ...(venue ? shared('place', venue.title, venue.address, where) : shared('location', where)),
    ...shared(
      'card',
      game?.title,
      game?.description,
      game?.text,
      invoice?.title,
      invoice?.description,
      giveaway?.prize_description,
      links,
    ),
  ];
}

export function authorOf(origin: MessageOrigin): string | undefined {
  if (origin.type === 'user') return personOf(origin.sender_user).name;
  if (origin.type === 'hidden_user') return origin.sender_user_name;
  const { title } = (origin.type === 'chat' ? origin.sender_chat : origin.chat) ?? {};
  return origin.author_signature ? `${title} (${origin.author_signature})` : title;
}

/** A Bot API server older than 7.0 marks a forward with `forward_date` alone. */
export function forwardOf(message: Omit<Message, 'reply_to_message'>): Pick<InboundMessage, 'forwarded' | 'author'> {
  const { forward_origin: origin, via_bot: bot } = message;
  if (!origin && !bot && !message.is_automatic_forward && !('forward_date' in message)) return {};
  return { forwarded: true, author: origin ? authorOf(origin) : bot && personOf(bot).name };
}
