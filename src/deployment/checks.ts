// Checks that PostgreSQL and the data folder can serve several machines. The first process leaves a marker file in the
// folder and its name in the database, so that the others can tell whether they mount the same folder.

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import type { ConfigFile } from '../config/config.ts';
import { queuesInUse } from '../session/inbox.ts';
import { defaultQueue } from '../session/records.ts';
import { sql } from '../store/database.ts';
import { refuseNewer, type Schema, storedVersions } from '../store/migrate.ts';
import { lockSpace, withClient } from '../store/postgres-connection.ts';
import { asRead, codeOf, reasonOf } from '../store/postgres-sql.ts';
import type { Store } from '../store/store.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import { laneName } from './queues.ts';

/** PostgreSQL 14 is the first that can end an idle session, which is what frees the locks of a frozen process. */
const oldestVersion = 14;
/** Locks and leases last under ten seconds, and are judged by each machine's own clock. */
const clockToleranceMs = 2000;

/** These tables describe running processes, so they have their own schema and stay out of backups. */
const clusterTables = `CREATE SCHEMA errand_cluster;
CREATE TABLE errand_cluster.marker (name TEXT NOT NULL);
CREATE TABLE errand_cluster.platforms (platform TEXT PRIMARY KEY, health TEXT NOT NULL, at BIGINT NOT NULL)`;

function adviceFor(error: unknown): string {
  const code = codeOf(error);
  if (code === '3D000') return 'Create it with "createdb", or correct its name.';
  if (code.startsWith('28') || /password/i.test(reasonOf(error))) return 'Check the user and the password.';
  if (code === '53300') return 'Raise max_connections: each Errand process takes up to 20.';
  if (code === '42501') return 'Give Errand a database that its user owns.';
  if (/Invalid URL|URI malformed/.test(reasonOf(error)))
    return 'Write it as postgres://USER:PASSWORD@HOST:5432/NAME, with any # / ? or % in the password percent-encoded.';
  return 'Check the host and the port, and that PostgreSQL is running.';
}

/** Runs `use` on a connection of its own, and reports a failure as a problem with the config. */
export async function withConfiguredClient<T>(
  config: ConfigFile,
  url: string,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  try {
    return await withClient(url, use);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw config.errorAt(['database'], `PostgreSQL cannot be used (${reasonOf(error)}). ${adviceFor(error)}`);
  }
}

/** Throws if the server will not do, and gives warnings otherwise. */
export async function checkServer(config: ConfigFile, client: pg.Client): Promise<string[]> {
  const { rows } = await client.query(`
    SELECT current_setting('server_version_num')::int / 10000 AS version, current_setting('server_encoding') AS encoding,
      extract(epoch FROM clock_timestamp()) * 1000 AS now`);
  const { version, encoding, now } = rows[0];
  if (version < oldestVersion)
    throw config.errorAt(['database'], `this is PostgreSQL ${version}, and Errand needs ${oldestVersion} or later.`);
  if (encoding !== 'UTF8')
    throw config.errorAt(['database'], `its encoding is ${encoding}. Create one with "createdb -E UTF8 -T template0".`);
  const skewMs = Math.abs(Date.now() - now);
  return skewMs > clockToleranceMs
    ? [`This machine's clock is ${Math.round(skewMs / 1000)} s from the database's. Keep every machine on NTP.`]
    : [];
}

async function markerIn(client: pg.Client): Promise<string | undefined> {
  const { rows } = await client.query("SELECT to_regclass('errand_cluster.marker') AS found");
  return rows[0].found ? (await client.query('SELECT name FROM errand_cluster.marker')).rows[0]?.name : undefined;
}

function checkMarker(config: ConfigFile, marker: string): void {
  const { dataDir } = config.values;
  if (existsSync(join(dataDir, marker))) return;
  throw config.errorAt(
    ['dataDir'],
    `${dataDir} is not the folder that this database's other processes use: it has no file "${marker}". ` +
      'Mount the same volume on every machine. If the old folder is lost for good, create an empty file of that name.',
  );
}

/** The file comes first, so that a crash between the two leaves nothing that stops the next start. */
async function placeMarker(config: ConfigFile, client: pg.Client): Promise<string[]> {
  const { dataDir } = config.values;
  const marker = `cluster-${randomId()}`;
  await writeFile(join(dataDir, marker), '', { mode: 0o600 }).catch((error) => {
    throw config.errorAt(['dataDir'], `this folder cannot be written to (${messageOf(error)}). Check its owner.`);
  });
  await client.query(`${clusterTables}; INSERT INTO errand_cluster.marker VALUES (${client.escapeLiteral(marker)})`);
  return existsSync(join(dataDir, 'errand.db'))
    ? [`PostgreSQL starts empty: the SQLite data in ${dataDir} moves only by "errand backup" and "errand restore".`]
    : [];
}

/** Makes this process's data folder the one that the others must share, as it is after a restore. */
export async function resetMarker(config: ConfigFile, client: pg.Client): Promise<void> {
  await client.query('DROP SCHEMA IF EXISTS errand_cluster CASCADE');
  await placeMarker(config, client);
}

/** Checks the server and the data folder, which the first process marks. Throws a `UserError`, or gives warnings. */
export function joinCluster(config: ConfigFile, url: string): Promise<string[]> {
  return withConfiguredClient(config, url, async (client) => {
    const warnings = await checkServer(config, client);
    await client.query(`SELECT pg_advisory_lock(${lockSpace.schema}, 0)`);
    const marker = await markerIn(client);
    if (!marker) return [...warnings, ...(await placeMarker(config, client))];
    checkMarker(config, marker);
    return warnings;
  });
}

/** BullMQ names each worker's connection after its lane. */
const servedLanes = sql`SELECT application_name AS lane FROM pg_stat_activity WHERE datname = current_database()`;

/** What to say about each queue that has no worker, though the config names it or sessions are waiting in it. */
export async function unservedQueues(config: ConfigFile, store: Pick<Store, 'all'>, hasData = true): Promise<string[]> {
  const served = (await store.all<{ lane: string }>(servedLanes)).map((row) => row.lane);
  const waiting = hasData ? await queuesInUse(store, Date.now()) : [];
  return [...new Set([String(config.values.settings['subtask.queue'] || defaultQueue), ...waiting])]
    .filter((queue) => queue !== defaultQueue && !served.includes(laneName(queue, 'background')))
    .map((queue) => `Nobody serves the queue "${queue}", so its subtasks wait. Run "errand worker --queue ${queue}".`);
}

/** Every problem that a start would meet or warn of, without changing anything. Empty if there is none. */
export async function checkCluster(
  config: ConfigFile,
  url: string,
  schemas: readonly Schema[] = [],
): Promise<string[]> {
  const inspect = async (client: pg.Client): Promise<string[]> => {
    const warnings = await checkServer(config, client);
    const marker = await markerIn(client);
    if (marker) checkMarker(config, marker);
    const { rows } = await client.query("SELECT to_regclass('sessions') AS found");
    const all: Store['all'] = async (query) => (await client.query(asRead(query))).rows;
    const hasData = rows[0].found !== null;
    if (hasData) refuseNewer(await storedVersions({ all }), schemas);
    return [...warnings, ...(await unservedQueues(config, { all }, hasData))];
  };
  return withConfiguredClient(config, url, inspect).catch((error) => [messageOf(error)]);
}
