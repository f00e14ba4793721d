// Reads a whole backup into a staged database and a staging folder. Nothing that is in use is touched here.
import { isDeepStrictEqual } from 'node:util';
import { release } from '../../config/location.ts';
import type { Schema } from '../../store/migrate.ts';
import { errorCode, UserError } from '../../util/errors.ts';
import { escapeRegExp, shorten } from '../../util/strings.ts';
import { extract } from './files.ts';
import {
  DamagedBackup,
  dataFolders,
  type Ending,
  formatVersion,
  type Manifest,
  manifest,
  manifestEntry,
  manifestHead,
  type Places,
  type Row,
  type StagedDatabase,
  type Table,
  type Totals,
  tablesFolder,
  totalsEntry,
} from './format.ts';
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
  if (!whole) throw new DamagedBackup('its manifest is incomplete');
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

/** JSON spells the bytes of a plugin's BLOB as an object. */
const withBytes = (value: unknown): unknown => (Object(value).type === 'Buffer' ? Buffer.from(value as Buffer) : value);

async function rowsIn(entry: Entry, { name, columns }: Table): Promise<Row[]> {
  const lines = (await contentOf(entry)).split('\n').filter(Boolean);
  const rows = lines.map((line) => JSON.parse(line));
  if (rows.every((row) => Array.isArray(row) && row.length === columns.length))
    return rows.map((row) => row.map(withBytes));
  throw new DamagedBackup(`a row of ${name} does not fit its table`);
}

interface Loading {
  tables: readonly Table[];
  staging: string;
  relocation: Relocation;
  insert: StagedDatabase['insert'];
  progress(totals: Totals): void;
  warn(problem: string): void;
}

/** Takes all that follows the manifest. */
export async function loadEntries(entries: AsyncIterable<Entry>, loading: Loading): Promise<Ending> {
  const { tables, staging, relocation } = loading;
  const totals: Totals = { rows: 0, files: 0, bytes: 0 };
  let ending: Ending | undefined;
  let tooLong = 0;
  for await (const entry of entries) {
    if (entry.path === totalsEntry) {
      ending = JSON.parse(await contentOf(entry));
      continue;
    }
    const table = tables.find(({ name }) => entry.path.startsWith(`${tablesFolder}/${name}/`));
    if (table) {
      const rows = (await rowsIn(entry, table)).map((row) => relocation.row(row));
      await loading.insert(table, rows);
      totals.rows += rows.length;
    } else {
      await extract(staging, await relocation.entry(entry)).catch((error) => {
        if (errorCode(error) !== 'ENAMETOOLONG') throw error;
        tooLong++;
        loading.warn(`${shorten(entry.path, 300)} is left out: its path is too long for this place.`);
      });
      if (entry.type !== 'Directory') totals.files++;
    }
    totals.bytes += entry.size;
    loading.progress(totals);
  }
  const { gaps: { count, problems } = { count: 0, problems: [] }, ...expected } = { ...ending };
  if (!isDeepStrictEqual(expected, totals)) throw new DamagedBackup('part of it is missing');
  for (const problem of problems) loading.warn(`When the backup was made: ${problem}`);
  return count + tooLong > 0 ? { ...totals, gaps: { count: count + tooLong, problems } } : totals;
}

/** The two files by which a worktree and its repository find each other. */
const worktreeLink = /\/(\.errand\/worktrees|\.worktrees\/[^/]+)\/[^/]+\/\.git$|\/\.git\/worktrees\/[^/]+\/gitdir$/;
const longestLink = 8192;

/** Rewrites the absolute paths in rows and git worktrees, for a backup that is restored to another folder. */
export class Relocation {
  readonly #moves: Map<string, string>;
  readonly #wholePath: RegExp;
  /** How a value that holds an old path must spell it, bare or within JSON. */
  readonly #spellings: string[];

  constructor(from: Places, to: Places) {
    const moved = dataFolders.filter((name) => from[name] !== to[name]);
    this.#moves = new Map(moved.map((name) => [from[name], to[name]]));
    const old = [...this.#moves.keys()];
    this.#wholePath = new RegExp(`(?<![\\w.~/-])(?:${old.map(escapeRegExp).join('|')})(?![\\w.-])`, 'g');
    this.#spellings = old.flatMap((path) => [path, JSON.stringify(path).slice(1, -1)]);
  }

  row(row: Row): Row {
    return row.map((value) => (typeof value === 'string' && this.#hasOldPath(value) ? this.#stored(value) : value));
  }

  async entry(entry: Entry): Promise<Entry> {
    if (entry.linkpath) return { ...entry, linkpath: this.#text(entry.linkpath) };
    if (entry.size > longestLink || !worktreeLink.test(entry.path)) return entry;
    return { ...entry, body: [Buffer.from(this.#text(await contentOf(entry)))] };
  }

  #hasOldPath(text: string): boolean {
    return this.#spellings.some((sign) => text.includes(sign));
  }

  #text(text: string): string {
    return this.#hasOldPath(text) ? text.replace(this.#wholePath, (old) => this.#moves.get(old) ?? old) : text;
  }

  #stored(value: string): string {
    try {
      return JSON.stringify(JSON.parse(value, (_, item) => (typeof item === 'string' ? this.#text(item) : item)));
    } catch {
      return this.#text(value);
    }
  }
}
