import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { errorCode, UserError } from '../util/errors.ts';

/** SQLite gives its side files the mode of the main one. */
export function openPrivately(path: string, options?: Sqlite.Options): Sqlite.Database {
  try {
    // Only a new file may be touched: closing any handle of a file drops this process's locks on it.
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  return new Sqlite(path, options);
}

/** The system frees this lock however the process ends. It has its own file, so that readers can open the data. */
export function lockFolder(dataDir: string): Sqlite.Database {
  const lock = openPrivately(join(dataDir, 'errand.lock'), { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if (!errorCode(error)?.startsWith('SQLITE_BUSY')) throw error;
    throw new UserError(
      `Another Errand is already using ${dataDir}. Stop it first, or give this one its own dataDir. ` +
        'To run several together, set "database" to a PostgreSQL URL.',
    );
  }
}
