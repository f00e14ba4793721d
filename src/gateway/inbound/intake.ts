// Turns a person's message into input for the model.

import { ownerRank } from '../../authority/decide.ts';
import type { Core } from '../../core.ts';
import type { Handled, Incoming } from '../../feature.ts';
import { frame, notice } from '../../session/frame.ts';
import { type Input, post } from '../../session/inbox.ts';
import { noOrigin, type Origin, saidAloud } from '../../session/origin.ts';
import type { Effect } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import type { Turn } from '../../session/state.ts';
import type { Text } from '../../util/text.ts';
import { silence } from '../prompts.ts';
import { frameMessage, hasWords, messageOrigin } from './framing.ts';
import { isAddressed, type Occasion } from './trigger.ts';

/** The `source` of an input that gives an earlier message's new words. */
export const editSource = 'edit';

/** An edit only comes along with a turn, and is no reason for it. */
export const causesOf = ({ inputs }: Turn): Turn['inputs'] => inputs.filter(({ source }) => source !== editSource);

/** The `data` of an input whose source is `message`. */
export type MessageData = {
  id?: string;
  /** When it was sent. */
  at?: number;
  occasion: Occasion;
  /** The sender's id, unless the sender is an owner. */
  member?: string;
  /** It came as a voice message. */
  isSpoken?: true;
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

export async function intake(core: Core, incoming: Incoming, occasion: Occasion): Promise<Handled> {
  const { message, person, chat, rank, settings } = incoming;
  const { unreadable } = message;
  const data: MessageData = {
    id: message.id,
    at: message.at,
    occasion,
    member: rank < ownerRank ? person.id : undefined,
  };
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
  const changes = await core.postWithAttachments(core, incoming, input);
  if (changes) return { changes };
  if (hasWords(message) || !unreadable) return { changes: post(chat.id, input) };
  return isAddressed(incoming) && !gestures.includes(unreadable) ? { reply: texts.unreadable(unreadable) } : {};
}

/** Nobody asked for this turn: the bot only joins in, and may stay silent. */
export function isUninvited(turn: Turn): boolean {
  return causesOf(turn).every(
    ({ source, data }) => source === 'message' && (data as MessageData).occasion === 'ambient',
  );
}

const ambientPrompt = `The next message was not addressed to you. Join in briefly if you have something to add, else reply just ${silence}.`;

/** Tells the model when none of the messages that it is about to read asks for an answer. */
export function noteAmbient(inputs: readonly Input[]): Effect[] | undefined {
  const messages = inputs.filter(({ source }) => source === 'message');
  const unasked =
    messages.length > 0 && messages.every(({ data }) => (data as MessageData | undefined)?.occasion === 'ambient');
  return unasked ? [{ type: 'note', text: notice('ambient', ambientPrompt), origin: noOrigin }] : undefined;
}
