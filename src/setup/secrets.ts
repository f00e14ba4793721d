// The secrets that a step of set-up adds to `.env`, and those that it leaves behind.
import type { ConfigFile } from '../config/config.ts';
import { dataOf, parseYamlFile, setKey } from '../config/document.ts';
import { expandReferences } from '../config/env.ts';
import { readText } from '../config/private-file.ts';

export class NewSecrets {
  env: Record<string, string> = {};
  readonly #taken: Readonly<Record<string, string | undefined>>;

  /** A variable in `taken` is only ever given the value that it has there. */
  constructor(taken: Readonly<Record<string, string | undefined>>) {
    this.#taken = taken;
  }

  get values(): string[] {
    return Object.values(this.env);
  }

  /** Gives the reference that stands for the secret in the config. */
  keep(usualName: string, secret: string): string {
    const base = usualName.toUpperCase().replace(/\W+/g, '_').replace(/^\d/, '_$&');
    let name = base;
    for (let count = 2; (this.env[name] || this.#taken[name] || secret) !== secret; count++) name = `${base}_${count}`;
    this.env[name] = secret;
    return `\${${name}}`;
  }

  /** Gives the text with a reference in place of each of these secrets that it holds. */
  keepWithin(text: string, usualName: string, secrets: readonly string[]): string {
    return secrets
      .filter((secret) => !secret.includes('${'))
      .reduce((left, secret) => left.replaceAll(secret, () => this.keep(usualName, secret)), text);
  }
}

/** Stands in for the environment, so that every reference counts as used. */
const everyVariable = new Proxy({}, { get: () => '?', getOwnPropertyDescriptor: () => ({ configurable: true }) });

/** The variables that the file refers to only under this key, and those that the rest of it needs. */
export async function variablesAround(
  { path }: ConfigFile,
  key: readonly string[],
): Promise<{ own: string[]; others: string[] }> {
  const file = parseYamlFile(path, (await readText(path)) ?? '');
  const referred = (): string[] => Object.keys(expandReferences(dataOf(file), everyVariable).used);
  const all = referred();
  if (key.length > 0) setKey(file.document, key, undefined);
  const others = referred();
  return { own: all.filter((name) => !others.includes(name)), others };
}
