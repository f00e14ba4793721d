// The zod building blocks of the config's schema. Each accepts loose spellings, and says what it expected if it fails.
import * as z from 'zod';
import { nearest } from '../util/nearest.ts';
import { isSection } from './document.ts';

export function expected(what: string): { error(issue: { input?: unknown }): string } {
  return { error: ({ input }) => `${input === undefined ? 'is missing; ' : ''}expected ${what}.` };
}

function suggestion(word: unknown, known: readonly string[]): string | undefined {
  const similar = typeof word === 'string' ? nearest(word, known) : undefined;
  return similar && `Did you mean "${similar}"?`;
}

function asText(value: unknown): unknown {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

function trimmed(value: unknown): unknown {
  const written = asText(value);
  return typeof written === 'string' ? written.trim() : written;
}

function lowered(value: unknown): unknown {
  const written = trimmed(value);
  return typeof written === 'string' ? written.toLowerCase() : written;
}

/** Text that is not trimmed, and may be empty. */
export const verbatim = z.preprocess(asText, z.string(expected('text')));

export function text(what: string, pattern = /\S/): z.ZodType<string> {
  return z.preprocess(trimmed, z.string(expected(what)).regex(pattern, expected(what)));
}

/** Empty is the same as left out, which is what `${NAME:-}` gives. */
export function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (value === '' ? undefined : value), schema.optional()).optional();
}

export const httpUrl = z.preprocess(
  trimmed,
  z.url({ protocol: /^https?$/, ...expected('a URL that starts with http:// or https://') }),
);

/** A URL that paths are appended to. */
export const baseUrl = httpUrl.transform((url) => url.replace(/\/$/, ''));

export const flag = z.preprocess(lowered, z.stringbool(expected('true or false')));

export function wholeNumber(
  min: number,
  max: number,
  what = `a whole number from ${min} to ${max}`,
): z.ZodType<number> {
  const message = expected(what);
  return z.preprocess(
    (value) => (typeof value === 'string' && value.trim() ? Number(value) : value),
    z.int(message).min(min, message).max(max, message),
  );
}

export function choice<const T extends readonly string[]>(options: T): z.ZodType<T[number]> {
  const error = (issue: { input?: unknown }): string =>
    [expected(`one of ${options.join(', ')}`).error(issue), suggestion(issue.input, options)].filter(Boolean).join(' ');
  return z.preprocess(lowered, z.enum(options, { error }));
}

/** A list. A single item may be written without brackets. */
export function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value) => [value ?? []].flat().filter((entry) => entry !== null), z.array(item)).prefault([]);
}

function withoutEmpty(value: unknown, applies: (name: string) => boolean): unknown {
  if (!isSection(value)) return value ?? {};
  const isEmpty = (entry: unknown): boolean => entry === null || (isSection(entry) && Object.keys(entry).length === 0);
  return Object.fromEntries(Object.entries(value).filter(([name, entry]) => !(isEmpty(entry) && applies(name))));
}

const aSection = expected('a section of "key: value" lines');

export const anySection = z.record(z.string(), z.unknown(), aSection);

/** A section whose keys the owner chooses. */
export function named<T>(entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.preprocess((value) => withoutEmpty(value, () => true), z.record(z.string(), entry, aSection)).prefault({});
}

function cureForKey(key: string, known: readonly string[]): string {
  const [head = '', ...rest] = key.split('.');
  if (known.includes(head)) return `Outside settings, keys are nested: ${head}: { ${rest.join('.')}: ... }`;
  return suggestion(key, known) ?? `Expected one of ${known.join(', ')}.`;
}

/** A section of known keys. One that is left empty takes its default. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return z.preprocess(
    (value) => withoutEmpty(value, (name) => known.includes(name)),
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === 'unrecognized_keys'
          ? `unknown key. ${cureForKey(issue.keys[0] ?? '', known)}`
          : `expected a section with the keys ${known.join(', ')}.`,
    }),
  );
}

/** Checks a value by the one schema that fits its form, so that errors speak of that form only. */
export function oneOf<T>(pick: (value: unknown) => z.ZodType<T>): z.ZodType<T> {
  return z.unknown().transform((value, context) => {
    const result = pick(value).safeParse(value);
    if (result.success) return result.data;
    for (const issue of result.error.issues) context.addIssue({ ...issue });
    return z.NEVER;
  });
}
