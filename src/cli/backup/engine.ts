// What a backup needs from a database.

import type { ConfigFile } from '../../config/config.ts';
import type { Schema } from '../../store/migrate.ts';
import type { Awaitable } from '../../util/async.ts';
import type { Row, Table } from './format.ts';

/** The database at one moment, while others go on writing. */
export interface Snapshot {
  formats: Record<string, number>;
  tables: Table[];
  rowsOf(table: Table): Iterable<Row> | AsyncIterable<Row>;
  /** Until then the database must keep every old row for it. */
  end(): Awaitable<unknown>;
}

/** A new database, built beside the one in use. */
export interface DraftDatabase {
  /** Whether the one in use has ever been used. */
  readonly isOccupied: boolean;
  /** Creates the tables, and gives their names. */
  define(schemas: readonly Schema[]): Promise<string[]>;
  insert(table: Table, rows: readonly Row[]): Awaitable<void>;
  /** Checks the references between rows, and sets each table's next key. */
  finish(tables: readonly Table[]): Awaitable<void>;
  /** Takes the place of the one in use. Gives where that one now is, unless it is among the data folder's files. */
  adopt(asideName: string): Awaitable<string | undefined>;
}

export interface Engine {
  withSnapshot<T>(use: (snapshot: Snapshot) => Promise<T>): Promise<T>;
  /** Refuses while Errand runs, and keeps it from starting. A draft that is a file is built in `staging`. */
  withDraft<T>(staging: string, use: (draft: DraftDatabase) => Promise<T>): Promise<T>;
}

export async function engineOf(config: ConfigFile): Promise<Engine> {
  const { database, dataDir } = config.values;
  return database
    ? (await import('./postgres.ts')).postgresEngine(config, database)
    : (await import('./sqlite.ts')).sqliteEngine(dataDir);
}
