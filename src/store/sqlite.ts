import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { errorCode, UserError } from '../util/errors.ts';
import { Conflict, type Database, type Query, StoreUnavailable, sql } from './database.ts';
import { Eraser } from './sqlite-erasure.ts';
import { lockFolder, openPrivately } from './sqlite-files.ts';

interface Waiting {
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
      PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000`);
    eraser = new Eraser(db);
  } catch (error) {
    lock.close();
    throw new UserError(`${sqliteFile(dataDir)} cannot be opened (${error}). Restore it with "errand restore FILE".`);
  }

  const statements = new WeakMap<readonly string[], Sqlite.Statement>();
  const prepared = ({ strings }: Query): Sqlite.Statement => {
    const statement = statements.get(strings) ?? db.prepare(strings.join('?'));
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

  /** Each in a savepoint, so that one commit's conflict spares the others. */
  const applyApart = (group: readonly Waiting[]): void => {
    for (const waiting of group) {
      try {
        db.transaction(apply)(waiting.writes);
      } catch (error) {
        if (!db.inTransaction) throw error;
        waiting.reject(translate(error));
      }
    }
  };

  // A savepoint copies every page that it touches, and conflicts are rare.
  const applyTogether = (group: readonly Waiting[]): void => {
    try {
      for (const { writes } of group) apply(writes);
    } catch (error) {
      if (!db.inTransaction) throw error;
      db.exec('ROLLBACK; BEGIN');
      applyApart(group);
    }
  };

  let queue: Waiting[] = [];
  const flush = (): void => {
    const group = queue;
    queue = [];
    try {
      transact(() => applyTogether(group));
      for (const waiting of group) waiting.resolve();
    } catch (error) {
      for (const waiting of group) waiting.reject(translate(error));
    }
  };

  return {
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
