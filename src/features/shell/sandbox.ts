// A command's view of the machine under bubblewrap: the system's programs, its workspace and its chat's attachments.
import { type FileHandle, readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { packageRoot } from '../../config/location.ts';
import { messageOf } from '../../util/errors.ts';
import { type Program, runProgram } from '../../util/isolation.ts';
import { holdEntry, isWithin, realPathOf } from '../workspace/folders.ts';
import { ownPaths } from '../workspace/paths.ts';
import { scratchFolders } from './usage.ts';

const systemFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];
/** The rest of /etc may hold keys and passwords. */
const systemFiles = `alternatives ca-certificates fonts group hosts ld.so.cache localtime mime.types nsswitch.conf
  os-release passwd pki/ca-trust pki/tls/certs protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf`
  .split(/\s+/)
  .map((name) => `/etc/${name}`);
const gitConfig = join(packageRoot, 'builtin', 'gitconfig');

interface Mount {
  path: string;
  args: string[];
}

/** Distributions keep these in /etc, in a folder for each version, and Java does little without them. */
async function javaFiles(): Promise<string[]> {
  const versions = (await readdir('/etc').catch(() => [])).filter((name) => /^java-?\d+-openjdk$/.test(name));
  return versions.flatMap((name) => [`/etc/${name}/security`, `/etc/${name}/logging.properties`]);
}

let takesSize: Promise<boolean> | undefined;

/** Bubblewrap before 0.7 cannot size a folder, and then only the watch on a command's memory bounds it. */
async function sized(bytes?: number): Promise<string[]> {
  if (!bytes) return [];
  takesSize ??= runProgram({ argv: ['bwrap', '--help'] }).then(
    (help) => help.includes('--size'),
    () => false,
  );
  return (await takesSize) ? ['--size', String(bytes)] : [];
}

async function baseArguments(scratchBytes?: number): Promise<string[]> {
  const size = await sized(scratchBytes);
  // A link stays a link, so that nothing which is covered up can be seen under a second name.
  const folders = systemFolders.map(async (path) => {
    const real = await realPathOf(path);
    return [real === path ? '--ro-bind-try' : '--symlink', real, path];
  });
  return [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...(await Promise.all(folders)).flat(),
    ...[...systemFiles, ...(await javaFiles())].flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--ro-bind-try', gitConfig, '/etc/gitconfig'],
    ...['--proc', '/proc', '--dev', '/dev', '--setenv', 'HOME', '/tmp', '--unsetenv', 'TMPDIR'],
    ...scratchFolders.flatMap((path) => [...size, '--tmpfs', path]),
  ];
}

/** Why commands cannot be sandboxed on this machine, or nothing if they can. */
export async function sandboxProblem(): Promise<string | undefined> {
  const trial = [...(await baseArguments()), '--ro-bind-fd', '3', '/tmp', 'true'];
  const argv = ['bash', '--norc', '-c', 'bwrap "$@" 3</usr', 'errand', ...trial];
  return runProgram({ argv }).then(() => undefined, messageOf);
}

const trials = new WeakMap<ConfigFile, Promise<string | undefined>>();

/** The sandbox is tried once, so that commands and Errand's own git agree on whether there is one. */
export function knownSandboxProblem(config: ConfigFile): Promise<string | undefined> {
  const trial = trials.get(config) ?? sandboxProblem();
  trials.set(config, trial);
  return trial;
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

/** A file or folder that the sandbox shows at `path`. */
export interface Binding {
  path: string;
  /** Its real path, if that is another. */
  from?: string;
  writable?: boolean;
}

interface Confined {
  argv: readonly string[];
  /** The folder that it starts in. */
  root: string;
  bindings: readonly Binding[];
  network: boolean;
  /** The size of each folder in memory. */
  scratchBytes?: number;
}

/** Hands `start` the program that runs `argv` in a sandbox. */
export async function inSandbox<T>(
  config: ConfigFile,
  { argv, root, bindings, network, scratchBytes }: Confined,
  start: (program: Program) => Promise<T>,
): Promise<T> {
  // Bound by descriptor, because another sandbox may be able to swap what these paths lead to.
  const held: FileHandle[] = [];
  try {
    for (const { path, from = path } of bindings) held.push(await holdEntry(from));
    const bound = bindings.map(({ path, writable }, index) => ({
      path,
      args: [writable ? '--bind-fd' : '--ro-bind-fd', String(index + 3), path],
    }));
    const mounts = [...bound, ...(await covers(config, root))].sort((a, b) => a.path.length - b.path.length);
    // These folders are held in memory too, and would otherwise take files of any size.
    const inMemory = mounts.filter(({ args }) => args[0] === '--tmpfs').map(({ path }) => path);
    const options = [
      ...(await baseArguments(scratchBytes)),
      ...(network ? ['--share-net'] : []),
      ...mounts.flatMap(({ args }) => args),
      ...['/', '/dev', ...inMemory].flatMap((path) => ['--remount-ro', path]),
      ...['--chdir', root],
    ];
    const fds = held.map(({ fd }) => fd);
    return await start({ argv: ['bwrap', ...options, '--', ...argv], cwd: '/', fds });
  } finally {
    await Promise.all(held.map((entry) => entry.close()));
  }
}
