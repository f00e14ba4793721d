// Making, judging and removing one worktree. Each of these can be interrupted anywhere and run again.

import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { askGit, type Git, openRepository, openWorktree } from '../../features/shell/git.ts';
import type { PrivateGit } from '../../features/shell/private-git.ts';
import {
  adminOf,
  branchOf,
  oldWorktreesIn,
  refOf,
  type WorktreePlace,
  worktreeAt,
} from '../../features/workspace/worktrees.ts';
import { type Framed, notice } from '../../session/frame.ts';
import { KeyedMutex } from '../../util/async.ts';
import { UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import type { Worktree } from '../records.ts';

/** It brings the sandbox with it, which most starts never need. */
const privateGit = async (): Promise<typeof PrivateGit> =>
  (await import('../../features/shell/private-git.ts')).PrivateGit;

export const worktreePrompts = {
  notARepository:
    'A worktree needs a git repository at the top of the workspace, and there is none. Leave isolation out, or the owner can point the setting "workspace" at the repository.',
  noCommit:
    'The repository has no commit yet, so there is nothing to make a worktree from. Commit first, or leave isolation out.',
  leadsOutside:
    "The workspace's repository refers to files outside it. Leave isolation out, or ask the owner to set workspace.trusted.",
  linked: (path: string): string => `${path} leads through a symbolic link.`,
  failed: (problem: string): string => `The worktree could not be made: ${shorten(problem.trim(), 500)}`,
  inside: (path: string, branch: string): Framed =>
    notice(
      'worktree',
      `Your workspace is your own git worktree, ${path}, on the branch ${branch}. It has what was committed, and none of your parent's uncommitted edits. Whatever you change there is kept for your parent. Commit on that branch: other branches, tags and stashes never reach the repository.`,
    ),
};

/** Git's own locks make one of two commands fail, so those for one repository go one at a time. */
const repositories = new KeyedMutex();

export const pathOf = ({ path, home, name }: Worktree): string => path ?? join(oldWorktreesIn(home), name);
const placeOf = (worktree: Worktree): WorktreePlace => ({ ...worktree, path: pathOf(worktree) });

/** Whether anything in the repository's folder leads out of it, and so could bring in another repository's files. */
async function leadsOutside(home: string, gitDir: string): Promise<boolean> {
  if (gitDir !== join(home, '.git') || existsSync(join(gitDir, 'objects', 'info', 'alternates'))) return true;
  const entries = await readdir(gitDir, { recursive: true, withFileTypes: true });
  return entries.some((entry) => entry.isSymbolicLink() && entry.parentPath !== join(gitDir, 'hooks'));
}

async function gitDirOf(checkout: string): Promise<string> {
  if (!existsSync(join(checkout, '.git'))) throw new UserError(worktreePrompts.notARepository);
  return realpath(resolve(checkout, await askGit(join(checkout, '.git'), checkout, 'rev-parse', '--git-common-dir')));
}

/** A command could name any folder as an alternate, so only a folder of objects is believed. */
async function borrowedBy(gitDir: string): Promise<string[]> {
  const listed = (await askGit(gitDir, gitDir, 'count-objects', '-v')).matchAll(/^alternate: (\/.*\/objects)$/gm);
  return [...listed].map(([, path = '']) => path);
}

/** Finds the repository of a workspace, which may itself be a worktree, and the commit that it is on. */
export async function findRepository(
  config: ConfigFile,
  folder: string,
  trusted: boolean,
): Promise<Omit<Worktree, 'name'>> {
  const outer = await worktreeAt(config, folder);
  const home = outer ? dirname(outer.gitDir) : folder;
  const gitDir = outer?.gitDir ?? (await gitDirOf(folder));
  if (!trusted && (await leadsOutside(home, gitDir))) throw new UserError(worktreePrompts.leadsOutside);
  const borrowed = trusted ? await borrowedBy(gitDir) : [];
  const head = ['--quiet', '--verify', 'HEAD^{commit}'];
  const base = await (outer
    ? (await openWorktree(config, { ...outer, borrowed }))('rev-parse', ...head)
    : askGit(join(folder, '.git'), folder, 'rev-parse', ...head));
  if (!base) throw new UserError(worktreePrompts.noCommit);
  return { home, gitDir, borrowed, base };
}

/** Refuses a path with a symbolic link anywhere in the part of it that exists. */
async function demandDirect(path: string): Promise<void> {
  if (!existsSync(path)) return demandDirect(dirname(path));
  if ((await realpath(path)) !== path) throw new UserError(worktreePrompts.linked(path));
}

/** The folder is first moved aside in one step, so that half a removal never looks like somebody's edit. */
async function discard(config: ConfigFile, worktree: Worktree): Promise<void> {
  const path = pathOf(worktree);
  const aside = `${path}.removed`;
  await Promise.all([demandDirect(path), demandDirect(adminOf(worktree))]);
  await rm(aside, { recursive: true, force: true });
  if (existsSync(path)) await rename(path, aside);
  const own = await (await privateGit()).of(config, placeOf(worktree));
  await own.remove();
  for (const folder of [aside, adminOf(worktree)]) await rm(folder, { recursive: true, force: true });
}

/** Only for a worktree that nobody has used yet: it starts by throwing away what an earlier attempt left. */
export function createWorktree(config: ConfigFile, worktree: Worktree): Promise<void> {
  const path = pathOf(worktree);
  return repositories.run(worktree.gitDir, async () => {
    await discard(config, worktree);
    await (await privateGit()).sweep(config);
    await mkdir(path, { recursive: true, mode: 0o700 });
    // Keeps the worktrees out of the status of any repository around them. Whatever is already there is left alone.
    await writeFile(join(dirname(path), '.gitignore'), '*\n', { flag: 'wx' }).catch(() => undefined);
    const git = await openRepository(config, worktree, [{ path, writable: true }]);
    await git('worktree', 'add', '--quiet', '--no-checkout', '-B', branchOf(worktree), path, worktree.base);
    await (await openWorktree(config, placeOf(worktree), { writable: true }))('reset', '--quiet', '--hard');
  });
}

/** Git is not let into submodules, which have a configuration of their own. Any file in one counts as a change. */
async function hasFilledSubmodule(git: Git, path: string): Promise<boolean> {
  const links = (await git('ls-files', '--stage', '-z')).split('\0').filter((entry) => entry.startsWith('160000 '));
  const contents = await Promise.all(links.map((entry) => readdir(join(path, entry.slice(entry.indexOf('\t') + 1)))));
  return contents.some((files) => files.length > 0);
}

/** Edits, new files (ignored ones too) and commits all count. Commits that a crash held back are published first. */
export async function hasChanges(config: ConfigFile, worktree: Worktree): Promise<boolean> {
  const path = pathOf(worktree);
  const own = await (await privateGit()).of(config, placeOf(worktree));
  await own.exchange();
  const repository = await openRepository(config, worktree);
  const tip = await repository('rev-parse', '--quiet', '--verify', refOf(worktree));
  if (tip && tip !== worktree.base) return true;
  if (!existsSync(path)) return false;
  await demandDirect(path);
  const git = await openWorktree(config, placeOf(worktree));
  if ((await git('rev-parse', 'HEAD')) !== worktree.base) return true;
  const status = await git('status', '--porcelain', '--ignored', '--untracked-files=normal', '--ignore-submodules=all');
  return status !== '' || (await own.hasUnpublishedWork()) || hasFilledSubmodule(git, path);
}

/** Gives whether it is gone. */
export function removeIfUnchanged(config: ConfigFile, worktree: Worktree): Promise<boolean> {
  return repositories.run(worktree.gitDir, async () => {
    if (await hasChanges(config, worktree)) return false;
    await discard(config, worktree);
    const git = await openRepository(config, worktree);
    await git('update-ref', '--no-deref', '-d', refOf(worktree));
    return true;
  });
}
