// What differs between two configs, and which differences a running process cannot take up.
import { isDeepStrictEqual } from 'node:util';
import type { Applied, Config } from './config.ts';
import { isSection } from './document.ts';

/** These sections are compared key by key, so that a change is named as `providers.local`. */
const namedInParts = ['providers', 'adapters', 'mcpServers', 'console', 'hooks', 'settings'];

function differing(before: object, after: object, prefix = ''): string[] {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...next.keys()])].flatMap((key) => {
    const [was, is] = [old.get(key), next.get(key)];
    if (isDeepStrictEqual(was, is)) return [];
    const hasParts = !prefix && namedInParts.includes(key) && isSection(was) && isSection(is);
    return hasParts ? differing(was, is, `${key}.`) : [prefix + key];
  });
}

/** The `wanted` config, but for the keys that are read only at a start. */
export function withStartKeysOf(running: Config, wanted: Config): Config {
  const { dataDir, database, slots, plugins } = running;
  const { enabled, host, port } = running.console;
  return {
    ...wanted,
    dataDir,
    database,
    slots,
    plugins,
    console: { ...wanted.console, enabled, host, port },
    hooks: { ...wanted.hooks, host: running.hooks.host, port: running.hooks.port },
  };
}

export function compare(before: Config, after: Config, wanted: Config): Applied {
  return { changed: differing(before, after), needRestart: differing(after, wanted) };
}
