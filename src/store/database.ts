// The seam between Errand and a database. Every query is written once, in SQL that SQLite and PostgreSQL both run.

export type Param = string | number | null;

export interface Query {
  /** The text around the parameters. Drivers cache prepared statements by its identity. */
  strings: readonly string[];
  params: readonly Param[];
  /** In a commit: if this changes no row, the whole commit fails with a `Conflict`. */
  guard?: boolean;
  /** In a commit: what this removes or overwrites must also leave the database's files. */
  erases?: boolean;
}

export function sql(strings: readonly string[], ...params: Param[]): Query {
  return { strings, params };
}

/**
 * A write that must change a row, or else its whole commit fails with a `Conflict`. On PostgreSQL, one with a SELECT
 * in it blocks every other commit while it runs, so keep those off the path of a plain turn.
 */
export function guarded(strings: readonly string[], ...params: Param[]): Query {
  return { strings, params, guard: true };
}

/** A write that removes people's words for good. On SQLite it costs more than others, so keep it off a plain turn. */
export function erasing(strings: readonly string[], ...params: Param[]): Query {
  return { strings, params, erases: true };
}

/** Another commit changed the data first. Nothing was written, so the caller should read and decide again. */
export class Conflict extends Error {}

/** The disk is full or the database is gone. The same thing is worth trying later. */
export class StoreUnavailable extends Error {}

export type Dialect = 'sqlite' | 'postgres';

export interface Database {
  /** For text search, which the two have no common SQL for. */
  readonly dialect: Dialect;
  all<Row>(query: Query): Promise<Row[]>;
  /** Applies all of the writes or none, and resolves once they would survive a power cut. */
  write(writes: readonly Query[]): Promise<void>;
  /**
   * Runs DDL and then the writes, atomically. `SERIAL KEY` is a rising primary key whose values are never reused, and
   * `WITHOUT ROWID` is dropped where it means nothing.
   */
  define(script: string, writes: readonly Query[]): Promise<void>;
  /** Runs `work` while no other process that shares this database runs any. */
  whileOthersWait?(work: () => Promise<void>): Promise<void>;
  /** Carries hints between the processes that share this database. */
  readonly relay?: { send(hint: string, mayWait?: boolean): void; receive(listener: (hint: string) => void): void };
  close(): Promise<void>;
}

/** A tag like `sql`, for queries that all begin with `head`. */
export function sqlAfter(head: string): typeof sql {
  const joined = new WeakMap<readonly string[], readonly string[]>();
  return (rest, ...params) => {
    const strings = joined.get(rest) ?? [`${head} ${rest[0]}`, ...rest.slice(1)];
    joined.set(rest, strings);
    return { strings, params };
  };
}

const builtTexts = new Map<string, readonly string[]>();

/** A query whose text is put together, with `?` for each parameter. Each text is prepared once, so keep them few. */
export function built(text: string, params: readonly Param[]): Query {
  const strings = builtTexts.get(text) ?? text.split('?');
  builtTexts.set(text, strings);
  return { strings, params };
}

/** Completes a text that ends in `IN` with a list. Nulls pad the list to a power of two, to keep the texts few. */
export function amongst(text: string, params: readonly Param[], list: readonly Param[]): Query {
  const padded = Array.from({ length: 2 ** Math.ceil(Math.log2(list.length || 1)) }, (_, index) => list[index] ?? null);
  return built(`${text} (${padded.map(() => '?')})`, [...params, ...padded]);
}

/** The pattern for `LIKE … ESCAPE '!'` that finds this text anywhere. */
export function containing(text: string): string {
  return `%${text.replace(/[%_!]/g, '!$&')}%`;
}
