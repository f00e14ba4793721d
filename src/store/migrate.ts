import { UserError } from '../util/errors.ts';
import { type Database, type Dialect, sql } from './database.ts';

/** SQL that both databases run, or each one's own. */
export type Step = string | Readonly<Record<Dialect, string>>;

/** Stored data with a version of its own. Its version is the number of steps taken, so steps are only ever added. */
export interface Schema {
  name: string;
  steps: readonly Step[];
}

type Definable = Pick<Database, 'dialect' | 'all' | 'define' | 'whileOthersWait'>;

/** Brings every schema up to date, in the order given. Data from a newer release is refused before anything changes. */
export function migrate(database: Definable, schemas: readonly Schema[]): Promise<void> {
  return database.whileOthersWait?.(() => catchUp(database, schemas)) ?? catchUp(database, schemas);
}

async function catchUp(database: Definable, schemas: readonly Schema[]): Promise<void> {
  await database.define('CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL)', []);
  const stored = await storedVersions(database);
  const versionOf = (schema: Schema): number => stored.get(schema.name) ?? 0;
  refuseNewer(stored, schemas);

  const behind = schemas.filter((schema) => versionOf(schema) < schema.steps.length);
  if (behind.length === 0) return;
  await database.define(
    behind
      .flatMap((schema) => schema.steps.slice(versionOf(schema)))
      .map((step) => (typeof step === 'string' ? step : step[database.dialect]))
      // A step may end in a comment.
      .join('\n;\n'),
    behind.map(
      ({ name, steps }) => sql`
        INSERT INTO formats (name, version) VALUES (${name}, ${steps.length})
        ON CONFLICT (name) DO UPDATE SET version = excluded.version`,
    ),
  );
}

export async function storedVersions(database: Pick<Database, 'all'>): Promise<Map<string, number>> {
  const rows = await database.all<{ name: string; version: number }>(sql`SELECT name, version FROM formats`);
  return new Map(rows.map((row) => [row.name, row.version]));
}

export function refuseNewer(stored: ReadonlyMap<string, number>, schemas: readonly Schema[]): void {
  const newer = schemas.find(({ name, steps }) => (stored.get(name) ?? 0) > steps.length);
  if (newer) {
    throw new UserError(
      `This data was written by a newer Errand: its "${newer.name}" format is version ${stored.get(newer.name)}, and this ` +
        `release knows ${newer.steps.length}. Upgrade Errand, or restore a backup made with this release.`,
    );
  }
}
