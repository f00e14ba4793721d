// What the model is told about a chat's notes and its earlier messages.

import { type Framed, frame, nest, notice } from '../../session/frame.ts';
import { localTime } from '../../util/time.ts';
import type { Note } from './notes.ts';

function noteFrame({ id, authors, at, text }: Note, zone: string): Framed {
  const by = { from: authors.map(({ name }) => name).join(', '), id: authors.map((author) => author.id).join(', ') };
  return frame('quote', { note: id, ...by, time: localTime(at, zone) }, text);
}

export const memoryPrompts = {
  remember: 'Save a lasting fact or preference for this chat, in one sentence.',
  recall: "Search this chat's notes and past messages by a few words, or from a date (YYYY-MM-DD).",
  forget: 'Erase a note by its id, which recall shows. To correct a note, erase it and remember anew.',
  group: { name: 'memory', summary: 'forget a note' },

  overheard: (messages: readonly Framed[]): Framed => nest('context', { type: 'overheard' }, messages),
  /** `older` counts the notes that are left for `recall` to find. */
  notes: (notes: readonly Note[], zone: string, older = 0): Framed =>
    nest(
      'context',
      { type: 'notes', 'more-in-recall': older || undefined },
      notes.map((note) => noteFrame(note, zone)),
    ),
  found: (messages: readonly Framed[]): Framed => nest('context', { type: 'past messages' }, messages),
  erased: (ids: readonly string[]): Framed =>
    notice('memory', `These notes were erased, so no longer rely on them: ${ids.join(', ')}.`),

  saved: (id: string): string => `Saved as note ${id}.`,
  redacted: '(erased)',
  forgotten: 'Erased.',
  noSuchNote: 'There is no such note in this chat. recall shows their ids.',
  full: (limit: number, holder: 'chat' | 'person'): string =>
    `Not saved: a ${holder} can keep ${limit} notes here. Erase one that is out of date first.`,
  nothingFound: 'Nothing was found. Every word must match, so try fewer, shorter or other words.',
  moreBefore: 'There are earlier ones. Add a word, or give "since" to read on from a date.',
  moreAfter: (since: string): string => `There are later ones. Go on with "since": "${since}".`,
  badDate: 'Give "since" as YYYY-MM-DD, or with a time as YYYY-MM-DD HH:MM.',
};
