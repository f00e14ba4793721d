// A chat's notes. Its subtasks share them, so they always belong to the root session. They reach the model as
// appended messages: all of them once, then each change, and all again after a compaction.

import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { type Framed, frame, nest, notice } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import { mergeOrigins, noOrigin, type Origin, saidBy } from '../../session/origin.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { localTime } from '../../util/time.ts';
import { bytesOf } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';

const topic = 'memory';

/** Kept in the session's state, so that a chat without notes never queries for them. */
export const hasNotes = variable<true>('memory.notes');

function noteFrame({ id, authors, at, text }: Note, zone: string): Framed {
  const by = { from: authors.map(({ name }) => name).join(', '), id: authors.map((author) => author.id).join(', ') };
  return frame('quote', { note: id, ...by, time: localTime(at, zone) }, text);
}

/** `older` counts the notes that are left for `recall` to find. */
const notesFrame = (notes: readonly Note[], zone: string, older = 0): Framed =>
  nest(
    'context',
    { type: 'notes', 'more-in-recall': older || undefined },
    notes.map((note) => noteFrame(note, zone)),
  );

/** In a group only `recall` gives a private note, since it can tell who is asking. */
const isShownIn = ({ address }: Session, { origin }: Note): boolean => address.type === 'dm' || !origin?.private;

/** Tells a chat of a change that its own model did not make. */
export const notesChanged = defineAction<{ saved: Note } | { erased: string[] }>('memory.changed');

export const notesChangedHandler: Handler = notesChanged.handledBy(({ session, state, settings }, change) => {
  if ('saved' in change && !isShownIn(session, change.saved)) return [hasNotes.set(true)];
  const origin = 'saved' in change ? noteOrigin(change.saved) : noOrigin;
  const text =
    'saved' in change
      ? notesFrame([change.saved], settings.get(timezone))
      : notice('memory', `These notes were erased, so no longer rely on them: ${change.erased.join(', ')}.`);
  return [hasNotes.set(true), ...(state.shown[topic] ? [{ type: 'note', text, origin } as const] : [])];
});

/** As many of the newest notes as fit a quarter of a page. */
export function newestNotes(scope: Scope, notes: readonly Note[]): { text: Framed; origin: Origin } {
  const zone = scope.settings.get(timezone);
  let used = 0;
  const lastLeftOut = notes.findLastIndex((note) => {
    used += bytesOf(notesFrame([note], zone));
    return used > pageBytes(scope) / 4;
  });
  const older = Math.min(lastLeftOut + 1, notes.length - 1);
  const newest = notes.slice(older);
  return { text: notesFrame(newest, zone, older), origin: mergeOrigins(newest.map(noteOrigin)) };
}

export async function showNotes(core: Core, scope: Scope): Promise<Effect[]> {
  const { state, session } = scope;
  if (!hasNotes.get(state) || state.shown[topic]) return [];
  const notes = (await notesOf(core.store, session.rootId)).filter((note) => isShownIn(session, note));
  return [notes.length > 0 ? { type: 'note', topic, ...newestNotes(scope, notes) } : hasNotes.set(undefined)];
}

export const notesTable = `CREATE TABLE notes (
  position SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  id TEXT NOT NULL,
  note TEXT NOT NULL,
  UNIQUE (session_id, id)
)`;

export interface Note {
  /** Short enough to type. */
  id: string;
  text: string;
  /** The participants of the turn that saved it. */
  authors: Pick<Person, 'id' | 'name'>[];
  at: number;
  /** Absent in what 0.1.0 stored, which has its authors' voices. */
  origin?: Origin;
}

export const noteOrigin = ({ origin, authors }: Note): Origin =>
  origin ?? { ...mergeOrigins(authors.map(saidBy)), byModel: true };

export const isAuthor = ({ authors }: Note, { id }: Pick<Person, 'id'>): boolean =>
  authors.some((author) => author.id === id);

/** Oldest first. */
export async function notesOf(store: Store, chatId: string): Promise<Note[]> {
  const rows = await store.all<{ note: string }>(
    sql`SELECT note FROM notes WHERE session_id = ${chatId} ORDER BY position`,
  );
  return rows.map(({ note }) => JSON.parse(note));
}

/** Takes an id as people and models copy it: in any case, in brackets or after a `#`. */
export function findNote(notes: readonly Note[], typed: string): Note | undefined {
  return notes.find(({ id }) => id === typed.toLowerCase().replace(/\W/g, ''));
}

export function insertNote(chatId: string, note: Note): Change {
  return sql`
    INSERT INTO notes (session_id, id, note) VALUES (${chatId}, ${note.id}, ${JSON.stringify(note)}) ON CONFLICT DO NOTHING`;
}

export function updateNote(chatId: string, note: Note): Change {
  return sql`UPDATE notes SET note = ${JSON.stringify(note)} WHERE session_id = ${chatId} AND id = ${note.id}`;
}

export function deleteNote(chatId: string, { id }: Note): Change {
  return erasing`DELETE FROM notes WHERE session_id = ${chatId} AND id = ${id}`;
}
