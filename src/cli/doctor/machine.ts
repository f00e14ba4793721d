// Checks of the database and the console, from outside the bot. Neither changes any data or takes a lock, so Errand may be running.

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { schemasOf } from '../../app.ts';
import type { ConfigFile } from '../../config/config.ts';
import { ConsoleUnreachable, callConsole, findConsole } from '../../console/client.ts';
import { whyNotListening } from '../../console/server.ts';
import type { Overview } from '../../console/shapes.ts';
import type { Core } from '../../core.ts';
import { type Finding, failure, ok, warning } from '../../setup/finding.ts';
import { refuseNewer } from '../../store/migrate.ts';
import { messageOf, UserError } from '../../util/errors.ts';

async function checkSqlite(core: Core): Promise<Finding[]> {
  const { default: Sqlite } = await import('better-sqlite3');
  const file = (await import('../../store/sqlite.ts')).sqliteFile(core.config.values.dataDir);
  const isNew = !existsSync(file);
  try {
    // Opening one in memory still shows whether the module was built for this Node.
    const db = isNew ? new Sqlite(':memory:') : new Sqlite(file, { readonly: true });
    try {
      if (isNew) return [ok('SQLite. The first start creates it.')];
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

function findingsFrom({ platforms, failedDeliveries }: Overview): Finding[] {
  const down = platforms.filter(({ state }) => state === 'down');
  const retry = `Messages that could not be delivered: ${failedDeliveries}. The console can send them again.`;
  return [
    ...down.map(({ platform, detail = '' }) => failure(`The running bot has lost ${platform}. ${detail}`)),
    ...(failedDeliveries > 0 ? [warning(retry)] : []),
  ];
}

export async function checkConsole({ values }: ConfigFile): Promise<Finding[]> {
  const { enabled, host, port } = values.console;
  if (!enabled) return [ok('Off, and with it "errand tasks" and "errand cancel".')];
  try {
    const overview = await callConsole<Overview>(values.dataDir, '/overview');
    return [ok(`Errand is running, at ${(await findConsole(values.dataDir))?.url}`), ...findingsFrom(overview)];
  } catch (error) {
    if (!(error instanceof ConsoleUnreachable)) throw error;
  }
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
    server.close();
    return [ok(`Errand is not running. Its console can listen on ${host}:${port}.`)];
  } catch (error) {
    return [failure(`It cannot listen: ${whyNotListening(error, host, port)}`)];
  }
}
