// Gives the run one temporary folder, in memory where that is possible, so that no commit waits for a disk.
import { accessSync, chmodSync, constants, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const memory = '/dev/shm';
const neededBytes = 2 * 1024 ** 3;

/** Containers mount it small, and forbid running programs from it. */
function canUseMemory(): boolean {
  const program = join(memory, `errand-probe-${process.pid}`);
  try {
    writeFileSync(program, '', { mode: 0o700, flag: 'wx' });
    try {
      accessSync(program, constants.X_OK);
    } finally {
      rmSync(program);
    }
    const { bavail, bsize } = statfsSync(memory);
    return bavail * bsize >= neededBytes;
  } catch {
    return false;
  }
}

export default function setup(): () => void {
  const dir = mkdtempSync(join(canUseMemory() ? memory : tmpdir(), 'errand-run-'));
  // Under root, PostgreSQL runs as another user, who must be able to reach its own folder in here.
  chmodSync(dir, 0o711);
  process.env.TMPDIR = dir;
  return () => rmSync(dir, { recursive: true, force: true });
}
