// The SQLite driver. A lock file makes this process the only writer, and a commit resolves only once it is on disk.

import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { errorCode, UserError } from '../util/errors.ts';
import { Conflict, type Database, type Query, StoreUnavailable, sql } from './database.ts';
import { Eraser } from './sqlite-erasure.ts';

interface PendingCommit {
  writes: readonly Query[];
  resolve(): void;
  reject(error: unknown): void;
}

export const sqliteFile = (dataDir: string): string => join(dataDir, 'errand.db');

/** Commits that arrive in the same turn of the event loop share one transaction, and so one flush to disk. */
export function openSqlite(dataDir: string): Database {
  const lock = lockFolder(dataDir);
  const db = openPrivately(sqliteFile(dataDir));
  let eraser: Eraser;
  try {
    db.exec(`
      PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
      PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -2000`);
    eraser = new Eraser(db);
  } catch (error) {
    lock.close();
    throw new UserError(`${sqliteFile(dataDir)} cannot be opened (${error}). Restore it with "errand restore FILE".`);
  }

  const statements = new WeakMap<readonly string[], Sqlite.Statement>();
  const prepared = ({ strings }: Query): Sqlite.Statement => {
    const known = statements.get(strings);
    if (known) return known;
    // SQLite plans a query anew for each run if its limit is a bare parameter.
    const statement = db.prepare(strings.join('?').replaceAll('LIMIT ?', 'LIMIT +?'));
    statements.set(strings, statement);
    return statement;
  };

  let hasErased = false;
  const apply = (writes: readonly Query[]): void => {
    for (const write of writes) {
      const { changes } = prepared(write).run(write.params);
      if (changes === 0 && write.guard) throw new Conflict(write.strings.join('?'));
      if (changes > 0 && write.erases) hasErased = true;
    }
  };

  // Nobody else writes this file, so reads can share the next commit's transaction and take no lock of their own.
  const begin = (): unknown => db.inTransaction || prepared(sql`BEGIN`).run();
  const transact = (work: () => void): void => {
    try {
      hasErased = false;
      begin();
      work();
      if (hasErased) eraser.mark();
      prepared(sql`COMMIT`).run();
    } finally {
      if (db.inTransaction) prepared(sql`ROLLBACK`).run();
    }
    eraser.committed(hasErased);
  };

  /** Gives each commit a savepoint, so that one commit's conflict does not fail the others. */
  const applyApart = (group: readonly PendingCommit[]): void => {
    for (const pending of group) {
      try {
        db.transaction(apply)(pending.writes);
      } catch (error) {
        if (!db.inTransaction) throw error;
        pending.reject(translate(error));
      }
    }
  };

  // Tries without savepoints first, because they copy every page that they touch and conflicts are rare.
  const applyTogether = (group: readonly PendingCommit[]): void => {
    try {
      for (const { writes } of group) apply(writes);
    } catch (error) {
      if (!db.inTransaction) throw error;
      db.exec('ROLLBACK; BEGIN');
      applyApart(group);
    }
  };

  let queue: PendingCommit[] = [];
  const flush = (): void => {
    const group = queue;
    queue = [];
    try {
      transact(() => applyTogether(group));
      for (const pending of group) pending.resolve();
    } catch (error) {
      for (const pending of group) pending.reject(translate(error));
    }
  };

  return {
    dialect: 'sqlite',
    async all<Row>(query: Query): Promise<Row[]> {
      try {
        begin();
        return prepared(query).all(query.params) as Row[];
      } catch (error) {
        throw translate(error);
      }
    },
    write: (writes) =>
      new Promise((resolve, reject) => {
        if (queue.push({ writes, resolve, reject }) === 1) setImmediate(flush);
      }),
    async define(script, writes) {
      transact(() => {
        db.exec(script.replaceAll('SERIAL KEY', 'INTEGER PRIMARY KEY AUTOINCREMENT'));
        apply(writes);
      });
    },
    async close() {
      if (queue.length > 0) await new Promise(setImmediate);
      eraser.close();
      db.close();
      lock.close();
    },
  };
}

function translate(error: unknown): unknown {
  const code = errorCode(error) ?? '';
  if (/^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY|NOMEM)/.test(code)) {
    return new StoreUnavailable(`The database cannot be written (${code}). Is the disk full?`, { cause: error });
  }
  // A row that another commit added or removed first.
  if (/^SQLITE_CONSTRAINT_(FOREIGNKEY|PRIMARYKEY|UNIQUE)/.test(code)) return new Conflict(code, { cause: error });
  return error;
}

/** Creates the file readable by its owner alone. SQLite gives its side files the same mode. */
function openPrivately(path: string, options?: Sqlite.Options): Sqlite.Database {
  try {
    // Only a new file may be touched: closing any handle of a file drops this process's locks on it.
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  return new Sqlite(path, options);
}

export class FolderInUse extends UserError {}

/** The system frees this lock however the process ends. It has its own file, so that readers can open the data. */
export function lockFolder(dataDir: string): Sqlite.Database {
  const lock = openPrivately(join(dataDir, 'errand.lock'), { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if (!errorCode(error)?.startsWith('SQLITE_BUSY')) throw error;
    throw new FolderInUse(
      `Another Errand is already using ${dataDir}. Stop it first, or give this one its own dataDir. ` +
        'To run several together, set "database" to a PostgreSQL URL.',
    );
  }
}
