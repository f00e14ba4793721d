import { existsSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import type { ConfigFile } from '../../config/config.ts';
import type { Param } from '../../store/database.ts';
import { migrate } from '../../store/migrate.ts';
import { lockFolder, openSqlite, sqliteFile } from '../../store/sqlite.ts';
import { UserError } from '../../util/errors.ts';
import {
  columnsOf,
  DamagedBackup,
  emptying,
  quoted,
  type Snapshot,
  type StagedDatabase,
  stagingIn,
  type Table,
} from './format.ts';

/** A search index is left out, since its triggers fill it as the rows are restored. */
function namesIn(db: Sqlite.Database): string[] {
  const query = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name != 'formats'
      AND name NOT IN (SELECT name FROM pragma_table_list WHERE type IN ('virtual', 'shadow'))`;
  return db.prepare<[], string>(query).pluck().all();
}

/** An integer that a number cannot hold, such as a Discord id, is saved as text. Its column makes it one again. */
function exactly(value: Param | bigint): Param {
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function snapshotOf(db: Sqlite.Database): Snapshot {
  db.exec('BEGIN');
  const pairs = (query: string): [string, number][] => db.prepare<[], [string, number]>(query).raw().all();
  const lastKeys = new Map(pairs('SELECT name, seq FROM sqlite_sequence'));
  const columns = db.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck();
  return {
    formats: Object.fromEntries(pairs('SELECT name, version FROM formats')),
    tables: namesIn(db).map((name) => ({ name, columns: columns.all(name), lastKey: lastKeys.get(name) })),
    *rowsOf(table) {
      const select = db.prepare<[], (Param | bigint)[]>(`SELECT ${columnsOf(table)} FROM ${quoted(table.name)}`);
      for (const row of select.raw().safeIntegers().iterate()) yield row.map(exactly);
    },
    end: () => db.exec('COMMIT'),
  };
}

function finish(db: Sqlite.Database, tables: readonly Table[]): void {
  if (db.prepare('PRAGMA foreign_key_check').get()) throw new DamagedBackup('a row refers to one that is missing');
  for (const { name, lastKey } of tables.filter((table) => table.lastKey !== undefined)) {
    db.prepare('DELETE FROM sqlite_sequence WHERE name = ?').run(name);
    db.prepare('INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)').run(name, lastKey);
  }
  // Only the main file is moved into place, so it is closed with nothing left in a journal.
  db.exec('COMMIT').close();
}

/** Locks the data folder, and returns the function that unlocks it. */
export function holdDataFolder(dataDir: string): () => void {
  try {
    const lock = lockFolder(dataDir);
    return () => lock.close();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`Errand is running on ${dataDir}. Stop it, and restore again.`);
  }
}

export async function withSnapshot<T>({ values }: ConfigFile, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  const file = sqliteFile(values.dataDir);
  if (!existsSync(file)) throw new UserError(`There is nothing to back up: ${file} does not exist. Check --config.`);
  let db: Sqlite.Database | undefined;
  try {
    db = new Sqlite(file, { readonly: true });
    return await use(snapshotOf(db));
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError)) throw error;
    throw new UserError(`${file} cannot be read (${error.message}). "errand doctor" checks it.`);
  } finally {
    db?.close();
  }
}

/** Refuses while Errand runs, and keeps it from starting. The new database is a file in the staging folder. */
export async function withStagedDatabase<T>(
  { values: { dataDir } }: ConfigFile,
  use: (staged: StagedDatabase) => Promise<T>,
): Promise<T> {
  const staging = stagingIn(dataDir);
  const release = holdDataFolder(dataDir);
  let db!: Sqlite.Database;
  const staged: StagedDatabase = {
    isOccupied: existsSync(sqliteFile(dataDir)),
    async define(schemas) {
      const database = openSqlite(staging);
      await migrate(database, schemas).finally(() => database.close());
      db = new Sqlite(sqliteFile(staging));
      db.exec('PRAGMA journal_mode = DELETE; PRAGMA foreign_keys = OFF; PRAGMA cache_size = -4000; BEGIN');
      db.exec(emptying(namesIn(db)));
      return namesIn(db);
    },
    insert(table, rows) {
      const slots = table.columns.map(() => '?').join(', ');
      const insert = db.prepare(`INSERT INTO ${quoted(table.name)} (${columnsOf(table)}) VALUES (${slots})`);
      for (const row of rows) insert.run(row);
    },
    finish: (tables) => finish(db, tables),
    adopt: () => undefined,
  };
  try {
    return await use(staged);
  } finally {
    db?.close();
    release();
  }
}
