import { setImmediate } from 'node:timers/promises';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { announce, readersOf } from '../../features/memory/audience.ts';
import {
  copiesOf,
  fromRow,
  type KeptNote,
  type NoteRow,
  noteOrigin,
  selectNotes,
  updateNote,
} from '../../features/memory/notes.ts';
import { eraseNotes, withdrawNotes } from '../../features/memory/redaction.ts';
import { mergeOrigins, saidBy } from '../../session/origin.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { looseName } from '../../util/strings.ts';
import { NotFound, named, sessionNamed } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { owner } from '../places.ts';
import type { NoteLine, Page } from '../shapes.ts';

const texts = {
  saved: { en: 'Saved.', zh: '已保存。' },
  erased: { en: 'Erased.', zh: '已删除。' },
};

const rowsPerScan = 500;

/** Newest first. The words are matched here, since the two databases fold case differently. */
async function matchingRows({ store }: Core, before: number, search: string): Promise<NoteRow[]> {
  const words = search.split(/\s+/).map(looseName);
  const matches = (row: NoteRow): boolean => {
    const { id, text, authors } = fromRow(row);
    const all = looseName([id, text, ...authors.flatMap((author) => [author.name, author.id])].join(' '));
    return words.every((word) => all.includes(word));
  };
  const found: NoteRow[] = [];
  const limit = search ? rowsPerScan : rowsToRead;
  for (let from: number | undefined = before; from && found.length < rowsToRead; ) {
    const rows: NoteRow[] = await store.all<NoteRow>(
      sql`SELECT * FROM notes WHERE position < CAST(${from} AS BIGINT) ORDER BY position DESC LIMIT ${limit}`,
    );
    found.push(...rows.filter(matches));
    from = rows[limit - 1]?.position;
    // SQLite answers at once, so without this a long search would hold up every chat.
    if (search) await setImmediate();
  }
  return found;
}

export async function listNotes(core: Core, { before }: Cursor, search: string): Promise<Page<NoteLine>> {
  const { items, next } = toPage(await matchingRows(core, before, search), ({ position }) => [position]);
  const lines = items.map(async (row): Promise<NoteLine> => {
    const { text, authors, at, chatId } = fromRow(row);
    const isShared = (await core.sessions.get(chatId))?.address.type === 'group';
    const chat = await sessionNamed(core, chatId);
    return {
      id: String(row.position),
      text,
      authors: authors.map(named),
      audience: isShared ? 'group' : 'person',
      chat,
      at,
    };
  });
  return { items: await Promise.all(lines), next };
}

async function demandNote({ store }: Core, id: string): Promise<KeptNote> {
  const position = /^\d{1,9}$/.test(id) ? Number(id) : 0;
  const [note] = await selectNotes(store, sql`SELECT * FROM notes WHERE position = ${position}`);
  if (!note) throw new NotFound(id);
  return note;
}

/** The note keeps its authors and voices, since the owner may have changed only a word. Its shared copies change too. */
export async function editNote(core: Core, id: string, text: string): Promise<Handled> {
  const note = await demandNote(core, id);
  const changes: Change[] = [];
  for (const old of [note, ...(await copiesOf(core.store, note))]) {
    const origin = mergeOrigins([noteOrigin(old), saidBy(owner)]);
    const edited = { ...old, text: core.mask(text), origin, earlier: undefined };
    changes.push(...(await withdrawNotes(core, await readersOf(core, old.chatId), [old])));
    changes.push(updateNote(edited), ...(await announce(core, edited)));
  }
  return { reply: texts.saved, changes };
}

export async function eraseNote(core: Core, id: string): Promise<Handled> {
  return { reply: texts.erased, changes: await eraseNotes(core, [await demandNote(core, id)]) };
}
