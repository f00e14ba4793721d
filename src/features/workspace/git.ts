// Git, run on a repository that a sandboxed command can write. Nothing that the repository configures is ever started.
import type { Readable } from 'node:stream';
import { runProgram } from '../../util/isolation.ts';
import { mendWorktree } from './worktree-record.ts';
import { adminOf, type WorktreePlace } from './worktrees.ts';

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
  const hasIndex = await mendWorktree(worktree);
  const git = await openGit(adminOf(worktree), worktree.path);
  if (!hasIndex) await git('read-tree', (await git('rev-parse', '--quiet', '--verify', 'HEAD')) || '--empty');
  return git;
}
