// A command's view of the machine under bubblewrap: the system's programs, its workspace and its chat's attachments.
import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../base/errors.ts';
import type { ConfigFile } from '../config/config.ts';
import { packageRoot } from '../config/location.ts';
import { type HeldFolder, holdFolder, isWithin, makeFolders, realPathOf } from '../workspace/folders.ts';
import { ownPaths } from '../workspace/paths.ts';
import { repositoryOf } from '../workspace/workspace.ts';
import { cleanEnvironment, startProcess } from './process.ts';
import type { Source } from './source.ts';

const systemFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];
/** The rest of /etc may hold keys and passwords. */
const systemFiles = `alternatives ca-certificates fonts group hosts ld.so.cache localtime mime.types nsswitch.conf
  os-release passwd pki/ca-trust pki/tls/certs protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf`
  .split(/\s+/)
  .map((name) => `/etc/${name}`);
const gitConfig = join(packageRoot, 'builtin', 'gitconfig');
/** Where subtasks' branches are. Git replaces a branch's file to move it, so its whole folder must be writable. */
const branchFolders = ['refs/heads/errand', 'logs/refs/heads/errand'];

interface Mount {
  path: string;
  args: string[];
}

async function baseArguments(): Promise<string[]> {
  // A link stays a link, so that nothing which is covered up can be seen under a second name.
  const folders = systemFolders.map(async (path) => {
    const real = await realPathOf(path);
    return [real === path ? '--ro-bind-try' : '--symlink', real, path];
  });
  return [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...(await Promise.all(folders)).flat(),
    ...systemFiles.flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--ro-bind-try', gitConfig, '/etc/gitconfig'],
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--setenv', 'HOME', '/tmp', '--unsetenv', 'TMPDIR'],
  ];
}

/** Why commands cannot be sandboxed on this machine, or nothing if they can. */
export async function sandboxProblem(): Promise<string | undefined> {
  const trial = [...(await baseArguments()), '--ro-bind-fd', '3', '/tmp', 'true'];
  try {
    await promisify(execFile)('bash', ['--norc', '-c', 'bwrap "$@" 3</usr', 'errand', ...trial], {
      env: cleanEnvironment(),
    });
    return undefined;
  } catch (error) {
    return (error as { stderr?: string }).stderr?.trim() || messageOf(error);
  }
}

/** Covers the config, data and home wherever the system's folders or the workspace would show them. */
async function covers(config: ConfigFile, root: string): Promise<Mount[]> {
  const secret = [...(await ownPaths(config)), await realPathOf(homedir())];
  const shown = [...systemFolders, ...systemFiles, root];
  const exposed = [...new Set(secret)].filter((path) => shown.some((folder) => isWithin(folder, dirname(path))));
  const mounts: Mount[] = [];
  for (const path of exposed) {
    const found = await stat(path).catch(() => undefined);
    const covering = exposed.filter((other) => isWithin(other, dirname(path)));
    // A workspace within a covered folder shows its own contents again.
    if (!found || covering.some((other) => !(isWithin(other, root) && isWithin(root, path)))) continue;
    mounts.push({ path, args: found.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path] });
    // A mount point cannot be renamed. Otherwise one command could move the folder for the next to find uncovered.
    for (let above = dirname(path); isWithin(root, dirname(above)); above = dirname(above))
      mounts.push({ path: above, args: ['--bind', above, above] });
  }
  return mounts;
}

type Binding = HeldFolder & { path: string; option: string };

/**
 * Bound by descriptor, because another sandbox may be able to swap what these paths lead to. Of a worktree's
 * repository, only what a commit writes is writable: no other branch, no packed history, and neither hooks nor config,
 * which would run code outside the sandbox.
 */
async function bindings(root: string): Promise<Binding[]> {
  const bind = async (path: string, option = '--bind-fd'): Promise<Binding> => ({
    ...(await holdFolder(path)),
    path,
    option,
  });
  const workspace = await bind(root);
  const repository = repositoryOf(root);
  if (!repository) return [workspace];
  const git = join(repository, '.git');
  const ofGit = await Promise.allSettled([
    ...['', 'objects/pack', 'objects/info'].map((name) => bind(join(git, name), '--ro-bind-fd')),
    ...['objects', join('worktrees', basename(root))].map((name) => bind(join(git, name))),
    // Git removes them when it packs its references.
    ...branchFolders.map((name) => makeFolders(git, join(git, name)).then(() => bind(join(git, name)))),
  ]);
  return [workspace, ...ofGit.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))];
}

export async function startSandboxed(
  config: ConfigFile,
  {
    argv,
    root,
    attachments,
    network,
  }: { argv: readonly string[]; root: string; attachments: string; network: boolean },
  lifeMs: number,
): Promise<Source> {
  const held = await bindings(root);
  try {
    const mounts = [
      ...held.map(({ path, option }, index) => ({ path, args: [option, String(index + 3), path] })),
      ...(await covers(config, root)),
      { path: attachments, args: ['--ro-bind-try', attachments, attachments] },
    ].sort((a, b) => a.path.length - b.path.length);
    const options = [
      ...(await baseArguments()),
      ...(network ? ['--share-net'] : []),
      ...mounts.flatMap(({ args }) => args),
      ...['--remount-ro', '/', '--chdir', root],
    ];
    const program = { argv: ['bwrap', ...options, '--', ...argv], cwd: '/', fds: held.map(({ fd }) => fd) };
    return await startProcess(program, lifeMs);
  } finally {
    await Promise.all(held.map((folder) => folder.close()));
  }
}
