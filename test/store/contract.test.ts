import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { post, readInbox } from '../../src/session/inbox.ts';
import { insertSession, newChat, sessionSchema } from '../../src/session/records.ts';
import { Conflict, type Database, guarded, sql } from '../../src/store/database.ts';
import { migrate } from '../../src/store/migrate.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { freshDatabase } from '../kit/databases.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { scratchFolder } from '../kit/scratch.ts';

const things = {
  name: 'things',
  steps: [
    `CREATE TABLE things (id SERIAL KEY, name TEXT UNIQUE, amount INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE parts (thing TEXT NOT NULL REFERENCES things (name) ON DELETE CASCADE)`,
  ],
};
const add = (name: string, amount = 0) => sql`INSERT INTO things (name, amount) VALUES (${name}, ${amount})`;
const raise = (name: string) => sql`UPDATE things SET amount = amount + 1 WHERE name = ${name}`;
const times = <T>(count: number, act: (index: number) => Promise<T>) =>
  Promise.allSettled(Array.from({ length: count }, (_, index) => act(index)));
const successes = (outcomes: PromiseSettledResult<unknown>[]) => {
  for (const outcome of outcomes) if (outcome.status === 'rejected') expect(outcome.reason).toBeInstanceOf(Conflict);
  return outcomes.filter(({ status }) => status === 'fulfilled').length;
};

