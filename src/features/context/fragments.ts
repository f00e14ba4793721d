// The history cut into the smallest parts that can be left out alone, such as one overheard message, quote or note.

import type { Message } from '../../model/model.ts';
import { type FlatEntry, isRequest } from '../../session/entry.ts';
import { type Framed, splitAtTags } from '../../session/frame.ts';
import type { SessionEvent } from '../../session/state.ts';
import { isSummary } from './summary.ts';

export interface Fragment {
  /** Its message's place in the history, and its own place in that message. */
  index: number;
  part: number | 'images';
  text: string;
  /** It is what someone said to the model, and not what they quoted or attached. */
  isAsking?: boolean;
}

interface Part {
  tag: string;
  words: string;
}

const withheld = "[Left out, because the provider's content filter refused it.]";
/** The attributes that hold people's own words, such as a display name. */
const wording = / (?:from|name|title|url)="[^"]*"/g;

function partsOf(message: Message): Part[] {
  if (message.role === 'assistant')
    return [message.text, ...message.calls.map((call) => call.arguments)].map((words) => ({ tag: '', words }));
  const split = splitAtTags(message.text as Framed);
  return split.flatMap((words, at) => {
    if (at % 2 === 1) return [];
    const lines = isSummary(message) ? words.split(/(?<=\n)/) : [words];
    return lines.map((line, nth) => ({ tag: nth === 0 ? (split[at - 1] ?? '') : '', words: line }));
  });
}

export function fragmentsOf(history: readonly Message[]): Fragment[] {
  return history.flatMap((message, index) => {
    const fragments = partsOf(message).flatMap(({ tag, words }, part): Fragment[] => {
      const said = words.replace(withheld, '').trim();
      const text = [...(tag.match(wording) ?? []), said].join(' ').trim();
      const isAsking = isRequest(message) && said !== '' && /^<(message|\/quote)/.test(tag);
      return text && text !== '{}' ? [{ index, part, text, isAsking }] : [];
    });
    return message.role === 'user' && message.images?.length
      ? [...fragments, { index, part: 'images', text: '' }]
      : fragments;
  });
}

function without(message: Message, refused: ReadonlySet<Fragment['part']>): Message {
  if (message.role === 'assistant') {
    // Its reasoning is left out too, since that may repeat what was refused.
    const calls = message.calls.map((call, nth) => (refused.has(nth + 1) ? { ...call, arguments: '{}' } : call));
    return { role: 'assistant', text: refused.has(0) ? withheld : message.text, calls };
  }
  const text = partsOf(message)
    .map(({ tag, words }, part) =>
      refused.has(part) ? tag.replace(wording, '') + words.replace(/\S(.*\S)?/s, withheld) : tag + words,
    )
    .join('');
  return refused.has('images') ? { role: 'user', text: `${text}\n${withheld}` } : { ...message, text };
}

/** Puts a remark in the place of each of these fragments. Frames, calls and the order of messages stay as they are. */
export function withhold(history: readonly FlatEntry[], fragments: readonly Fragment[]): SessionEvent[] {
  return history.flatMap((message, index): SessionEvent[] => {
    const parts = new Set(fragments.filter((fragment) => fragment.index === index).map(({ part }) => part));
    return parts.size > 0
      ? [{ type: 'replaced', index, message: { ...without(message, parts), origin: message.origin } }]
      : [];
  });
}
