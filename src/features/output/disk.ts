// Files share a disk with the database, and Errand can do nothing once the database cannot write.
import { statfs } from 'node:fs/promises';
import { UserError } from '../../util/errors.ts';
import { mediaTexts } from '../media/texts.ts';

const mebibyte = 2 ** 20;

/** What files must leave free: a tenth of the disk, but from 8 to 256 MiB. */
const reserveOf = (diskBytes: number): number => Math.min(Math.max(diskBytes / 10, 8 * mebibyte), 256 * mebibyte);

/** Throws a `UserError` unless this many more bytes fit in `folder`. */
export async function demandRoom(folder: string, bytes: number): Promise<void> {
  const { bsize, blocks, bavail } = await statfs(folder);
  // Some network file systems report no size at all.
  if (blocks > 0 && bavail * bsize - bytes < reserveOf(blocks * bsize)) throw new UserError(mediaTexts.diskFull);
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
