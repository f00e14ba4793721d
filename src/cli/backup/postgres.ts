// The data is the tables of the connection's own schema. BullMQ's and the cluster's describe processes, and stay out.
import { existsSync } from 'node:fs';
import pg from 'pg';
import type { ConfigFile } from '../../config/config.ts';
import { checkServer, resetMarker, withConfiguredClient } from '../../deployment/checks.ts';
import type { Param } from '../../store/database.ts';
import { migrate, type Schema } from '../../store/migrate.ts';
import { lockSpace } from '../../store/postgres-connection.ts';
import { asDefinition, asRead, asValue } from '../../store/postgres-sql.ts';
import { sqliteFile } from '../../store/sqlite.ts';
import { UserError } from '../../util/errors.ts';
import { inGroupsOf } from '../../util/lists.ts';
import { columnsOf, emptying, quoted, type Row, type Snapshot, type StagedDatabase, type Table } from './format.ts';
import { holdDataFolder } from './sqlite.ts';

const rowsPerFetch = 500;
const mostParameters = 30_000;
const stagingSchema = 'errand_restoring';

type StoredTable = Table & { sequence?: string };

async function tablesIn(client: pg.Client): Promise<StoredTable[]> {
  const { rows } = await client.query(`
    SELECT relname AS name, array_agg(attname::text ORDER BY attnum) AS columns,
      max(pg_get_serial_sequence(c.oid::regclass::text, attname)) AS sequence
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    GROUP BY c.oid, relname ORDER BY c.oid`);
  return rows;
}

const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC } = pg.types.builtins;

/** A plugin's column may be of any type. What a number cannot hold exactly is saved as text, which loses nothing. */
function parserFor(type: number): (text: string) => Param {
  if (type === BOOL) return (text) => Number(text === 't');
  if (![INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC].includes(type)) return String;
  return (text) => (Math.abs(Number(text)) < 2 ** 53 && String(Number(text)) === text ? Number(text) : text);
}

async function snapshotOf(client: pg.Client): Promise<Snapshot> {
  await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  const stored = await tablesIn(client);
  if (!stored.some(({ name }) => name === 'formats'))
    throw new UserError('There is nothing to back up: Errand has never run on this database. Check --config.');
  const tables: Table[] = [];
  for (const { name, columns, sequence } of stored.filter((table) => table.name !== 'formats')) {
    const last = sequence ? await client.query(`SELECT last_value FROM ${sequence} WHERE is_called`) : undefined;
    tables.push({ name, columns, lastKey: last?.rows[0]?.last_value });
  }
  const types = { getTypeParser: parserFor };
  const rowsFrom = async (text: string): Promise<Row[]> => (await client.query({ text, types, rowMode: 'array' })).rows;
  return {
    tables,
    formats: Object.fromEntries(await rowsFrom('SELECT name, version FROM formats')),
    async *rowsOf(table) {
      await client.query(`DECLARE saving NO SCROLL CURSOR FOR SELECT ${columnsOf(table)} FROM ${quoted(table.name)}`);
      for (let more = true; more; ) {
        const rows = await rowsFrom(`FETCH ${rowsPerFetch} FROM saving`);
        yield* rows;
        more = rows.length === rowsPerFetch;
      }
      await client.query('CLOSE saving');
    },
    end: () => client.query('COMMIT'),
  };
}

/** A process that starts meanwhile waits for the schema lock. A running cluster is found by the locks that it holds. */
async function lockOutOthers(client: pg.Client): Promise<void> {
  const { rows } = await client.query(`
    SELECT pg_try_advisory_lock(${lockSpace.schema}, 0) AND NOT EXISTS (
      SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = ${lockSpace.holds}
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ) AS alone`);
  if (!rows[0].alone)
    throw new UserError('Errand is running on this database. Stop every process, workers too, and restore again.');
}

