// Where this package and its config are installed.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

export const packageRoot = resolve(import.meta.dirname, '../..');

// Only a clone has `src`, because the published package holds no sources.
const isClone = existsSync(join(packageRoot, 'src'));

/**
 * The command to show in messages. In a clone or a local install, `errand` is not on the `PATH`. Without its option,
 * `npx` in any other folder would fetch an unrelated package of that name.
 */
export const errand = isClone || process.env.npm_command ? 'npx --no-install errand' : 'errand';

/** This package's version, such as `0.1.0`. */
export function release(): string {
  return JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')).version;
}

export function defaultConfigPath(): string {
  return join(isClone ? join(packageRoot, 'config') : join(homedir(), '.errand'), 'errand.yaml');
}

export function expandTilde(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}

/** Paths start from the config's folder, or from its parent if it is called `config`, so that `data` lies beside it. */
export function resolveFrom(configDir: string, path: string): string {
  return resolve(basename(configDir) === 'config' ? dirname(configDir) : configDir, expandTilde(path));
}
