// Where subtasks' worktrees lie. They are among the workspaces, which is outside the checkout and inside a backup.
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { isWithin, realPathOf } from './folders.ts';

export interface WorktreePlace {
  path: string;
  /** The folder of the repository that it belongs to. */
  gitDir: string;
  /** The folders of objects that a trusted repository borrows from others. */
  borrowed?: string[];
  name: string;
}

type Named = Pick<WorktreePlace, 'name'>;

export const branchOf = ({ name }: Named): string => `errand/${name}`;
export const refOf = (worktree: Named): string => `refs/heads/${branchOf(worktree)}`;
/** Git's record of a worktree, with its HEAD and index. */
export const adminOf = ({ gitDir, name }: Omit<WorktreePlace, 'path'>): string => join(gitDir, 'worktrees', name);

/** Where 0.1.0 put them. */
export const oldWorktreesIn = (checkout: string): string => join(checkout, '.errand', 'worktrees');

/** The checkout around `path`, if that lies in a worktree of 0.1.0. */
export function checkoutAround(path: string): string | undefined {
  return /^(.+?)[\\/]\.errand[\\/]worktrees[\\/]./.exec(path)?.[1];
}

export function isWorktreePath(path: string): boolean {
  return /[\\/](\.errand[\\/]worktrees|\.worktrees[\\/][^\\/]+)[\\/]agent-[0-9a-f]+$/.test(path);
}

async function amongWorkspaces({ values }: ConfigFile, ...names: string[]): Promise<string> {
  return join(await realPathOf(join(values.dataDir, 'workspaces')), ...names);
}

export const worktreesOfChat = (config: ConfigFile, rootId: string): Promise<string> =>
  amongWorkspaces(config, '.worktrees', rootId);

/** Holds a folder for each worktree in which a sandboxed command has run. */
export const privateRepositories = (config: ConfigFile): Promise<string> => amongWorkspaces(config, '.repositories');

/** The worktree whose top is the real path `path`, if it is one. */
export async function worktreeAt(config: ConfigFile, path: string): Promise<WorktreePlace | undefined> {
  if (!isWorktreePath(path)) return undefined;
  const name = basename(path);
  // Commands could rewrite the `.git` file of an old worktree, so only a new one's is believed.
  const checkout = checkoutAround(path);
  if (checkout) return { path, name, gitDir: join(checkout, '.git') };
  if (!isWithin(await amongWorkspaces(config, '.worktrees'), path)) return undefined;
  const link = await readFile(join(path, '.git'), 'utf8').catch(() => '');
  const admin = /^gitdir: (.+)/.exec(link)?.[1];
  return admin ? { path, name, gitDir: dirname(dirname(resolve(path, admin))) } : undefined;
}
