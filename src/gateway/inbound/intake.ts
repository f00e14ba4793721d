// Turns a person's message into input for the model.

import type { InboundMessage } from '../../adapters/adapter.ts';
import { ownerRank } from '../../authority/decide.ts';
import type { Core } from '../../core.ts';
import type { Handled, Incoming } from '../../feature.ts';
import { type Framed, frame, nest, notice, plain } from '../../session/frame.ts';
import { type Input, post } from '../../session/inbox.ts';
import {
  mergeOrigins,
  noOrigin,
  type Origin,
  outside,
  saidAloud,
  saidBy,
  unknownOrigin,
} from '../../session/origin.ts';
import type { Effect } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import type { Turn } from '../../session/state.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { localTime } from '../../util/time.ts';
import { silence } from '../prompts.ts';
import { isAddressed, type Occasion } from './trigger.ts';

/** The `data` of an input whose source is `message`. */
export type MessageData = {
  id?: string;
  occasion: Occasion;
  /** The sender's id, unless the sender is an owner. */
  member?: string;
};

const texts = {
  unreadable: (kind: string): Text => ({
    en: `I cannot read that kind of message (${kind}). Send text, an image or a file.`,
    zh: `我读不了这类消息（${kind}）。请发送文字、图片或文件。`,
  }),
};

const prompts = {
  unreadable: '[You cannot open this kind of attachment.]',
};

/** People send these as they would nod, and expect no answer. */
const gestures = ['sticker', 'animation', 'dice'];

const longestQuote = 1000;

export function frameMessage(message: InboundMessage, zone: string, extras: readonly Framed[] = []): Framed {
  const { sender, quote, forwarded, at, text } = message;
  const quotedFrom = quote?.fromBot
    ? { own: true }
    : { from: quote?.sender && oneLine(quote.sender.name), id: quote?.sender?.id };
  const attributes = {
    from: oneLine(sender.name),
    id: sender.id,
    time: localTime(at, zone),
    forwarded: forwarded || undefined,
  };
  return nest('message', attributes, [
    quote && frame('quote', quotedFrom, shorten(quote.text, longestQuote)),
    plain(text),
    ...extras,
  ]);
}

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, '');

/** The origin of the reply that a message quotes, if the history still has it. Platforms change a text's marks. */
async function quotedReplyOrigin(
  { sessions }: Core,
  { message: { quote }, chat }: Incoming,
): Promise<Origin | undefined> {
  const quoted = quote?.fromBot && lettersOf(quote.text);
  if (!quoted) return undefined;
  const { history } = await sessions.stateOf(chat);
  const reply = history.findLast((entry) => entry.role === 'assistant' && lettersOf(entry.text).includes(quoted));
  return reply?.origin && saidAloud(reply.origin);
}

export function messageOrigin({ sender, quote, forwarded }: InboundMessage, ofQuotedReply = unknownOrigin): Origin {
  const quoted = quote && (quote.sender && !quote.fromBot ? saidBy(quote.sender) : ofQuotedReply);
  return mergeOrigins([saidBy(sender), quoted ?? noOrigin, forwarded ? outside('forward') : noOrigin]);
}

export async function intake(core: Core, incoming: Incoming, occasion: Occasion): Promise<Handled> {
  const { message, person, chat, rank, settings } = incoming;
  const { unreadable } = message;
  const data: MessageData = { id: message.id, occasion, member: rank < ownerRank ? person.id : undefined };
  const extras = unreadable ? [frame('attachment', { kind: unreadable }, prompts.unreadable)] : [];
  const input: Input = {
    type: 'input',
    source: 'message',
    text: frameMessage(message, settings.get(timezone), extras),
    origin: messageOrigin(message, message.quote && (await quotedReplyOrigin(core, incoming))),
    actor: { people: [person] },
    joins: 'any',
    urgent: true,
    data,
  };
  const changes = core.postWithAttachments(incoming, input);
  if (changes) return { changes };
  if (message.text || !unreadable) return { changes: post(chat.id, input) };
  return isAddressed(incoming) && !gestures.includes(unreadable) ? { reply: texts.unreadable(unreadable) } : {};
}

/** Nobody asked for this turn: the bot only joins in, and may stay silent. */
export function isUninvited({ inputs }: Turn): boolean {
  return inputs.every(({ source, data }) => source === 'message' && (data as MessageData).occasion === 'ambient');
}

const ambientPrompt = `The next message was not addressed to you. Join in briefly if you have something to add, else reply just ${silence}.`;

/** Tells the model when none of the messages that it is about to read asks for an answer. */
export function noteAmbient(inputs: readonly Input[]): Effect[] | undefined {
  const messages = inputs.filter(({ source }) => source === 'message');
  const unasked =
    messages.length > 0 && messages.every(({ data }) => (data as MessageData | undefined)?.occasion === 'ambient');
  return unasked ? [{ type: 'note', text: notice('ambient', ambientPrompt), origin: noOrigin }] : undefined;
}
