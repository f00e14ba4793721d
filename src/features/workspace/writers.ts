// Records whose words have steered what was written in each folder, and when commands ran there.
import { dirname, isAbsolute, relative, sep } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { amongst, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { isWithin, realPathOf } from './folders.ts';
import { worktreeAt } from './worktrees.ts';

export const writersTables = `CREATE TABLE errand_workspace_voices (
  folder TEXT NOT NULL,
  voice TEXT NOT NULL,
  PRIMARY KEY (folder, voice)
);
CREATE TABLE errand_workspace_commands (id TEXT PRIMARY KEY, folder TEXT NOT NULL, ends_at BIGINT NOT NULL)`;

/** A folder's name in the tables. Those in the data folder are relative, so that a restore elsewhere keeps them. */
export async function keyOf({ values }: ConfigFile, folder: string): Promise<string> {
  const data = await realPathOf(values.dataDir);
  return isWithin(data, folder) ? relative(data, folder).replaceAll(sep, '/') : folder;
}

/** The key and those of the folders around it, innermost first. Each of them could be a workspace. */
export function keysAround(key: string): string[] {
  const isTop = dirname(key) === (isAbsolute(key) ? key : '.');
  return isTop ? [key] : [key, ...keysAround(dirname(key))];
}

/** Commits carry files between a worktree and its checkout, so both go by the checkout's key. */
export async function homeKeyOf(config: ConfigFile, root: string): Promise<string> {
  const worktree = await worktreeAt(config, root);
  return keyOf(config, worktree ? dirname(worktree.gitDir) : root);
}

export function addVoices(key: string, voices: readonly string[]): Change[] {
  return voices.map(
    (voice) =>
      sql`INSERT INTO errand_workspace_voices (folder, voice) VALUES (${key}, ${voice}) ON CONFLICT DO NOTHING`,
  );
}

export async function voicesIn(store: Store, keys: readonly string[]): Promise<string[]> {
  const query = amongst('SELECT DISTINCT voice FROM errand_workspace_voices WHERE folder IN', [], keys);
  return (await store.all<{ voice: string }>(query)).map(({ voice }) => voice).sort();
}

/** Only the last command that has ended matters, so those before it are dropped. */
export function setCommandEnd(id: string, key: string, now: number, ms: number): Change[] {
  return [
    sql`DELETE FROM errand_workspace_commands WHERE folder = ${key} AND ends_at < ${now}`,
    sql`
      INSERT INTO errand_workspace_commands (id, folder, ends_at) VALUES (${id}, ${key}, ${now + ms})
      ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at`,
  ];
}

export async function ranSince(store: Store, keys: readonly string[], time: number): Promise<boolean> {
  const query = amongst(
    'SELECT id FROM errand_workspace_commands WHERE ends_at >= ? AND folder IN',
    [Math.floor(time)],
    keys,
  );
  return (await store.all(query)).length > 0;
}