/** Rows come in any order, so references are taken off. Gives the SQL that puts them back, and so checks them. */
async function defineUnlinked(client: pg.Client, schemas: readonly Schema[]): Promise<string> {
  await migrate(
    {
      dialect: 'postgres',
      all: async (query) => (await client.query(asRead(query))).rows,
      async define(script, writes) {
        for (const query of [asDefinition(script), ...writes.map(asRead)]) await client.query(query);
      },
    },
    schemas,
  );
  const { rows } = await client.query(`
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS unlink,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS link
    FROM pg_constraint WHERE contype = 'f' AND connamespace = '${stagingSchema}'::regnamespace`);
  await client.query(rows.map((row) => row.unlink).join(';'));
  return rows.map((row) => row.link).join(';');
}

async function insert(client: pg.Client, table: Table, rows: readonly Row[]): Promise<void> {
  const width = table.columns.length;
  for (const batch of inGroupsOf(Math.floor(mostParameters / width), rows)) {
    const slots = batch.map((row, line) => `(${row.map((_, column) => `$${line * width + column + 1}`)})`);
    const text = `INSERT INTO ${quoted(table.name)} (${columnsOf(table)}) VALUES ${slots}`;
    await client.query(text, batch.flat().map(asValue));
  }
}

/** All of it is one transaction, which only `adopt` commits. */
async function stageOn(client: pg.Client, config: ConfigFile): Promise<StagedDatabase> {
  const home = quoted((await client.query('SELECT current_schema() AS name')).rows[0].name ?? 'public');
  const existing = (await tablesIn(client)).map(({ name }) => name);
  const isOccupied = existing.includes('formats');
  await client.query(`BEGIN; CREATE SCHEMA ${stagingSchema}; SET LOCAL search_path = ${stagingSchema}`);
  let created: StoredTable[] = [];
  let relink = '';
  const move = (names: readonly string[], from: string, to: string): Promise<unknown> =>
    client.query(names.map((name) => `ALTER TABLE ${from}.${quoted(name)} SET SCHEMA ${to}`).join(';'));

  return {
    isOccupied,
    async define(schemas) {
      relink = await defineUnlinked(client, schemas);
      created = await tablesIn(client);
      const names = created.map(({ name }) => name).filter((name) => name !== 'formats');
      await client.query(emptying(names));
      return names;
    },
    insert: (table, rows) => insert(client, table, rows),
    async finish(tables) {
      await client.query(relink);
      for (const { name, lastKey } of tables) {
        const sequence = created.find((table) => table.name === name)?.sequence;
        if (sequence && lastKey) await client.query('SELECT setval($1, $2)', [sequence, lastKey]);
      }
      // Otherwise the first queries are planned as if the tables were empty.
      await client.query(`ANALYZE ${created.map(({ name }) => quoted(name))}`);
    },
    async adopt(asideName) {
      const aside = asideName.replaceAll('-', '_');
      // Every table goes, even one that the backup is too old to have, or the next start could not create it.
      if (isOccupied) await client.query(`CREATE SCHEMA ${aside}`).then(() => move(existing, home, aside));
      const names = created.map(({ name }) => name);
      await move(names, stagingSchema, home);
      await resetMarker(config, client);
      await client.query(`DROP SCHEMA ${stagingSchema}; COMMIT`);
      return isOccupied ? `the PostgreSQL schema ${aside}` : undefined;
    },
  };
}

/** Only a failure to connect is the config's fault, so any later one is passed on as it is. */
async function withConnection<T>(config: ConfigFile, use: (client: pg.Client) => Promise<T>): Promise<T> {
  const url = config.values.database ?? '';
  const [result] = await withConfiguredClient(config, url, (client) => Promise.allSettled([use(client)]));
  if (result.status === 'rejected') throw result.reason;
  return result.value;
}

export function withSnapshot<T>(config: ConfigFile, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  return withConnection(config, async (client) => use(await snapshotOf(client)));
}

/** Refuses while Errand runs, and keeps it from starting. */
export function withStagedDatabase<T>(config: ConfigFile, use: (staged: StagedDatabase) => Promise<T>): Promise<T> {
  const { dataDir } = config.values;
  return withConnection(config, async (client) => {
    await checkServer(config, client);
    await lockOutOthers(client);
    // Whoever moves from SQLite may have changed the config and left the old process running.
    const release = existsSync(sqliteFile(dataDir)) ? holdDataFolder(dataDir) : undefined;
    return stageOn(client, config).then(use).finally(release);
  });
}
