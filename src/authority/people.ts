// The names and handles of the people who have spoken. They are for showing and finding, and carry no rights.
import { LRUCache } from 'lru-cache';
import { type Person, splitPersonId } from '../chat.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { oneLine } from '../util/strings.ts';

export const peopleTable = `CREATE TABLE people (
  id TEXT PRIMARY KEY,
  platform TEXT NOT NULL,
  name TEXT NOT NULL,
  handle TEXT,
  anonymous INTEGER NOT NULL
);
CREATE INDEX people_by_handle ON people (handle, platform)`;

interface Row {
  id: string;
  name: string;
  handle: string | null;
  anonymous: number;
}

function fromRow({ id, name, handle, anonymous }: Row): Person {
  return { id, name, handle: handle ?? undefined, anonymous: anonymous === 1 || undefined };
}

const signatureOf = ({ name, handle = '' }: Person): string => `${handle.toLowerCase()} ${oneLine(name)}`;

export async function personById(store: Store, id: string): Promise<Person | undefined> {
  const row = await store.get<Row>(sql`SELECT * FROM people WHERE id = ${id}`);
  return row && fromRow(row);
}

/** At most one on each platform: whoever was last seen with it. */
export async function peopleByHandle(store: Store, handle: string): Promise<Person[]> {
  return (await store.all<Row>(sql`SELECT * FROM people WHERE handle = ${handle.toLowerCase()}`)).map(fromRow);
}

interface LevelEntry {
  id: string;
  /** Empty for someone who has never spoken. */
  name: string;
  level: number;
}

/** The levels that were set for one place, or for everywhere, the highest first. */
export function listLevels(store: Store, limit: number, place = ''): Promise<LevelEntry[]> {
  return store.all<LevelEntry>(sql`
    SELECT person AS id, COALESCE(name, '') AS name, level FROM levels LEFT JOIN people ON people.id = person
    WHERE place = ${place} ORDER BY level DESC LIMIT ${limit}`);
}

/** Keeps the `people` table up to date, without a write for every message. */
export class Directory {
  readonly #store: Store;
  /** Holds only what was read back from the store, so that a write whose commit failed is tried again. */
  readonly #stored = new LRUCache<string, string>({ max: 2000 });

  constructor(store: Store) {
    this.#store = store;
  }

  /** Gives no changes unless the person is new, or has a new name or handle. */
  async note(person: Person): Promise<Change[]> {
    const { id, name, anonymous = false } = person;
    const signature = signatureOf(person);
    if (this.#stored.get(id) === signature) return [];
    const known = await personById(this.#store, id);
    if (known && signatureOf(known) === signature) {
      this.#stored.set(id, signature);
      return [];
    }
    this.#stored.delete(id);
    const { platform } = splitPersonId(id);
    const handle = person.handle?.toLowerCase() ?? null;
    return [
      sql`UPDATE people SET handle = NULL WHERE handle = ${handle} AND platform = ${platform}`,
      sql`
        INSERT INTO people (id, platform, name, handle, anonymous)
        VALUES (${id}, ${platform}, ${oneLine(name)}, ${handle}, ${Number(anonymous)})
        ON CONFLICT (id) DO UPDATE SET name = excluded.name, handle = excluded.handle`,
    ];
  }
}
