import { createWriteStream, existsSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { ConfigFile } from '../../config/config.ts';
import { release } from '../../config/location.ts';
import { isWithin, realPathOf } from '../../features/workspace/folders.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { folderEntries } from './files.ts';
import {
  dataFolders,
  type Ending,
  formatVersion,
  type Manifest,
  manifestEntry,
  placesIn,
  type Reporter,
  type Snapshot,
  type Table,
  tablesFolder,
  totalsEntry,
} from './format.ts';
import { type Entry, pack, textEntry } from './tar.ts';

/** Tar wants each entry's size first, so a table goes in chunks of about this size. */
const chunkChars = 256 * 1024;
const mostGapsNamed = 1000;

async function* chunksOf(snapshot: Snapshot, table: Table): AsyncGenerator<string[]> {
  let lines: string[] = [];
  let chars = 0;
  for await (const row of snapshot.rowsOf(table)) {
    const line = `${JSON.stringify(row)}\n`;
    lines.push(line);
    chars += line.length;
    if (chars < chunkChars) continue;
    yield lines;
    [lines, chars] = [[], 0];
  }
  if (lines.length > 0) yield lines;
}

/** Rows go first. Errand writes a file before the row that names it, so no row names a file that came too late. */
async function* entriesOf(
  dataDir: string,
  snapshot: Snapshot,
  totals: Ending,
  reporter: Reporter,
): AsyncGenerator<Entry> {
  const { formats, tables } = snapshot;
  const places = await placesIn(dataDir);
  const head = { version: formatVersion, release: release() };
  const manifest: Manifest = { ...head, savedAt: Date.now(), places, formats, tables };
  yield textEntry(manifestEntry, JSON.stringify(manifest, null, 2));

  const counted = (entry: Entry): Entry => {
    totals.bytes += entry.size;
    reporter.progress(totals);
    return entry;
  };
  for (const table of tables) {
    let number = 0;
    for await (const lines of chunksOf(snapshot, table)) {
      totals.rows += lines.length;
      yield counted(textEntry(`${tablesFolder}/${table.name}/${++number}.jsonl`, lines.join('')));
    }
  }
  await snapshot.end();

  const noteGap = (problem: string): void => {
    totals.gaps ??= { count: 0, problems: [] };
    if (++totals.gaps.count <= mostGapsNamed) totals.gaps.problems.push(problem);
    reporter.warn(problem);
  };
  for (const name of dataFolders.filter((folder) => existsSync(join(dataDir, folder)))) {
    for await (const entry of folderEntries(await realPathOf(join(dataDir, name)), name, noteGap)) {
      if (entry.type !== 'Directory') totals.files++;
      yield counted(entry);
    }
  }
  yield textEntry(totalsEntry, JSON.stringify(totals));
}

async function checkDestination(dataDir: string, path: string, replace?: boolean): Promise<void> {
  if (!existsSync(dirname(path))) throw new UserError(`There is no folder ${dirname(path)}. Create it first.`);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new UserError(`${path} is not a file. Name one, such as ${join(path, 'errand.tar.gz')}`);
  if (existing && !replace) throw new UserError(`${path} exists. Choose another name, or add --replace.`);
  for (const name of dataFolders) {
    if (isWithin(await realPathOf(join(dataDir, name)), await realPathOf(path)))
      throw new UserError(`A chat could read a backup in ${join(dataDir, name)}. Choose a place outside that folder.`);
  }
}

/** The file appears only once it is written to its end. */
export async function saveBackup(
  config: ConfigFile,
  path: string,
  { replace, ...reporter }: Reporter & { replace?: boolean },
): Promise<Ending> {
  const { dataDir, database } = config.values;
  await checkDestination(dataDir, path, replace);
  const { withSnapshot } = await (database ? import('./postgres.ts') : import('./sqlite.ts'));
  const totals: Ending = { rows: 0, files: 0, bytes: 0 };
  const partial = `${path}.${randomId()}.partial`;
  try {
    await withSnapshot(config, (snapshot) =>
      pipeline(
        pack(entriesOf(dataDir, snapshot, totals, reporter)),
        createGzip({ level: 3, chunkSize: chunkChars }),
        createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true }),
        { signal: reporter.signal },
      ),
    );
    await rename(partial, path);
    return totals;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    if (error instanceof UserError) throw error;
    throw new UserError(
      `No backup was saved: ${messageOf(error)}. Check that ${dirname(path)} is writable and has room.`,
    );
  }
}
