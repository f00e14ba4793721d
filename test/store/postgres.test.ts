import { describe, expect, onTestFinished, test } from 'vitest';
import { StoreUnavailable, sql } from '../../src/store/database.ts';
import { migrate } from '../../src/store/migrate.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { Store, topic } from '../../src/store/store.ts';
import { freshDatabase, sharedPostgres } from '../kit/databases.ts';
import { lacksPostgres, postgresSuite, queryPostgres } from '../kit/postgres.ts';
import { until } from '../kit/until.ts';

const news = topic<string>('news', 'shared');
const notes = { name: 'notes', steps: ['CREATE TABLE notes (text TEXT)', "INSERT INTO notes VALUES ('first')"] };

async function join(url: string) {
  const database = await openPostgres(url);
  onTestFinished(() => database.close());
  const store = new Store(database);
  const heard: string[] = [];
  store.on(news, (text) => heard.push(text));
  return { database, store, heard };
}

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('processes that start together take each step of a schema once', async () => {
    const url = await freshDatabase();
    const processes = await Promise.all([join(url), join(url), join(url)]);
    await Promise.all(processes.map(({ database }) => migrate(database, [notes])));
    expect(await queryPostgres(url, 'SELECT text FROM notes')).toEqual([{ text: 'first' }]);
  });

  test("another program's table of the same name is named", async () => {
    const url = await freshDatabase();
    await queryPostgres(url, 'CREATE TABLE notes (id int)');
    await expect(migrate((await join(url)).database, [notes])).rejects.toThrow(/"notes".*a database of its own/);
  });

  test('a value that cannot be sent fails its whole commit, and is no outage to wait out', async () => {
    const { database } = await join(await freshDatabase());
    await migrate(database, [notes]);
    const writes = ['fine', { id: 1n }].map((value) => sql`INSERT INTO notes VALUES (${value})`);
    await expect(database.write(writes)).rejects.toBeInstanceOf(TypeError);
    expect(await database.all(sql`SELECT text FROM notes`)).toEqual([{ text: 'first' }]);
  });

  test('reads that are asked for together share a connection, and one that fails harms no other', async () => {
    const { database } = await join(await freshDatabase());
    const read = (divisor) =>
      database.all(sql`SELECT pg_backend_pid() AS pid, 6 / CAST(${divisor} AS INTEGER) AS share`);
    const [first, failed, last] = await Promise.allSettled([1, 0, 3].map(read));
    expect([first.value[0].share, failed.status]).toEqual([6, 'rejected']);
    expect(last.value).toEqual([{ pid: first.value[0].pid, share: 2 }]);
  });

  test('hints of any size reach every process once, in order', async () => {
    const url = await freshDatabase();
    const [sender, listener] = [await join(url), await join(url)];
    const texts = ['same', 'same', '🙂\0'.repeat(20_000), 'x'.repeat(100_000), 'last'];
    for (const text of texts) sender.store.announce(news(text));
    await until(() => listener.heard.includes('last'), 'the hints');
    listener.store.announce(news('back'));
    await until(() => sender.heard.includes('back'), 'the answer');
    expect(sender.heard).toEqual([...texts, 'back']);
    expect(listener.heard).toEqual([...texts, 'back']);
  });

  test('a hint that may wait arrives by itself, in its place before a later one, and before a process leaves', async () => {
    const url = await freshDatabase();
    const [database, listener] = [await openPostgres(url), await join(url)];
    const [store, later] = [new Store(database), topic<string>('news', 'shared', { mayWait: true })];
    store.announce(later('alone'));
    await until(() => listener.heard.length === 1, 'the hint');
    for (const hint of [later('first'), news('second')]) store.announce(hint);
    await until(() => listener.heard.length === 3, 'both hints');
    store.announce(later('last'));
    await database.close();
    await until(() => listener.heard.length === 4, 'the last hint');
    expect(listener.heard).toEqual(['alone', 'first', 'second', 'last']);
  });

  test('a lost server is an outage, and reads, writes and hints all come back with it', async () => {
    const url = await freshDatabase();
    const server = await sharedPostgres();
    const [one, other] = [await join(url), await join(url)];
    const write = () => one.store.commit([sql`INSERT INTO notes VALUES ('later')`]);
    await migrate(one.database, [notes]);

    await server.crash();
    await expect(write()).rejects.toBeInstanceOf(StoreUnavailable);
    await expect(one.store.all(sql`SELECT 1`)).rejects.toBeInstanceOf(StoreUnavailable);
    await expect(migrate(one.database, [notes])).rejects.toBeInstanceOf(StoreUnavailable);
    await server.start();

    await write();
    expect(await other.store.all(sql`SELECT text FROM notes`)).toEqual([{ text: 'first' }, { text: 'later' }]);
    await until(() => {
      one.store.announce(news('again'));
      return other.heard.length > 0;
    }, 'hints to flow again');
  });
});
