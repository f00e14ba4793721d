// What the scripts share. They run before anything is installed, so they use Node's own modules only.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');

export function inProject(path) {
  return join(root, path);
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Output goes to stderr, which keeps the stdout of `npm start` and `npm pack --json` clean. */
export function run(command, args, failure, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) fail(error ? `${failure} (${error.message})` : failure);
}

function stamp(path) {
  const file = inProject(path);
  return {
    read: () => (existsSync(file) ? readFileSync(file, 'utf8') : undefined),
    write: (text) => writeFileSync(file, text),
  };
}

const installedLockfile = stamp('node_modules/.errand-lockfile');
const installedAbi = stamp('node_modules/.errand-abi');
const builtSources = stamp('dist/.built');

const abi = `${process.platform} ${process.arch} ${process.versions.modules}`;

function lockfileHash() {
  return createHash('sha256')
    .update(readFileSync(inProject('package-lock.json')))
    .digest('hex');
}

/** A linked folder belongs to another checkout, and `npm ci` would empty it. */
function modulesAreLinked() {
  return lstatSync(inProject('node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();
}

export function needsInstall() {
  return !modulesAreLinked() && (installedLockfile.read() !== lockfileHash() || installedAbi.read() !== abi);
}

export function recordInstall() {
  if (modulesAreLinked()) return;
  installedLockfile.write(lockfileHash());
  // `npm install` keeps native modules that another Node compiled, so only a fresh folder takes this Node's ABI.
  if (installedAbi.read() === undefined) installedAbi.write(abi);
}

/** Folders count too: deleting a file changes the time of its folder. */
export function sourcesChangedAt() {
  const sources = readdirSync(inProject('src'), { recursive: true }).map((path) => join('src', path));
  const inputs = ['src', 'tsconfig.json', 'package-lock.json', ...sources];
  return String(Math.max(...inputs.map((path) => lstatSync(inProject(path)).mtimeMs)));
}

export function needsBuild() {
  return builtSources.read() !== sourcesChangedAt();
}

export function recordBuild(changedAt) {
  builtSources.write(changedAt);
}
