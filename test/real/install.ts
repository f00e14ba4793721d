// Installs what the real servers need into a cache folder, once. ERRAND_REAL_CACHE moves the folder.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const cache = process.env.ERRAND_REAL_CACHE ?? join(homedir(), '.cache/errand-real');

export async function run(program: string, args: string[], env?: Record<string, string>): Promise<string> {
  const options = { env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw error.code === 'ENOENT' ? new Error(`These tests need ${program} on the PATH.`) : error;
  });
  return stdout;
}

/** Gives the folder `name`. It is made afresh unless `make` has filled it to the end before. */
export async function cached(name: string, make: (dir: string) => Promise<unknown>): Promise<string> {
  const dir = join(cache, name);
  const done = join(dir, '.installed');
  if (existsSync(done)) return dir;
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
  await make(dir);
  writeFileSync(done, '');
  return dir;
}

/** Gives the `bin` folder of a Python environment with these packages from PyPI. */
export async function fromPyPI(name: string, packages: string[]): Promise<string> {
  const dir = await cached(name, async (venv) => {
    await run('python3', ['-m', 'venv', venv]);
    await run(join(venv, 'bin/pip'), ['install', '--quiet', '--no-compile', ...packages]);
  });
  return join(dir, 'bin');
}

/** Gives the `bin` folder of an environment with these packages from conda-forge. */
export async function fromCondaForge(name: string, packages: string[]): Promise<string> {
  const create = (prefix: string) =>
    run('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', ...packages]);
  return join(await cached(name, create), 'bin');
}
