// Checks the database from outside the bot. It changes no data and takes no lock, so Errand may be running.
import { existsSync } from 'node:fs';
import { schemasOf } from '../../app.ts';
import type { Core } from '../../core.ts';
import { type Finding, failure, ok } from '../../setup/finding.ts';
import { refuseNewer } from '../../store/migrate.ts';
import { messageOf, UserError } from '../../util/errors.ts';

async function checkSqlite(core: Core): Promise<Finding[]> {
  const { default: Sqlite } = await import('better-sqlite3');
  const file = (await import('../../store/sqlite.ts')).sqliteFile(core.config.values.dataDir);
  try {
    // Opening one in memory still shows whether the module was built for this Node.
    const db = existsSync(file) ? new Sqlite(file, { readonly: true }) : new Sqlite(':memory:');
    try {
      // A first start that was cut short leaves a file without tables.
      if (!db.prepare('SELECT 1 FROM sqlite_master').get()) return [ok('SQLite. The first start creates it.')];
      const state = db.pragma('quick_check(1)', { simple: true });
      if (state !== 'ok') throw new Sqlite.SqliteError(String(state), 'SQLITE_CORRUPT');
      const formats = db.prepare<[], [string, number]>('SELECT name, version FROM formats').raw().all();
      refuseNewer(new Map(formats), schemasOf(core));
      return [ok('SQLite passes its integrity check.')];
    } finally {
      db.close();
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (!(error instanceof Sqlite.SqliteError))
      return [failure(`SQLite does not load. Reinstall Errand with this Node. In detail: ${messageOf(error)}`)];
    const isDamaged = /CORRUPT|NOTADB/.test(error.code);
    const cure = isDamaged ? 'Load a backup with "errand restore FILE --replace".' : "Run this as Errand's own user.";
    return [failure(`${file} cannot be read (${error.message}). ${cure}`)];
  }
}

export async function checkDatabase(core: Core): Promise<Finding[]> {
  const { database } = core.config.values;
  if (!database) return checkSqlite(core);
  const problems = await (await import('../../deployment/checks.ts')).checkCluster(
    core.config,
    database,
    schemasOf(core),
  );
  return problems.length > 0 ? problems.map(failure) : [ok('PostgreSQL answers.')];
}
