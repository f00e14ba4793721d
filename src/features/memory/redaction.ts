// An erased note also leaves the conversations that it was copied into: as a quote, or as the call that saved it.
// What people and the model said in their own words stays, or anyone could blank a message by saving it as a note.

import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { redactJournal } from '../../session/journal.ts';
import type { Frame } from '../../session/parts.ts';
import type { Scope } from '../../session/scope.ts';
import { erasing } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { transcriptOrphaned } from '../../subtask/transcript.ts';
import { readersOf } from './audience.ts';
import { copiesOf, deleteNote, type KeptNote, type Note, notesChanged } from './notes.ts';

type Erased = Pick<Note, 'id' | 'text'>;

export const placeholder = '(erased)';

const redactionDue = defineAction<Erased[]>('memory.redact');

/** Takes these wordings out of every conversation that may hold them. Each session does so itself, between its steps. */
export async function withdrawNotes(core: Core, chatIds: readonly string[], notes: readonly Note[]): Promise<Change[]> {
  const erased = notes.map(({ id, text }) => ({ id, text }));
  const trees = await Promise.all(chatIds.map((id) => core.sessions.subtree(id)));
  return trees.flat().flatMap(({ id, kind }) => (kind === 'workflow' ? [] : redactionDue.post(id, erased)));
}

/** Erases notes with their shared copies, and tells their readers, except the session whose model knows already. */
export async function eraseNotes(core: Core, notes: readonly KeptNote[], except?: string): Promise<Change[]> {
  const all = [...notes, ...(await Promise.all(notes.map((note) => copiesOf(core.store, note)))).flat()];
  const changes = all.map(deleteNote);
  for (const chatId of new Set(all.map((note) => note.chatId))) {
    const here = all.filter((note) => note.chatId === chatId);
    const readers = await readersOf(core, chatId);
    const news = { erased: [...new Set(here.map(({ id }) => id))] };
    changes.push(...(await withdrawNotes(core, readers, here)));
    changes.push(...readers.flatMap((id) => (id === except ? [] : notesChanged.post(id, news))));
  }
  return changes;
}

function textIn(json: string): unknown {
  try {
    return JSON.parse(json).text;
  } catch {
    return undefined;
  }
}

/** A reviver for `JSON.parse`. Text in a frame is escaped, so only a real quote matches. */
function without(
  isGone: (id: string) => boolean,
  texts: ReadonlySet<string>,
  mask: Core['mask'],
): (key: string, value: unknown) => unknown {
  const quotes = /(<quote note="(\w+)"[^>]*>).*?<\/quote>/gs;
  return (_, value) => {
    if (typeof value === 'string')
      return value.replace(quotes, (quote, opening, id) => (isGone(id) ? `${opening}${placeholder}</quote>` : quote));
    const part = value as Partial<Frame> | null;
    if (part?.tag === 'quote' && part.attributes?.note && isGone(part.attributes.note))
      return { ...part, parts: [placeholder] };
    const call = value as { name?: unknown; arguments?: string; input?: { text?: unknown } } | null;
    if (call?.name !== 'remember') return value;
    const text = call.input?.text ?? textIn(call.arguments ?? '');
    if (typeof text !== 'string' || !texts.has(mask(text.trim()))) return value;
    const input = { text: placeholder };
    return { ...call, ...(call.input ? { input } : { arguments: JSON.stringify(input) }) };
  };
}

/** Blanks the quotes of the notes that are gone, and the calls that saved one of the `texts`. Only for a session's own step. */
export async function redactNotes(
  { store, mask }: Core,
  { session, state }: Scope,
  isGone: (id: string) => boolean,
  texts: readonly string[] = [],
): Promise<Change[]> {
  const clues = ['remember', '<quote note=', '{"note":'];
  const changes = await redactJournal(store, session, state, clues, without(isGone, new Set(texts), mask));
  // The mail that asked for this holds the notes' words too, so the commit must erase even if no journal row changed.
  changes.push(erasing`UPDATE sessions SET epoch = epoch WHERE id = ${session.id}`);
  // A subtask's transcript is removed, and is written afresh when it is next read.
  return session.kind === 'subtask'
    ? [...changes, transcriptOrphaned({ id: session.id, rootId: session.rootId })]
    : changes;
}

export function redactionHandler(core: Core): Handler {
  return redactionDue.handledBy((scope, notes) => {
    const texts = notes.map(({ text }) => text);
    return redactNotes(core, scope, (id) => notes.some((note) => note.id === id), texts);
  });
}
