// The config and `.env` as they are on disk with a set of edits made, checked but not yet written.
import { rm } from 'node:fs/promises';
import { isMap } from 'yaml';
import { UserError } from '../util/errors.ts';
import type { ConfigEdits } from './config.ts';
import { ConfigError, parseYamlFile, setKey, setSetting, textOf, type YamlFile } from './document.ts';
import { type Env, parseEnv, withEnvEntry } from './env.ts';
import { evaluate, type Loaded, withDotEnv } from './evaluate.ts';
import { readText, writeText } from './private-file.ts';

interface Files {
  running: YamlFile;
  envPath: string;
  /** The process's own variables. */
  env: Env;
}

const hasKeys = ({ document }: YamlFile): boolean => isMap(document.contents) && document.contents.items.length > 0;

/** An empty config is valid, but a file that has lost all of its keys is far more likely half saved. */
async function readAgain(running: YamlFile): Promise<YamlFile> {
  const text = await readText(running.path);
  const source = parseYamlFile(running.path, text ?? '');
  if (source.document.contents || !hasKeys(running)) return source;
  throw new UserError(`${running.path}:1: the file is ${text === undefined ? 'gone' : 'empty'}. Save it again.`);
}

async function withVariables(text: string, variables: readonly [string, string | undefined][]): Promise<string> {
  let result = text;
  for (const [name, value] of variables) result = await withEnvEntry(result, name, value);
  return result;
}

function refuseHidden(variables: readonly [string, string | undefined][], env: Env): void {
  const [name] = variables.find(([each, value]) => value !== undefined && env[each] && env[each] !== value) ?? [];
  if (!name) return;
  const text = `${name} is set in Errand's environment, which comes before .env. Change it there, or use another name.`;
  throw new ConfigError(text, [{ key: ['.env', name], text }]);
}

/** Writes the files in order. If one fails, those before it are put back. */
async function writeAll(writes: readonly (readonly [path: string, text: string])[]): Promise<void> {
  const undo: (() => Promise<void>)[] = [];
  try {
    for (const [path, text] of writes) {
      const before = await readText(path);
      if (text === (before ?? '')) continue;
      await writeText(path, text);
      undo.unshift(() => (before === undefined ? rm(path) : writeText(path, before)));
    }
  } catch (error) {
    for (const step of undo) await step();
    throw error;
  }
}

export async function draftOf(
  { running, envPath, env }: Files,
  { set = [], env: given = {} }: ConfigEdits,
): Promise<{ next: Loaded; write(): Promise<void> }> {
  const onDisk = await readAgain(running);
  for (const { key, value } of set) {
    if (key[0] === 'settings' && key.length > 1) setSetting(onDisk.document, key.slice(1).join('.'), value);
    else setKey(onDisk.document, key, value);
  }
  // It is parsed again, so that what is checked is what will be read, and errors name the right lines.
  const text = set.length > 0 ? textOf(onDisk) : undefined;
  const source = text === undefined ? onDisk : parseYamlFile(running.path, text);

  const variables = Object.entries(given);
  refuseHidden(variables, env);
  const additions = variables.filter(([, value]) => value !== undefined);
  const withAdditions = await withVariables((await readText(envPath)) ?? '', additions);
  const envText = await withVariables(withAdditions, variables);
  const dotEnv = await parseEnv(envText);

  return {
    next: evaluate(source, withDotEnv(env, dotEnv), dotEnv),
    // In this order the config loads wherever a crash falls, since no variable that it refers to is ever missing.
    write: () =>
      writeAll([
        [envPath, withAdditions],
        ...(text === undefined ? [] : [[running.path, text] as const]),
        [envPath, envText],
      ]),
  };
}
