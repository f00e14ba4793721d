import { splitPersonId } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { changeLevel, type NewLevel } from '../../gateway/commands/level.ts';
import { readId } from '../../gateway/commands/people.ts';
import { newChat, type Session, selectSessions } from '../../session/records.ts';
import { containing, sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { knownPerson, NotFound, ownerInConsole } from '../lookup.ts';
import { rowsToRead, toPage } from '../paging.ts';
import { owner } from '../places.ts';
import type { Page, PersonLine } from '../shapes.ts';

const texts = {
  notAnId: (typed: string): Text => ({
    en: `"${typed}" is not a person's id. Write it like telegram:1001; /whoami tells people theirs.`,
    zh: `“${typed}”不是用户 ID。请写成 telegram:1001 这样；用 /whoami 可以查看自己的 ID。`,
  }),
  onlyPretend: {
    en: 'A pretend member can have a level only in the playground group.',
    zh: '演练场里的虚拟成员只能在演练群里拥有等级。',
  },
};

async function showPerson({ store, authority }: Core, id: string): Promise<PersonLine> {
  const { name = '', handle } = (await knownPerson(store, id)) ?? {};
  const levels = await store.all<PersonLine['places'][number]>(sql`
    SELECT place AS id, level, COALESCE((SELECT name FROM sessions WHERE place = levels.place LIMIT 1), '') AS name
    FROM levels WHERE person = ${id} ORDER BY place`);
  const level = levels.find((place) => place.id === '')?.level ?? 0;
  return { id, name, handle, owner: authority.isOwner({ id }), level, places: levels.filter((place) => place.id) };
}

/** Whoever has spoken or has a level, in the order of their ids. A search reads names, handles and ids. */
export async function listPeople(core: Core, after: string, search: string): Promise<Page<PersonLine>> {
  const pattern = containing(search.replace(/^@(?=.)/, ''));
  const rows = await core.store.all<{ id: string }>(
    search
      ? sql`
        SELECT id FROM people WHERE id > ${after}
          AND LOWER(id || ' ' || name || ' ' || COALESCE(handle, '')) LIKE LOWER(${pattern}) ESCAPE '!'
        UNION SELECT person AS id FROM levels WHERE person > ${after} AND LOWER(person) LIKE LOWER(${pattern}) ESCAPE '!'
        ORDER BY id LIMIT ${rowsToRead}`
      : sql`
        SELECT id FROM (SELECT id FROM people WHERE id > ${after} ORDER BY id LIMIT ${rowsToRead}) AS spoken
        UNION SELECT id FROM (
          SELECT DISTINCT person AS id FROM levels WHERE person > ${after} ORDER BY person LIMIT ${rowsToRead}
        ) AS ranked ORDER BY id LIMIT ${rowsToRead}`,
  );
  const { items, next } = toPage(rows, ({ id }) => [id]);
  return { items: await Promise.all(items.map(({ id }) => showPerson(core, id))), next };
}

/** Levels outlast a group's chats. For a group that has only levels left, an unsaved chat stands in. */
async function chatIn({ sessions, store }: Core, place: string): Promise<Session | undefined> {
  const [chat] = await sessions.select(selectSessions`WHERE s.place = ${place} LIMIT 1`);
  if (chat || !(await store.get(sql`SELECT person FROM levels WHERE place = ${place} LIMIT 1`))) return chat;
  const { platform, account } = splitPersonId(place);
  return newChat({ platform, type: 'group', chat: account }, '', 0);
}

export async function setLevel(core: Core, typed: string, level: NewLevel, place?: string): Promise<Handled> {
  const id = readId(core, typed.trim(), 'console');
  if (!id) throw new UserError(texts.notAnId(oneLine(typed)));
  if (id.startsWith('playground:') && !place?.startsWith('playground:') && level !== 'reset' && level > 0)
    throw new UserError(texts.onlyPretend);
  const chat = place ? await chatIn(core, place) : ownerInConsole.chat;
  if (!chat) throw new NotFound(place ?? '');
  const target = (await knownPerson(core.store, id)) ?? { id, name: '' };
  return changeLevel(core, { person: owner, chat }, { target, level, here: Boolean(place) });
}
