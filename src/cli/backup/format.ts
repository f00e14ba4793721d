// A backup is a gzipped tar: the manifest, each table's rows as JSON Lines, the data folders, and last a tally of it
// all. It holds no SQL, so either database can load it.
import { join } from 'node:path';
import * as z from 'zod';
import { realPathOf } from '../../features/workspace/folders.ts';
import type { Param } from '../../store/database.ts';

export const formatVersion = 1;
export const manifestEntry = 'errand-backup.json';
export const tallyEntry = 'end.json';
export const tablesFolder = 'tables';

/** What a backup takes from `dataDir`. The rest is the database, locks and the console's token. */
export const dataFolders = ['workspaces', 'output'] as const;
export type Places = Record<(typeof dataFolders)[number], string>;

/** As rows spell them: a workspace is known by its real path. */
export async function placesIn(dataDir: string): Promise<Places> {
  return { workspaces: await realPathOf(join(dataDir, 'workspaces')), output: join(dataDir, 'output') };
}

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

export interface Tally {
  rows: number;
  files: number;
  /** Of rows and files, before compression. */
  bytes: number;
}

export interface Watch {
  signal: AbortSignal;
  /** `share` is from 0 to 1, where it is known. */
  progress(tally: Tally, share?: number): void;
  warn(problem: string): void;
}

/** The backup is not as it was written. The message says how that shows. */
export class Damage extends Error {}

export const quoted = (identifier: string): string => `"${identifier.replaceAll('"', '""')}"`;
export const columnsOf = ({ columns }: Table): string => columns.map(quoted).join(', ');
