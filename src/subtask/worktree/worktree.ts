// Making, judging and removing one worktree. Each of these can be interrupted anywhere and run again.
import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { Lanes } from '../../base/async.ts';
import { UserError } from '../../base/errors.ts';
import { worktreePrompts } from '../../prompts/subtask-agents.ts';
import type { Worktree } from '../records.ts';
import { type Git, openGit } from './git.ts';

const inWorktree = /[\\/]\.errand[\\/]worktrees[\\/](agent-[0-9a-f]+)$/;
/** Git's own locks make one of two commands fail, so those for one repository go one at a time. */
const repositories = new Lanes();

export const pathOf = ({ home, name }: Worktree): string => join(home, '.errand', 'worktrees', name);
export const branchOf = ({ name }: Worktree): string => `errand/${name}`;
const adminOf = ({ gitDir, name }: Pick<Worktree, 'gitDir' | 'name'>): string => join(gitDir, 'worktrees', name);
const refOf = (worktree: Worktree): string => `refs/heads/${branchOf(worktree)}`;

/** The workspace that a worktree lies in. Any other folder is its own. */
export const homeOf = (folder: string): string => folder.replace(inWorktree, '');

/** Whether anything in the repository's folder leads out of it, and so could bring in another repository's files. */
async function leadsOutside(home: string, gitDir: string): Promise<boolean> {
  if (gitDir !== join(home, '.git') || existsSync(join(gitDir, 'objects', 'info', 'alternates'))) return true;
  const entries = await readdir(gitDir, { recursive: true, withFileTypes: true });
  return entries.some((entry) => entry.isSymbolicLink() && entry.parentPath !== join(gitDir, 'hooks'));
}

/** Finds the repository at the top of a workspace, and the commit that `folder` is on. It changes nothing. */
export async function findRepository(folder: string, trusted: boolean): Promise<Omit<Worktree, 'name'>> {
  const home = homeOf(folder);
  if (!existsSync(join(home, '.git'))) throw new UserError(worktreePrompts.notARepository);
  const atHome = await openGit(join(home, '.git'), home);
  const gitDir = await realpath(resolve(home, await atHome('rev-parse', '--git-common-dir')));
  if (!trusted && (await leadsOutside(home, gitDir))) throw new UserError(worktreePrompts.leadsOutside);
  const name = inWorktree.exec(folder)?.[1];
  const here = name ? await openGit(adminOf({ gitDir, name }), folder) : atHome;
  const base = await here('rev-parse', '--quiet', '--verify', 'HEAD^{commit}');
  if (!base) throw new UserError(worktreePrompts.noCommit);
  return { home, gitDir, base };
}

/** Refuses a path with a symbolic link anywhere in the part of it that exists. */
async function demandDirect(path: string): Promise<void> {
  if (!existsSync(path)) return demandDirect(dirname(path));
  if ((await realpath(path)) !== path) throw new UserError(worktreePrompts.linked(path));
}

/** The folder is first moved aside in one step, so that half a removal never looks like somebody's edit. */
async function discard(worktree: Worktree): Promise<Git> {
  const path = pathOf(worktree);
  const aside = `${path}.removed`;
  await Promise.all([demandDirect(path), demandDirect(adminOf(worktree))]);
  await rm(aside, { recursive: true, force: true });
  if (existsSync(path)) await rename(path, aside);
  for (const folder of [aside, adminOf(worktree)]) await rm(folder, { recursive: true, force: true });
  return openGit(worktree.gitDir, worktree.home);
}

/** Only for a worktree that nobody has used yet: it starts by throwing away what an earlier attempt left. */
export function createWorktree(worktree: Worktree): Promise<void> {
  const path = pathOf(worktree);
  return repositories.run(worktree.gitDir, async () => {
    const git = await discard(worktree);
    await mkdir(dirname(path), { recursive: true });
    // Keeps the worktrees out of the repository's own status. Whatever is already there is left alone.
    await writeFile(`${dirname(path)}${sep}.gitignore`, '*\n', { flag: 'wx' }).catch(() => undefined);
    await git('worktree', 'add', '--quiet', '--no-checkout', '-B', branchOf(worktree), path, worktree.base);
    await (await openGit(adminOf(worktree), path))('reset', '--quiet', '--hard');
  });
}

/** Git is not let into submodules, which have a configuration of their own. Any file in one counts as a change. */
async function hasFilledSubmodule(git: Git, path: string): Promise<boolean> {
  const links = (await git('ls-files', '--stage', '-z')).split('\0').filter((entry) => entry.startsWith('160000 '));
  const contents = await Promise.all(links.map((entry) => readdir(join(path, entry.slice(entry.indexOf('\t') + 1)))));
  return contents.some((files) => files.length > 0);
}

/** Edits, new files (ignored ones too) and commits all count. */
export async function hasChanges(worktree: Worktree): Promise<boolean> {
  const path = pathOf(worktree);
  const atHome = await openGit(worktree.gitDir, worktree.home);
  const tip = await atHome('rev-parse', '--quiet', '--verify', refOf(worktree));
  if (tip && tip !== worktree.base) return true;
  if (!existsSync(path)) return false;
  await demandDirect(path);
  const git = await openGit(adminOf(worktree), path);
  if ((await git('rev-parse', 'HEAD')) !== worktree.base) return true;
  const status = await git('status', '--porcelain', '--ignored', '--untracked-files=normal', '--ignore-submodules=all');
  return status !== '' || hasFilledSubmodule(git, path);
}

/** Gives whether it is gone. */
export function removeIfUnchanged(worktree: Worktree): Promise<boolean> {
  return repositories.run(worktree.gitDir, async () => {
    if (await hasChanges(worktree)) return false;
    const git = await discard(worktree);
    await git('update-ref', '-d', refOf(worktree));
    return true;
  });
}
