// A backup is a gzipped tar: the manifest, each table's rows as JSON Lines, the data folders, and last the totals of it
// all. It holds no SQL, so either database can load it.

import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { realPathOf } from '../../features/workspace/folders.ts';
import type { Param } from '../../store/database.ts';
import type { Schema } from '../../store/migrate.ts';
import type { Awaitable } from '../../util/async.ts';

export const formatVersion = 1;
export const manifestEntry = 'errand-backup.json';
export const totalsEntry = 'end.json';
export const tablesFolder = 'tables';

/** What a backup takes from `dataDir`. The rest is the database, locks and the console's token. */
export const dataFolders = ['workspaces', 'output'] as const;
export type Places = Record<(typeof dataFolders)[number], string>;

/** The data folders' paths as rows hold them. A workspace is stored by its real path. */
export async function placesIn(dataDir: string): Promise<Places> {
  return { workspaces: await realPathOf(join(dataDir, 'workspaces')), output: join(dataDir, 'output') };
}

/** The folder in which a restore builds the new data. */
export const stagingIn = (dataDir: string): string => join(realpathSync(dataDir), 'restoring');

const table = z.object({
  name: z.string(),
  columns: z.array(z.string()).min(1),
  /** The highest `SERIAL KEY` that it ever gave, since none may be given again. */
  lastKey: z.int().optional(),
});
export type Table = z.infer<typeof table>;
/** In the order of its table's columns. */
export type Row = Param[];

/** All that a manifest of any version must say. */
export const manifestHead = z.object({ version: z.int(), release: z.string() });

export const manifest = manifestHead.extend({
  savedAt: z.number(),
  places: z.object({ workspaces: z.string().min(1), output: z.string().min(1) }),
  /** The version of each schema. */
  formats: z.record(z.string(), z.int().min(0)),
  tables: z.array(table),
});
export type Manifest = z.infer<typeof manifest>;

export interface Totals {
  rows: number;
  files: number;
  /** Of rows and files, before compression. */
  bytes: number;
}

/** The last entry. A backup that is not whole says how many files it lacks, and names the first of them. */
export interface Ending extends Totals {
  gaps?: { count: number; problems: string[] };
}

export interface Reporter {
  signal: AbortSignal;
  /** `share` is from 0 to 1, where it is known. */
  progress(totals: Totals, share?: number): void;
  warn(problem: string): void;
}

/** The backup is not as it was written. The message says how that shows. */
export class DamagedBackup extends Error {}

export const quoted = (identifier: string): string => `"${identifier.replaceAll('"', '""')}"`;
export const columnsOf = ({ columns }: Table): string => columns.map(quoted).join(', ');

/** A schema's steps may insert rows, which the backup has too. */
export const emptying = (tables: readonly string[]): string =>
  tables.map((name) => `DELETE FROM ${quoted(name)}`).join(';');

/** The database at one moment, while others go on writing. */
export interface Snapshot {
  formats: Record<string, number>;
  tables: Table[];
  rowsOf(table: Table): Iterable<Row> | AsyncIterable<Row>;
  /** Ends the snapshot. Until then the database has to keep old versions of rows for it. */
  end(): Awaitable<unknown>;
}

/** A new database, built beside the one in use. */
export interface StagedDatabase {
  /** Whether the one in use has ever been used. */
  readonly isOccupied: boolean;
  /** Creates the tables, and gives their names. */
  define(schemas: readonly Schema[]): Promise<string[]>;
  insert(table: Table, rows: readonly Row[]): Awaitable<void>;
  /** Checks the references between rows, and sets each table's next key. */
  finish(tables: readonly Table[]): Awaitable<void>;
  /** Takes the place of the one in use. Gives where that one now is, unless it is among the data folder's files. */
  adopt(asideName: string): Awaitable<string | undefined>;
}
