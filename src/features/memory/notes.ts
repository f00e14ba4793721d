// A chat's notes. Its subtasks share them, so they always hang on the root session.
import type { Person } from '../../chat.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';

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
}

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

export function deleteNote(chatId: string, { id }: Note): Change {
  return erasing`DELETE FROM notes WHERE session_id = ${chatId} AND id = ${id}`;
}
