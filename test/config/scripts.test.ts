import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { scratchFolder } from '../kit/scratch.ts';

const repository = resolve(import.meta.dirname, '../..');

/** A tiny project with the real scripts. Its dependencies are local folders, one of which starts the real compiler. */
function clone() {
  const root = scratchFolder();
  const at = (path) => join(root, path);
  function write(path, content) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  const env = { PATH: process.env.PATH, HOME: root, NODE_ENV: 'production', npm_config_offline: 'true' };
  const run = (command, ...args) => spawnSync(command, args, { cwd: root, env, encoding: 'utf8' });
  const scripts = { prepare: 'node scripts/build.js' };
  cpSync(join(repository, 'scripts'), at('scripts'), { recursive: true });
  write('scripts/bundle.js', '');
  write('bundler/package.json', { name: 'vite', version: '1.0.0' });
  write('bundler/bin/vite.js', '');
  write('package.json', {
    type: 'module',
    scripts,
    devDependencies: { typescript: 'file:compiler', vite: 'file:bundler' },
  });
  write('compiler/package.json', { name: 'typescript', version: '1.0.0' });
  write('compiler/bin/tsc', `import('${pathToFileURL(join(repository, 'node_modules/typescript/bin/tsc'))}');`);
  write('tsconfig.json', { compilerOptions: { rootDir: 'src', outDir: 'dist', types: [] }, include: ['src'] });
  write('src/cli/main.ts', 'export const main = 1;');
  write('src/old.ts', 'export const old = 1;');
  run('npm', 'install', '--package-lock-only', '--ignore-scripts');
  return { at, write, run, ready: () => run(process.execPath, 'scripts/ready.js') };
}

const quiet = { status: 0, stdout: '', stderr: '' };
const installed = { status: 0, stdout: '', stderr: expect.stringContaining('Installing') };
const built = { status: 0, stdout: '', stderr: 'Building.\n' };

test('a fresh clone is installed and built once, and again only when something is stale', () => {
  const { at, write, ready } = clone();
  expect(ready()).toMatchObject(installed);
  expect(statSync(at('dist/cli/main.js')).mode & 0o111).toBe(0o111);
  expect(ready()).toMatchObject(quiet);

  rmSync(at('src/old.ts'));
  expect(ready()).toMatchObject(built);
  expect(existsSync(at('dist/old.js'))).toBe(false);

  for (const stamp of ['abi', 'lockfile']) {
    write(`node_modules/.errand-${stamp}`, 'another');
    expect(ready()).toMatchObject(installed);
  }

  write('src/cli/main.ts', 'export const main: string = 1;');
  expect([ready().status, ready().status]).toEqual([1, 1]);
});

test('an install by hand is not repeated, and a linked node_modules is never replaced', () => {
  const { at, write, run, ready } = clone();
  run('npm', 'ci', '--include=dev');
  expect(ready()).toMatchObject(quiet);

  renameSync(at('node_modules'), at('shared'));
  symlinkSync(at('shared'), at('node_modules'));
  write('package-lock.json', {});
  expect(ready()).toMatchObject(built);
});
