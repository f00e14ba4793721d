// Environment variables: the `.env` file, and the references to them in config values. A reference is `${NAME}` or
// `${NAME:-default}`, and `$${` stands for a literal `${`.
import { UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { nearest } from '../util/nearest.ts';
import { isSection, type KeyPath, type Problem } from './document.ts';
import { readText } from './private-file.ts';

export type Env = Readonly<Record<string, string | undefined>>;

/** A `#` with no space before it, or else a quoted value together with the comment that touches it. */
const innerHash = /^([ \t]*(?:export +)?[\w.-]+[ \t]*=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`)#)|(?<=\S)#/gm;
const hiddenHash = '\uFFFF';

/** As in a shell, a comment needs a space before it. dotenv would cut a password at any `#`, so those are hidden from it. */
async function envParser(): Promise<(text: string) => Env> {
  const { parse } = await import('dotenv');
  return (text) => {
    const entries = Object.entries(parse(text.replace(innerHash, (_, quoted) => quoted ?? hiddenHash)));
    return Object.fromEntries(entries.map(([name, value]) => [name, value.replaceAll(hiddenHash, '#')]));
  };
}

export async function parseEnv(text: string | undefined): Promise<Env> {
  return text ? (await envParser())(text) : {};
}

export async function readEnvFile(path: string): Promise<Env> {
  return parseEnv(await readText(path));
}

/** Replaces, adds or removes the variable's line in the text of a `.env`. Every other line stays as it is. */
export async function withEnvEntry(before: string, name: string, value: string | undefined): Promise<string> {
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new UserError(`"${name}" is not a variable name. Use letters, digits and _.`);
  const parse = await envParser();
  const wanted = Object.entries({ ...parse(before), [name]: value }).filter(([, each]) => each !== undefined);
  const definition = `^([ \\t]*(?:export +)?)${name}[ \\t]*=.*$`;
  const withEntry = (entry: string): string[] => [
    before.replace(new RegExp(definition, 'gm'), (_, lead) => lead + entry),
    `${before.trimEnd()}\n${entry}\n`,
  ];
  // Other programs that read the file may cut an unquoted value at a `#`.
  const quotes = value?.includes('#') ? ["'", '"', '`', ''] : ['', "'", '"', '`'];
  const candidates =
    value === undefined
      ? [before.replace(new RegExp(`${definition}\\n?`, 'gm'), '')]
      : quotes.flatMap((quote) => withEntry(`${name}=${quote}${value}${quote}`));
  const after = candidates.find((text) => {
    const read = parse(text);
    return Object.keys(read).length === wanted.length && wanted.every(([key, expected]) => read[key] === expected);
  });
  if (after === undefined)
    throw new UserError(`.env cannot hold this value of ${name}. Set it in the environment instead.`);
  return after.trimStart();
}

const reference = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;

interface Expansion {
  data: unknown;
  /** The variables that the config refers to. */
  used: Record<string, string>;
  problems: Problem[];
}

export function expandReferences(data: unknown, env: Env): Expansion {
  const used: Record<string, string> = {};
  const problems: Problem[] = [];
  const expanded = mapTexts(data, (text, key) =>
    text.replace(reference, (whole, name?: string, fallback?: string) => {
      if (name === undefined) return '${';
      const found = Object.hasOwn(env, name) ? env[name] : undefined;
      const value = found || (fallback ?? found);
      if (value !== undefined) used[name] = value;
      else problems.push({ key, text: explainUnset(name, env) });
      return value ?? whole;
    }),
  );
  return { data: expanded, used, problems };
}

/** Escapes text that came from a chat, where a reference would let the sender read any variable. */
export function escapeReferences(value: Json): Json {
  return mapTexts(value, (text) => text.replaceAll('${', () => '$${')) as Json;
}

export function mapTexts(value: unknown, change: (text: string, key: KeyPath) => string, key: KeyPath = []): unknown {
  if (typeof value === 'string') return change(value, key);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...key, index]));
  if (!isSection(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTexts(item, change, [...key, name])]),
  );
}

function explainUnset(name: string, env: Env): string {
  const similar = nearest(name, Object.keys(env));
  const cure = `Set it in the environment, or add a line ${name}=... to the .env file beside this one.`;
  return `the variable ${name} is not set${similar ? ` (${similar} is)` : ''}. ${cure}`;
}
