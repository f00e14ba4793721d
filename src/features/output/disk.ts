// Files share a disk with the database, and Errand can do nothing once the database cannot write.
import { statfs } from 'node:fs/promises';
import { UserError } from '../../util/errors.ts';

export const diskFull = {
  en: "There is no room for it on Errand's disk. The owner has to free some.",
  zh: 'Errand 的磁盘已没有空间存放它，需要主人清理。',
};

const mebibyte = 2 ** 20;

/** Files must leave a tenth of the disk free, but at least 8 and at most 256 MiB. */
const reserveOf = (diskBytes: number): number => Math.min(Math.max(diskBytes / 10, 8 * mebibyte), 256 * mebibyte);

/** How many more bytes fit in `folder`. It is negative once the reserve is in use. */
export async function roomIn(folder: string): Promise<number> {
  const { bsize, blocks, bavail } = await statfs(folder);
  // Some network file systems report no size at all.
  return blocks > 0 ? bavail * bsize - reserveOf(blocks * bsize) : Infinity;
}

/** Throws a `UserError` unless this many more bytes fit in `folder`. */
export async function demandRoom(folder: string, bytes: number): Promise<void> {
  if (bytes > (await roomIn(folder))) throw new UserError(diskFull);
}

/** Passes a stream on while it fits. It looks again at every mebibyte, since others write to the disk too. */
export async function* whileThereIsRoom(folder: string, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let unchecked = mebibyte;
  for await (const chunk of chunks) {
    unchecked += chunk.length;
    if (unchecked >= mebibyte) {
      await demandRoom(folder, chunk.length);
      unchecked = 0;
    }
    yield chunk;
  }
}
