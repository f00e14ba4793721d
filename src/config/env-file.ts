import { UserError } from '../util/errors.ts';
import { readText, writeText } from './private-file.ts';

export type Env = Readonly<Record<string, string | undefined>>;

export async function readEnvFile(path: string): Promise<Env> {
  const text = await readText(path);
  return text ? (await import('dotenv')).parse(text) : {};
}

/** Replaces the variable's line, or adds one. Every other line stays as it is. */
export async function writeEnvEntry(path: string, name: string, value: string): Promise<void> {
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new UserError(`"${name}" is not a variable name. Use letters, digits and _.`);
  const { parse } = await import('dotenv');
  const before = (await readText(path)) ?? '';
  const wanted = Object.entries({ ...parse(before), [name]: value });
  const definition = new RegExp(`^([ \\t]*(?:export +)?)${name}[ \\t]*=.*$`, 'gm');
  const spellings = ['', "'", '"', '`'].map((quote) => `${name}=${quote}${value}${quote}`);
  const after = spellings
    .flatMap((entry) => [before.replace(definition, (_, lead) => lead + entry), `${before.trimEnd()}\n${entry}\n`])
    .find((text) => {
      const read = parse(text);
      return Object.keys(read).length === wanted.length && wanted.every(([key, expected]) => read[key] === expected);
    });
  if (after === undefined) {
    throw new UserError(`${path} cannot hold this value of ${name}. Set it in the environment instead.`);
  }
  await writeText(path, after.trimStart());
}
