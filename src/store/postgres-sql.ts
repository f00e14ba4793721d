// What it takes for PostgreSQL to read Errand's SQL as SQLite does.
import pg from 'pg';
import { messageOf, UserError } from '../util/errors.ts';
import { Conflict, type Param, type Query, StoreUnavailable } from './database.ts';

/** Every connection keeps each prepared statement for life, so SQL that is put together on the fly gets no more. */
const mostPrepared = 1000;
const names = new Map<string, string>();
const texts = new WeakMap<readonly string[], string>();

function textOf({ strings }: Query): string {
  const text = texts.get(strings) ?? strings.reduce((head, part, index) => `${head}$${index}${part}`);
  texts.set(strings, text);
  return text;
}

/** PostgreSQL's text cannot hold NUL. JSON escapes it, so only bare text such as a name is touched. */
export const asValue = (value: Param): Param => (typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value);

function prepared(text: string, { params }: Query): pg.QueryConfig {
  if (!names.has(text) && names.size < mostPrepared) names.set(text, `errand_${names.size}`);
  return { name: names.get(text), text, values: params.map(asValue) };
}

export const asRead = (query: Query): pg.QueryConfig => prepared(textOf(query), query);

/** A guard that changes no row divides by zero. So the server fails the commit itself, without a round trip. */
export function asWrite(query: Query): pg.QueryConfig {
  // A plugin may pass anything. The driver would skip a write whose value it cannot encode, and commit the others.
  for (const param of query.params) if (param && typeof param === 'object') JSON.stringify(param);
  const text = textOf(query);
  return prepared(
    query.guard ? `WITH changed AS (${text}\nRETURNING 1) SELECT 1 / COUNT(*) FROM changed` : text,
    query,
  );
}

/** Gives numbers SQLite's range, and text its order. */
export function asDefinition(script: string): string {
  return script
    .replaceAll('SERIAL KEY', 'BIGSERIAL PRIMARY KEY')
    .replaceAll('WITHOUT ROWID', '')
    .replace(/\bINTEGER\b/g, 'BIGINT')
    .replace(/\bREAL\b/g, 'DOUBLE PRECISION')
    .replace(/(?<!AS )\bTEXT\b/g, 'TEXT COLLATE "C"');
}

/** BIGINT and the NUMERIC of a sum are strings by default. */
export const numbersAsNumbers = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) numbersAsNumbers.setTypeParser(type, Number);

export const codeOf = (error: unknown): string => (error instanceof pg.DatabaseError && error.code) || '';

/** A deadlock, or a row that another commit added or removed first. */
export const isRace = (error: unknown): boolean => /^(40...|23503|23505)$/.test(codeOf(error));

/** These have no code either, but trying again would not help, or they have been translated already. */
const ownErrors = [TypeError, RangeError, UserError, Conflict, StoreUnavailable];

export function translate(error: unknown): unknown {
  if (ownErrors.some((kind) => error instanceof kind)) return error;
  const code = codeOf(error);
  if (code === '22012' || isRace(error)) return new Conflict(messageOf(error), { cause: error });
  // No code: the connection failed. The others: refused, read-only, out of room, locked, shut down, or a disk fault.
  if (!/^$|^(08|28|3D|53|55|57|58)|^25(006|P03)$/.test(code)) return error;
  return new StoreUnavailable(`The database cannot be used (${reasonOf(error)}). Is PostgreSQL running?`, {
    cause: error,
  });
}

/** A host with several addresses fails with one error for each, and no message of its own. */
export const reasonOf = (error: unknown): string =>
  messageOf(error instanceof AggregateError ? error.errors[0] : error);
