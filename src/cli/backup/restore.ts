// A restore builds everything beside the data in use, and swaps the two only once the whole backup has proved sound.
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { schemasOf } from '../../app.ts';
import type { ConfigFile } from '../../config/config.ts';
import { makeDataFolder } from '../../deployment/open.ts';
import { claimCounts, clusterSchema } from '../../deployment/shared-config.ts';
import type { Schema } from '../../store/migrate.ts';
import { sqliteFile } from '../../store/sqlite.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { assembleOffline } from '../offline.ts';
import {
  DamagedBackup,
  dataFolders,
  type Ending,
  type Manifest,
  type Reporter,
  type Row,
  type StagedDatabase,
  stagingIn,
} from './format.ts';
import { loadEntries, NotABackup, Relocation, readManifest, schemasAt } from './load.ts';
import { type Entry, unpack } from './tar.ts';

interface Restored {
  totals: Ending;
  savedAt: number;
  /** Where the data that was replaced now is. */
  setAside: string[];
}

interface OpenBackup {
  manifest: Manifest;
  schemas: Schema[];
  entries: AsyncIterable<Entry>;
  shareRead(): number;
}

const sqliteName = basename(sqliteFile(''));
/** The database comes in last, so that it is never there without its files. */
const swapped = [...dataFolders, `${sqliteName}-wal`, `${sqliteName}-shm`, sqliteName];

const presentIn = (folder: string): string[] =>
  swapped.filter((name) => fs.lstatSync(join(folder, name), { throwIfNoEntry: false }));

/** Moves the old files aside and the new ones in, and moves them all back if that or `adopt` fails. */
async function swap(dataDir: string, staging: string, staged: StagedDatabase): Promise<string[]> {
  const digits = new Date().toISOString().replace(/\D/g, '');
  const asideName = `replaced-${digits.slice(0, 8)}-${digits.slice(8)}`;
  const aside = join(dataDir, asideName);
  const old = presentIn(dataDir);
  const moves = [
    ...old.map((name) => [join(dataDir, name), join(aside, name)] as const),
    ...presentIn(staging).map((name) => [join(staging, name), join(dataDir, name)] as const),
  ];
  if (old.length > 0) fs.mkdirSync(aside, 0o700);
  let made = 0;
  try {
    for (const [from, to] of moves) {
      fs.renameSync(from, to);
      made++;
    }
    return [old.length > 0 && aside, await staged.adopt(asideName)].filter((place) => typeof place === 'string');
  } catch (error) {
    for (const [from, to] of moves.slice(0, made).reverse()) fs.renameSync(to, from);
    if (old.length > 0) fs.rmdirSync(aside);
    throw error;
  }
}

async function restoreInto(
  config: ConfigFile,
  staged: StagedDatabase,
  staging: string,
  backup: OpenBackup,
  reporter: Reporter,
): Promise<Restored> {
  const { dataDir, database } = config.values;
  const { places, tables, savedAt } = backup.manifest;
  const known = await staged.define(backup.schemas);
  const kept = tables.filter(({ name }) => known.includes(name));
  const configChanges: Row[] = [];
  const totals = await loadEntries(backup.entries, {
    tables,
    staging,
    relocation: new Relocation(places, {
      workspaces: join(fs.realpathSync(dataDir), 'workspaces'),
      output: join(dataDir, 'output'),
    }),
    async insert(table, rows) {
      if (table.name === 'config_changes' && !database) configChanges.push(...rows);
      else if (kept.includes(table)) await staged.insert(table, rows);
    },
    warn: reporter.warn,
    progress: (soFar) => reporter.progress(soFar, backup.shareRead()),
  });
  await staged.finish(kept);
  reporter.signal.throwIfAborted();
  const setAside = await swap(dataDir, staging, staged);

  for (const { name } of tables.filter((table) => !kept.includes(table)))
    reporter.warn(
      `The table ${name} was left out. If it is a plugin's, add the plugin to the config and restore again.`,
    );
  for (const change of configChanges) await writeToConfig(config, change, reporter);
  return { totals, savedAt, setAside };
}

/** On PostgreSQL, claimed owners and global settings are rows. On SQLite they belong in the config file. */
async function writeToConfig(config: ConfigFile, [kind, key, value]: Row, { warn }: Reporter): Promise<void> {
  const name = String(key);
  try {
    if (kind === 'owner' && !claimCounts(config.values, name)) return;
    const before = config.values.settings[name] as Json | undefined;
    await (kind === 'owner' ? config.addOwner(name) : config.setSetting(name, JSON.parse(String(value))));
    await assembleOffline(config).catch(async (error) => {
      await config.setSetting(name, before);
      throw error;
    });
    warn(`The ${kind} ${name} was stored in PostgreSQL, and is now in ${config.path}`);
  } catch (error) {
    warn(`The ${kind} ${name} was stored in PostgreSQL, and is left out. ${messageOf(error)}`);
  }
}

function explain(error: unknown, path: string): unknown {
  const code = errorCode(error) ?? '';
  if (error instanceof UserError) return error;
  if (error instanceof NotABackup || messageOf(error) === 'incorrect header check')
    return new UserError(
      `${path} is not an Errand backup. Give the file that "errand backup" wrote, still compressed.`,
    );
  const isDamage =
    error instanceof DamagedBackup || error instanceof SyntaxError || /^(Z_|SQLITE_CONSTRAINT|23)/.test(code);
  const cause = isDamage ? `${path} is damaged` : 'The restore failed';
  const cure = isDamage ? 'Copy it again, or use another backup.' : 'Check that there is room, and the right to write.';
  return new UserError(`${cause}: ${messageOf(error)}. Nothing was changed. ${cure}`, { cause: error });
}

export async function restoreBackup(
  config: ConfigFile,
  path: string,
  { replace, ...reporter }: Reporter & { replace?: boolean },
): Promise<Restored> {
  const { dataDir, database } = config.values;
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new UserError(`There is no file at ${path}. Give the one that "errand backup" wrote.`);
  const file = fs.createReadStream(path, { signal: reporter.signal });
  // A failure of either stream reaches whoever reads the entries.
  const entries = unpack(pipeline(file, createGunzip({ chunkSize: 64 * 1024 }), () => {}));
  try {
    const manifest = await readManifest((await entries.next()).value);
    const schemas = schemasAt(manifest, [...schemasOf(await assembleOffline(config)), clusterSchema]);
    const backup = { manifest, schemas, entries, shareRead: () => file.bytesRead / stats.size };
    makeDataFolder(config);
    const staging = stagingIn(dataDir);
    const { withStagedDatabase } = await (database ? import('./postgres.ts') : import('./sqlite.ts'));
    return await withStagedDatabase(config, async (staged) => {
      if (!replace && (staged.isOccupied || presentIn(dataDir).length > 0)) {
        const place = database && staged.isOccupied ? 'This PostgreSQL database' : dataDir;
        throw new UserError(`${place} already holds data. Add --replace to set that aside: it is kept, not deleted.`);
      }
      // A staging folder that exists already was left by a restore that was killed.
      const clear = (): void => fs.rmSync(staging, { recursive: true, force: true });
      clear();
      fs.mkdirSync(staging, 0o700);
      return restoreInto(config, staged, staging, backup, reporter).finally(clear);
    });
  } catch (error) {
    throw explain(error, path);
  } finally {
    file.destroy();
  }
}
