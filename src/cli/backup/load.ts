// Reads a whole backup into a draft database and a staging folder. Nothing that is in use is touched here.
import { isDeepStrictEqual } from 'node:util';
import { release } from '../../config/location.ts';
import type { Schema } from '../../store/migrate.ts';
import { errorCode, UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import type { DraftDatabase } from './engine.ts';
import { extract } from './files.ts';
import {
  Damage,
  formatVersion,
  type Manifest,
  manifest,
  manifestEntry,
  manifestHead,
  type Row,
  type Table,
  type Tally,
  tablesFolder,
  tallyEntry,
} from './format.ts';
import type { Relocation } from './relocate.ts';
import { contentOf, type Entry } from './tar.ts';

const largestManifest = 1024 * 1024;

export class NotABackup extends Error {}

function fromNewerRelease(theirs: string): UserError {
  return new UserError(
    `This backup was made by a newer Errand (${theirs}), and this is ${release()}. Upgrade Errand, and restore again.`,
  );
}

export async function readManifest(first: Entry | undefined): Promise<Manifest> {
  if (first?.path !== manifestEntry || first.size > largestManifest) throw new NotABackup();
  const data = JSON.parse(await contentOf(first));
  const head = manifestHead.safeParse(data).data;
  if (head && head.version > formatVersion) throw fromNewerRelease(head.release);
  const whole = manifest.safeParse(data).data;
  if (!whole) throw new Damage('its manifest is incomplete');
  return whole;
}

/** The schemas as they were when the backup was made. The next start takes the steps that have been added since. */
export function schemasAt({ formats, release: theirs }: Manifest, schemas: readonly Schema[]): Schema[] {
  const isLater = theirs.localeCompare(release(), 'en', { numeric: true }) > 0;
  for (const [name, version] of Object.entries(formats)) {
    const known = schemas.find((schema) => schema.name === name);
    // In a backup from no later release, an unknown schema is a plugin's.
    if (known ? version > known.steps.length : isLater) throw fromNewerRelease(theirs);
  }
  return schemas.map(({ name, steps }) => ({ name, steps: steps.slice(0, formats[name] ?? 0) }));
}

async function rowsIn(entry: Entry, { name, columns }: Table): Promise<Row[]> {
  const lines = (await contentOf(entry)).split('\n').filter(Boolean);
  const rows = lines.map((line) => JSON.parse(line));
  if (rows.every((row) => Array.isArray(row) && row.length === columns.length)) return rows;
  throw new Damage(`a row of ${name} does not fit its table`);
}

interface Loading {
  tables: readonly Table[];
  staging: string;
  relocation: Relocation;
  insert: DraftDatabase['insert'];
  progress(tally: Tally): void;
  warn(problem: string): void;
}

/** Takes all that follows the manifest. */
export async function loadEntries(entries: AsyncIterable<Entry>, loading: Loading): Promise<Tally> {
  const { tables, staging, relocation } = loading;
  const tally: Tally = { rows: 0, files: 0, bytes: 0 };
  let promised: unknown;
  for await (const entry of entries) {
    if (entry.path === tallyEntry) {
      promised = JSON.parse(await contentOf(entry));
      continue;
    }
    const table = tables.find(({ name }) => entry.path.startsWith(`${tablesFolder}/${name}/`));
    if (table) {
      const rows = (await rowsIn(entry, table)).map((row) => relocation.row(row));
      await loading.insert(table, rows);
      tally.rows += rows.length;
    } else {
      await extract(staging, await relocation.entry(entry)).catch((error) => {
        if (errorCode(error) !== 'ENAMETOOLONG') throw error;
        loading.warn(`${shorten(entry.path, 300)} is left out: its path is too long for this place.`);
      });
      if (entry.type !== 'Directory') tally.files++;
    }
    tally.bytes += entry.size;
    loading.progress(tally);
  }
  if (!isDeepStrictEqual(promised, tally)) throw new Damage('part of it is missing');
  return tally;
}
