// Who can be reminded in a group: those who have spoken or been mentioned there. Not every platform lists members.
import { type Person, placeOf, splitPersonId } from '../chat.ts';
import type { Incoming } from '../feature.ts';
import type { Session } from '../session/records.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { looseName, oneLine } from '../util/strings.ts';

export const membersTable = `CREATE TABLE errand_chat_members (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  id TEXT NOT NULL,
  person TEXT NOT NULL,
  PRIMARY KEY (session_id, id)
) WITHOUT ROWID`;

const maxMentions = 5;

export function recordMembers({ chat, person: sender, message }: Incoming): Change[] {
  if (chat.address.type !== 'group') return [];
  const people = [sender, ...(message.mentions ?? []).slice(0, maxMentions)].filter(({ anonymous }) => !anonymous);
  return people.map(({ id, name, handle }) => {
    // A mention does not rename anyone: its words may be the sender's choice.
    const person = JSON.stringify({ id, name: oneLine(name), handle });
    return sql`
      INSERT INTO errand_chat_members (session_id, id, person) VALUES (${chat.id}, ${id}, ${person})
      ON CONFLICT (session_id, id) DO UPDATE SET person = excluded.person
      WHERE excluded.id = ${sender.id} AND errand_chat_members.person <> excluded.person`;
  });
}

/** Returns the members of the whole group or server, since all its topics have the same people. */
export async function membersOf(store: Store, { address }: Session): Promise<Person[]> {
  const rows = await store.all<{ person: string }>(sql`
    SELECT MAX(person) AS person FROM errand_chat_members JOIN sessions ON sessions.id = session_id
    WHERE place = ${placeOf(address) ?? null} GROUP BY errand_chat_members.id`);
  return rows.map((row) => JSON.parse(row.person));
}

/** An id comes before a handle, and a handle before a name, which anyone can take. */
export function findPeople(typed: string, people: readonly Person[]): Person[] {
  const bare = typed.replace(/^<?@!?|>$/g, '');
  const readings = [
    people.filter(({ id }) => id === bare || splitPersonId(id).account === bare),
    people.filter(({ handle }) => handle?.toLowerCase() === bare.toLowerCase()),
    people.filter(({ name }) => looseName(name) === looseName(bare)),
  ];
  return readings.find((found) => found.length > 0) ?? [];
}
