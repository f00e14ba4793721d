// Git, run on a repository that a sandboxed command can write. Nothing that the repository configures is ever started.

import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { errorCode } from '../../util/errors.ts';
import { runProgram } from '../../util/isolation.ts';
import { inFolder, makeFolders } from './folders.ts';
import { readAt, writeAt } from './paths.ts';
import { adminOf, refOf, type WorktreePlace } from './worktrees.ts';

export interface Git {
  (...args: string[]): Promise<string>;
  reading(input: Readable, ...args: string[]): Promise<string>;
}

const switchedOff: [key: string, value: string][] = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['core.alternateRefsCommand', ''],
  ['core.sparseCheckout', 'false'],
  ['core.splitIndex', 'false'],
  ['core.ignoreStat', 'false'],
  ['submodule.recurse', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/** Both folders are always named, so that git neither searches upwards nor follows `core.worktree`. */
function configured(gitDir: string, workTree: string, config: readonly [string, string][]): Git {
  const env: Record<string, string> = {
    PATH: process.env.PATH ?? '',
    HOME: process.env.HOME ?? '',
    LC_ALL: 'C',
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone would fetch what it lacks, through a program of its choosing.
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_CONFIG_COUNT: String(config.length),
  };
  for (const [index, [key, value]] of config.entries()) {
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value });
  }
  const reading = (input: Readable | undefined, ...args: string[]): Promise<string> =>
    runProgram({ argv: ['git', ...args], cwd: workTree, env }, { input, mayAnswerNo: true });
  return Object.assign((...args: string[]) => reading(undefined, ...args), { reading });
}

/** Filters have names of the repository's choosing, so they are looked up first. */
export async function openGit(gitDir: string, workTree: string): Promise<Git> {
  const bare = configured(gitDir, workTree, switchedOff);
  const keys = (await bare('config', '--list', '--null', '--name-only')).split('\0');
  const filters = keys.filter((key) => key.startsWith('filter.'));
  const blanked = filters.map((key): [string, string] => [key, key.endsWith('.required') ? 'false' : '']);
  return configured(gitDir, workTree, [...switchedOff, ...blanked]);
}

/** For objects and references, which need no checkout. */
export const openRepository = (gitDir: string): Promise<Git> => openGit(gitDir, gitDir);

export async function openWorktree(worktree: WorktreePlace): Promise<Git> {
  const hasIndex = await repairWorktree(worktree);
  const git = await openGit(adminOf(worktree), worktree.path);
  if (!hasIndex) await git('read-tree', (await git('rev-parse', '--quiet', '--verify', 'HEAD')) || '--empty');
  return git;
}

// The small files by which a worktree and its repository find each other. Under 0.1.0 a command could plant anything
// in them, and a restored backup can leave them stale or missing. So they are repaired before git reads them.

const contentOf = (anchor: string, name: string): Promise<string> =>
  readAt(anchor, name, name, 8192).then(String, () => '');

async function put(anchor: string, name: string, content: string): Promise<void> {
  const found = await contentOf(anchor, name);
  if (found === content) return;
  if (!found) await rm(join(anchor, name), { recursive: true, force: true });
  await writeAt(anchor, name, name, content);
}

/** Git would write through a link, and wait for ever on a pipe. */
function removeOddFiles(folder: string): Promise<void> {
  return inFolder(folder, async (anchor) => {
    for (const entry of await readdir(anchor, { withFileTypes: true })) {
      if (entry.isDirectory()) await removeOddFiles(join(folder, entry.name));
      else if (!entry.isFile() || entry.name === 'config.worktree') await rm(join(anchor, entry.name), { force: true });
    }
  });
}

/** Resolves to whether the worktree has an index. */
async function repairWorktree(worktree: WorktreePlace): Promise<boolean> {
  const admin = adminOf(worktree);
  await inFolder(worktree.path, (anchor) => put(anchor, '.git', `gitdir: ${admin}\n`));
  await makeFolders(worktree.gitDir, admin);
  const branches = dirname(refOf(worktree));
  const planted = [admin, join(worktree.gitDir, branches), join(worktree.gitDir, 'logs', branches)];
  for (const folder of planted) {
    // Git removes a folder of branches whenever it becomes empty.
    await removeOddFiles(folder).catch((error) => {
      if (existsSync(folder) && errorCode(error) !== 'ENOENT') throw error;
    });
  }
  return inFolder(admin, async (anchor) => {
    await put(anchor, 'commondir', '../..\n');
    await put(anchor, 'gitdir', `${join(worktree.path, '.git')}\n`);
    if (!(await contentOf(anchor, 'HEAD'))) await put(anchor, 'HEAD', `ref: ${refOf(worktree)}\n`);
    return existsSync(join(anchor, 'index'));
  });
}
