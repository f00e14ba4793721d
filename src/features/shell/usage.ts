// Measures a running sandbox through its own /proc, which lists its processes and no others.
import { readdir, readFile, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../../util/lists.ts';

/** The folders that a command can write whose files are held in memory. */
export const scratchFolders = ['/tmp', '/dev/shm'];

export interface Usage {
  threads: number;
  holdsMoreThan(bytes: number): Promise<boolean>;
}

/** A process may end at any moment, and then it uses nothing. */
const read = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');

function totalOf(reports: readonly string[], ...fields: string[]): number {
  const line = new RegExp(`^(?:${fields.join('|')}):\\s+(\\d+)`, 'gm');
  return sum([...reports.join('').matchAll(line)].map(([, value]) => Number(value)));
}

/** The sandbox's root is that of bubblewrap's child, once the child has a /proc of its own. */
async function rootOf(bwrap: number): Promise<string | undefined> {
  const outer = await stat('/proc');
  for (const child of (await read(`/proc/${bwrap}/task/${bwrap}/children`)).match(/\d+/g) ?? []) {
    const inner = await stat(`/proc/${child}/root/proc`).catch(() => outer);
    if (inner.dev !== outer.dev) return `/proc/${child}/root`;
  }
  return undefined;
}

export async function usageOf(bwrap: number): Promise<Usage | undefined> {
  const root = await rootOf(bwrap);
  if (!root) return undefined;
  const pids = (await readdir(join(root, 'proc'))).filter((name) => /^\d+$/.test(name));
  const readAll = async (file: string): Promise<string[]> => {
    const reports: string[] = [];
    // One at a time, so that a thousand processes do not hold up Errand's other files.
    for (const pid of pids) reports.push(await read(join(root, 'proc', pid, file)));
    return reports;
  };
  const statuses = await readAll('status');
  return {
    threads: totalOf(statuses, 'Threads'),
    async holdsMoreThan(bytes) {
      const scratch = await Promise.all(scratchFolders.map((folder) => statfs(join(root, folder))));
      const inFiles = sum(scratch.map(({ blocks, bavail, bsize }) => (blocks - bavail) * bsize));
      // Shared memory is mostly those same files, so only the larger of the two counts.
      const exceeds = (reports: string[], own: string[], shared: string): boolean =>
        1024 * totalOf(reports, ...own) + Math.max(inFiles, 1024 * totalOf(reports, shared)) > bytes;
      // The quick figures count a page once for each forked process that shares it.
      if (!exceeds(statuses, ['RssAnon', 'VmSwap'], 'RssShmem')) return false;
      const exact = await readAll('smaps_rollup');
      return !exact.join('').includes('Pss_Anon') || exceeds(exact, ['Pss_Anon', 'SwapPss'], 'Pss_Shmem');
    },
  };
}
