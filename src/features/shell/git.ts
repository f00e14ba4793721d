// Git, run on a repository that a sandboxed command can write. What the repository configures is switched off.
// A command can change that, or plant a link, while git runs. So git is itself confined to the repository.

import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { ConfigFile } from '../../config/config.ts';
import { errorCode } from '../../util/errors.ts';
import { type Program, runProgram } from '../../util/isolation.ts';
import { inFolder, makeFolders } from '../workspace/folders.ts';
import { readAt, writeAt } from '../workspace/paths.ts';
import { adminOf, refOf, type WorktreePlace } from '../workspace/worktrees.ts';
import type { Binding } from './sandbox.ts';

export interface Git {
  (...args: string[]): Promise<string>;
  reading(input: Readable, ...args: string[]): Promise<string>;
}

type Repository = Pick<WorktreePlace, 'gitDir' | 'borrowed'>;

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

type Runner = (program: Program, input?: Readable) => Promise<string>;

const directly: Runner = (program, input) => runProgram(program, { input, mayAnswerNo: true });

/** Where there is no sandbox, commands have none either, and so could gain nothing through git. */
async function confinedTo(
  config: ConfigFile,
  { gitDir, borrowed = [] }: Repository,
  more: readonly Binding[],
): Promise<Runner> {
  const { inSandbox, knownSandboxProblem } = await import('./sandbox.ts');
  if (config.values.shell.sandbox === 'off' || (await knownSandboxProblem(config))) return directly;
  const bindings = [{ path: gitDir, writable: true }, ...borrowed.map((path) => ({ path })), ...more];
  return ({ argv, cwd = gitDir, env }, input) =>
    inSandbox(config, { argv, root: cwd, bindings, network: false }, (program) => directly({ ...program, env }, input));
}

/** Both folders are always named, so that git neither searches upwards nor follows `core.worktree`. */
function configured(run: Runner, gitDir: string, workTree: string, config: readonly [string, string][]): Git {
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
    run({ argv: ['git', ...args], cwd: workTree, env }, input);
  return Object.assign((...args: string[]) => reading(undefined, ...args), { reading });
}

/** Filters have names of the repository's choosing, so they are looked up first. */
async function openGit(run: Runner, gitDir: string, workTree: string): Promise<Git> {
  const bare = configured(run, gitDir, workTree, switchedOff);
  const keys = (await bare('config', '--list', '--null', '--name-only')).split('\0');
  const filters = keys.filter((key) => key.startsWith('filter.'));
  const blanked = filters.map((key): [string, string] => [key, key.endsWith('.required') ? 'false' : '']);
  return configured(run, gitDir, workTree, [...switchedOff, ...blanked]);
}

/** For finding a repository, before it is known what to confine git to. Neither command writes or starts anything. */
export const askGit = (
  gitDir: string,
  workTree: string,
  command: 'rev-parse' | 'count-objects',
  ...args: string[]
): Promise<string> => configured(directly, gitDir, workTree, switchedOff)(command, ...args);

/** For objects and references, which need no checkout. */
export async function openRepository(
  config: ConfigFile,
  repository: Repository,
  more: readonly Binding[] = [],
): Promise<Git> {
  return openGit(await confinedTo(config, repository, more), repository.gitDir, repository.gitDir);
}

/** Git can change the worktree's files only if `writable` says so. */
export async function openWorktree(
  config: ConfigFile,
  worktree: WorktreePlace,
  { writable = false } = {},
): Promise<Git> {
  const hasIndex = await repairWorktree(worktree);
  const run = await confinedTo(config, worktree, [{ path: worktree.path, writable }]);
  const git = await openGit(run, adminOf(worktree), worktree.path);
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
