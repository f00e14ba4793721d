// The `notes` table, and how a model reads a note. A chat's subtasks share its notes, so each belongs to a root session.

import type { Person } from '../../chat.ts';
import { defineAction } from '../../session/actions.ts';
import { type Framed, frame, nest } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import { mergeOrigins, type Origin, saidBy } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { containing, erasing, type Query, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { localTime } from '../../util/time.ts';
import { bytesOf } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';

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

/** Tells a chat of a change that its own model did not make. */
export const notesChanged = defineAction<{ saved: Pick<Note, 'id'> } | { erased: string[] }>('memory.changed');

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
  /** The notes that it replaced while other people's words were in view, oldest first. No model is shown them. */
  earlier?: KeptNote[];
  /** Set on a copy that its author shared in a group: the id of the DM that has the original, under the same id. */
  sharedFrom?: string;
}

export interface KeptNote extends Note {
  /** The chat that keeps it, which decides its audience. */
  chatId: string;
}

export const noteOrigin = ({ origin, authors }: Note): Origin =>
  origin ?? { ...mergeOrigins(authors.map(saidBy)), byModel: true };

export const isAuthor = ({ authors }: Note, { id }: Pick<Person, 'id'>): boolean =>
  authors.some((author) => author.id === id);

export interface NoteRow {
  position: number;
  session_id: string;
  note: string;
}

export const fromRow = ({ session_id, note }: NoteRow): KeptNote => ({ ...JSON.parse(note), chatId: session_id });

/** Takes a query for `NoteRow`s. */
export async function selectNotes(store: Store, query: Query): Promise<KeptNote[]> {
  return (await store.all<NoteRow>(query)).map(fromRow);
}

/** Those that were saved in this chat, oldest first. `notesFor` adds those that follow a person. */
export function notesOf(store: Store, chatId: string): Promise<KeptNote[]> {
  return selectNotes(store, sql`SELECT * FROM notes WHERE session_id = ${chatId} ORDER BY position`);
}

/** Those that one of these accounts wrote, in any chat. */
export async function notesBy(store: Store, accounts: readonly string[]): Promise<KeptNote[]> {
  const found = new Map<string, KeptNote>();
  for (const id of accounts) {
    const query = sql`SELECT * FROM notes WHERE note LIKE ${containing(JSON.stringify(id))} ESCAPE '!' ORDER BY position`;
    for (const note of await selectNotes(store, query))
      if (isAuthor(note, { id })) found.set(note.chatId + note.id, note);
  }
  return [...found.values()];
}

/** The copies of a DM's note that its author has shared in groups. */
export async function copiesOf(store: Store, { id, chatId }: KeptNote): Promise<KeptNote[]> {
  const namesakes = await selectNotes(store, sql`SELECT * FROM notes WHERE id = ${id}`);
  return namesakes.filter(({ sharedFrom }) => sharedFrom === chatId);
}

/** Takes an id as people and models copy it: in any case, in brackets or after a `#`. */
export function findNote<Kind extends Note>(notes: readonly Kind[], typed: string): Kind | undefined {
  return notes.find(({ id }) => id === typed.toLowerCase().replace(/\W/g, ''));
}

export function insertNote({ chatId, ...note }: KeptNote): Change {
  return sql`
    INSERT INTO notes (session_id, id, note) VALUES (${chatId}, ${note.id}, ${JSON.stringify(note)}) ON CONFLICT DO NOTHING`;
}

export function updateNote({ chatId, ...note }: KeptNote): Change {
  return erasing`UPDATE notes SET note = ${JSON.stringify(note)} WHERE session_id = ${chatId} AND id = ${note.id}`;
}

export function deleteNote({ chatId, id }: KeptNote): Change {
  return erasing`DELETE FROM notes WHERE session_id = ${chatId} AND id = ${id}`;
}
