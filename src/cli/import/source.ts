// Reads an OpenClaw state folder. Nothing in it is written to or run.
import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import JSON5 from 'json5';
import { isSection } from '../../config/document.ts';
import { readEnvFile } from '../../config/env.ts';
import { expandTilde } from '../../config/location.ts';
import { readText } from '../../config/private-file.ts';
import { isWithin } from '../../features/workspace/folders.ts';
import { messageOf, UserError } from '../../util/errors.ts';

export type Section = Record<string, unknown>;

export const at = (value: unknown, ...path: string[]): unknown =>
  path.reduce((outer, key) => (isSection(outer) ? outer[key] : undefined), value);
export const sectionOf = (value: unknown): Section => (isSection(value) ? value : {});
export const textsOf = (value: unknown): string[] => [value ?? []].flat().map(String);

export interface Source {
  dir: string;
  config: Section;
  /** The agent that moves in, laid over the defaults. */
  agent: Section & { id: string };
  otherAgents: string[];
  env: Section;
}

const deepestInclude = 10;

function merged(under: unknown, over: unknown): unknown {
  if (!isSection(under) || !isSection(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, item]) => [key, merged(under[key], item)])),
  };
}

export async function readJson(path: string): Promise<unknown> {
  const text = await readText(path);
  try {
    return text === undefined ? undefined : JSON5.parse(text);
  } catch (error) {
    throw new UserError(`${path} cannot be read: ${messageOf(error)}`);
  }
}

async function readWithIncludes(path: string, root: string, depth = 0): Promise<unknown> {
  if (!isWithin(root, path)) throw new UserError(`The included file ${path} lies outside ${root}. Move it there.`);
  if (depth > deepestInclude) throw new UserError(`${path} includes itself, or is included too deeply.`);
  const expand = async (value: unknown): Promise<unknown> => {
    if (Array.isArray(value)) return Promise.all(value.map(expand));
    if (!isSection(value)) return value;
    const { $include, ...own } = value;
    const included = textsOf($include).map((file) => readWithIncludes(resolve(dirname(path), file), root, depth + 1));
    const entries = await Promise.all(Object.entries(own).map(async ([key, item]) => [key, await expand(item)]));
    return [
      ...(await Promise.all(included)),
      ...($include && !entries.length ? [] : [Object.fromEntries(entries)]),
    ].reduce(merged);
  };
  const data = await readJson(path);
  if (data === undefined) throw new UserError(`There is no ${path}. Give OpenClaw's folder, usually ~/.openclaw.`);
  return expand(data);
}

export async function readSource(given: string): Promise<Source> {
  const dir = resolve(expandTilde(given).replace(/openclaw\.json$/, ''));
  const config = await readWithIncludes(join(dir, 'openclaw.json'), dir);
  if (!isSection(config)) throw new UserError(`${join(dir, 'openclaw.json')} does not hold a config.`);
  const { defaults, entries, list } = sectionOf(config.agents);
  const agents: Section[] = Array.isArray(list)
    ? list.map(sectionOf)
    : Object.entries(sectionOf(entries)).map(([id, entry]) => ({ ...sectionOf(entry), id }));
  const main = agents.find((each) => each.default) ?? agents.find(({ id }) => id === 'main') ?? agents[0];
  const id = String(main?.id ?? 'main');
  const root = at(defaults, 'workspace');
  const apart = agents.length > 1 && { workspace: root ? `${root}/${id}` : `workspace-${id}` };
  return {
    dir,
    config,
    agent: { ...sectionOf(defaults), ...apart, ...main, id },
    otherAgents: agents.filter((each) => each !== main).map((each) => String(each.id)),
    env: {
      ...sectionOf(config.env),
      ...sectionOf(at(config, 'env', 'vars')),
      ...(await readEnvFile(join(dir, '.env'))),
    },
  };
}

/** The folder may have been copied from another machine, so a path into `.openclaw` is looked for in it. */
export function pathIn({ dir }: Source, path: string): string {
  return resolve(dir, expandTilde(path.replace(/^.*\/\.openclaw\//, '')));
}

/** A text with its references filled in. Throws for a secret that only OpenClaw can fetch. */
export function textIn({ env }: Source, value: unknown): string {
  const variable = (name: string): string => {
    const found = env[name] ?? process.env[name];
    if (!found) throw new UserError(`the variable ${name} is not set`);
    return String(found);
  };
  if (!isSection(value))
    return String(value).replace(/(\$?)\$\{([A-Z_][A-Z\d_]*)\}/g, (whole, escaped, name) =>
      escaped ? whole.slice(1) : variable(name),
    );
  if (value.source === 'env') return variable(String(value.id));
  throw new UserError(`its secret comes from a "${value.source}" source, which is not read`);
}

/** A copy is opened, since SQLite writes files beside a database even to read it. */
export async function rowsIn({ dir }: Source, table: string): Promise<Section[]> {
  const path = join(dir, 'state', 'openclaw.sqlite');
  if (!existsSync(path)) return [];
  const scratch = await mkdtemp(join(tmpdir(), 'errand-import-'));
  let database: Sqlite.Database | undefined;
  try {
    for (const end of ['', '-wal']) if (existsSync(path + end)) await copyFile(path + end, join(scratch, `copy${end}`));
    database = new Sqlite(join(scratch, 'copy'));
    const exists = database.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').get(table);
    return exists ? (database.prepare(`SELECT * FROM ${table}`).all() as Section[]) : [];
  } finally {
    database?.close();
    await rm(scratch, { recursive: true, force: true });
  }
}
