// How a person's message reads to the model, and whose words it holds.

import type { InboundMessage, Quote, Shared } from '../../adapters/adapter.ts';
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import { mergeOrigins, noOrigin, type Origin, outside, saidBy, unknownOrigin } from '../../session/origin.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import { localTime } from '../../util/time.ts';

/** The history usually has the bot's own message. Anyone else's may be what the question is about. */
const longestQuote = { own: 1000, other: 4096 };
const longestShared = 12_000;

/** Whoever sends one of these has made it herself. The others bring words from elsewhere. */
const ownKinds: readonly Shared['kind'][] = ['poll', 'checklist', 'location'];

type Content = Pick<InboundMessage, 'text' | 'forwarded' | 'author' | 'shared'>;

export const hasWords = ({ text, shared }: Content): boolean => text.trim() !== '' || Boolean(shared?.length);

const sourceOf = ({ forwarded, author }: Content): { forwarded?: true; author?: string } => ({
  forwarded: forwarded || undefined,
  author: author && oneLine(author),
});

const frameShared = ({ shared = [] }: Content): Framed[] =>
  shared.map(({ kind, text }) => frame('attachment', { kind }, shorten(text, longestShared / shared.length)));

function frameQuote(quote: Quote, zone: string): Framed {
  const { sender, fromBot, at, text, selected } = quote;
  const time = at ? localTime(at, zone) : undefined;
  // The bot's own message shows nothing more than the buttons of a card.
  if (fromBot) return frame('quote', { own: true, time, selected }, shorten(text, longestQuote.own));
  const attributes = { from: sender && oneLine(sender.name), id: sender?.id, time, ...sourceOf(quote), selected };
  return nest('quote', attributes, [plain(shorten(text, longestQuote.other)), ...frameShared(quote)]);
}

export function frameMessage(message: InboundMessage, zone: string, extras: readonly Framed[] = []): Framed {
  const { sender, quote, at, text } = message;
  const attributes = { from: oneLine(sender.name), id: sender.id, time: localTime(at, zone), ...sourceOf(message) };
  return nest('message', attributes, [
    quote && frameQuote(quote, zone),
    plain(text),
    ...frameShared(message),
    ...extras,
  ]);
}

function outsideWordsIn({ forwarded, shared = [] }: Content): Origin {
  return forwarded || shared.some(({ kind }) => !ownKinds.includes(kind)) ? outside('forward') : noOrigin;
}

export function messageOrigin(message: InboundMessage, ofQuotedReply = unknownOrigin): Origin {
  const { sender, quote } = message;
  const quoted = quote?.sender && !quote.fromBot ? [saidBy(quote.sender), outsideWordsIn(quote)] : [ofQuotedReply];
  return mergeOrigins([saidBy(sender), ...(quote ? quoted : []), outsideWordsIn(message)]);
}
