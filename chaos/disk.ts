// A small disk that can really be filled: a tmpfs in a mount namespace of the run's own, which needs no root.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const namespace = ['--user', '--map-root-user', '--mount'];
const mount = ['-t', 'tmpfs', '-o', 'size=256m,mode=700', 'errand-chaos'];

export const canMountDisk = (): boolean =>
  spawnSync('unshare', [...namespace, 'mount', ...mount, tmpdir()]).status === 0;

/** Runs this same command again in a namespace, where it may mount a disk, and gives its exit code. */
export function rerunInNamespace(env: Record<string, string>): number {
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  return (
    spawnSync('unshare', [...namespace, ...command], { stdio: 'inherit', env: { ...process.env, ...env } }).status ?? 1
  );
}

export class Disk {
  readonly #ballast: string;

  constructor(readonly dir: string) {
    this.#ballast = join(dir, 'ballast');
    mkdirSync(dir, { recursive: true });
    execFileSync('mount', [...mount, dir]);
  }

  fill(): void {
    try {
      for (const block = Buffer.alloc(2 ** 22); ; ) appendFileSync(this.#ballast, block);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    }
  }

  free(): void {
    rmSync(this.#ballast);
  }

  unmount(): void {
    execFileSync('umount', ['--lazy', this.dir]);
  }
}