function contract(connect: () => Promise<Database>) {
  async function open() {
    const database = await connect();
    onTestFinished(() => database.close());
    await migrate(database, [things, sessionSchema]);
    const names = async () =>
      (await database.all<{ name: string }>(sql`SELECT name FROM things ORDER BY name`)).map((row) => row.name);
    return { database, store: new Store(database), names };
  }

  test('a commit that meets a failed guard, a duplicate or a missing parent is a conflict and writes nothing', async () => {
    const { database, names } = await open();
    await database.write([add('kept')]);
    for (const spoiler of [
      guarded`UPDATE things SET amount = 1 WHERE name = ${'absent'}`,
      guarded`DELETE FROM things WHERE name = ${'absent'}`,
      guarded`INSERT INTO things (name) VALUES (${'kept'}) ON CONFLICT (name) DO NOTHING`,
      add('kept'),
      sql`INSERT INTO parts (thing) VALUES (${'absent'})`,
    ]) {
      await expect(database.write([add('before'), spoiler, raise('kept')])).rejects.toBeInstanceOf(Conflict);
    }
    await database.write([guarded`UPDATE things SET amount = 1 WHERE name = ${'kept'} AND amount = 0`, raise('kept')]);
    expect(await names()).toEqual(['kept']);
  });

  test('a mistake in a query is neither a conflict nor an outage, and spoils no later commit', async () => {
    const { database, names } = await open();
    await expect(database.write([add('a'), sql`DELETE FROM nowhere`])).rejects.toThrow(/nowhere/);
    await expect(database.write([sql`DELETE FROM nowhere`])).rejects.not.toBeInstanceOf(Conflict);
    await database.write([add('b')]);
    expect(await names()).toEqual(['b']);
  });

  test('large integers, counts and sums are numbers', async () => {
    const { database } = await open();
    await database.write([add('a', Number.MAX_SAFE_INTEGER - 1), add('b', 1)]);
    expect(await database.all(sql`SELECT COUNT(*) AS n, SUM(amount) AS total, MAX(id) AS last FROM things`)).toEqual([
      { n: 2, total: Number.MAX_SAFE_INTEGER, last: 2 },
    ]);
  });

  test('any JSON comes back as it went in, and bare text with NUL can be stored and found', async () => {
    const { database, store, names } = await open();
    const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)) });
    const roundTrip = fc.asyncProperty(anyText, async (text) => {
      const json = JSON.stringify(`\0'$1?\\${text}`);
      await database.write([sql`DELETE FROM things`, add(json)]);
      expect(await names()).toEqual([json]);
    });
    await fc.assert(roundTrip, { seed: 9, numRuns: 50 });
    await database.write([add('a\0b', 7)]);
    expect(await store.get(sql`SELECT amount FROM things WHERE name = ${'a\0b'}`)).toEqual({ amount: 7 });
  });

  test('text sorts by its bytes, and a serial key is never used again', async () => {
    const { database, names } = await open();
    await database.write([add('a'), add('_'), add('B'), add('last')]);
    await database.write([sql`DELETE FROM things WHERE name = 'last'`, add('中')]);
    expect(await names()).toEqual(['B', '_', 'a', '中']);
    expect(await database.all(sql`SELECT id FROM things WHERE name = '中'`)).toEqual([{ id: 5 }]);
  });

  test('of commits that race for one version, one wins', async () => {
    const { database } = await open();
    await database.write([add('a')]);
    const claim = () => database.write([guarded`UPDATE things SET amount = 1 WHERE name = 'a' AND amount = 0`]);
    expect(successes(await times(20, claim))).toBe(1);
  });

  test('a guard on a count holds against commits at the same moment', async () => {
    const { database, names } = await open();
    await times(8, names);
    const addIfRoom = (index: number) =>
      database.write([
        add(`thing ${index}`),
        guarded`UPDATE things SET amount = 1 WHERE name = ${`thing ${index}`} AND (SELECT COUNT(*) FROM things) <= 3`,
        ...Array.from({ length: 50 }, () => raise(`thing ${index}`)),
      ]);
    expect(successes(await times(20, addIfRoom))).toBe(3);
  });

  test('commits that take the same rows in opposite orders all succeed', async () => {
    const { database } = await open();
    await database.write([add('a'), add('b')]);
    const slowly = (name: string) => Array.from({ length: 200 }, () => raise(name));
    const cross = (index: number) => database.write((index % 2 ? ['a', 'b'] : ['b', 'a']).flatMap(slowly));
    await times(2, () => database.all(sql`SELECT 1`));
    expect(successes(await times(2, cross))).toBe(2);
    expect(await database.all(sql`SELECT amount FROM things`)).toEqual([{ amount: 400 }, { amount: 400 }]);
  });

  test('keyed mail replaces mail that is posted at the same moment, and mail for a deleted session is dropped', async () => {
    const { store } = await open();
    const chat = newChat({ platform: 'telegram', type: 'dm', chat: '1' }, 'chat', 0);
    const mail = (key?: string) => store.commit(post(chat.id, { type: 'action', handler: 'any' }, { key }));
    await store.commit(insertSession(chat));
    expect(successes(await times(30, () => mail('one')))).toBe(30);
    expect(await readInbox(store, chat.id, 1)).toHaveLength(1);

    const remove = () => store.commit([sql`DELETE FROM sessions WHERE id = ${chat.id}`]);
    expect(successes(await times(30, (index) => (index === 10 ? remove() : mail())))).toBe(30);
    expect(await readInbox(store, chat.id, 1)).toEqual([]);
  });

  test('a schema moves forward whole or not at all, and a newer one is refused', async () => {
    const { database } = await open();
    const addColumn = 'ALTER TABLE things ADD COLUMN note TEXT';
    await expect(migrate(database, [{ ...things, steps: [...things.steps, addColumn, 'NONSENSE'] }])).rejects.toThrow();
    await migrate(database, [{ ...things, steps: [...things.steps, addColumn] }]);
    expect(await database.all(sql`SELECT note FROM things`)).toEqual([]);
    await expect(migrate(database, [things])).rejects.toThrow(/written by a newer Errand/);
  });
}

describe('on SQLite', () =>
  contract(async () => {
    const dir = scratchFolder();
    return openSqlite(dir);
  }));

describe.skipIf(lacksPostgres)(postgresSuite, () => contract(async () => openPostgres(await freshDatabase())));
