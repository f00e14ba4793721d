// Notices saved edits by polling. Unlike change events, that also works for a file that is replaced by a rename, lies
// behind a link that is swapped, or is on a network or container mount.
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const lookMs = 500;
/** An editor may save in several steps, so the files must stay the same for this many looks. */
const quietLooks = 3;

/** A text that changes whenever one of the files does. */
export async function stampOf(paths: readonly string[]): Promise<string> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return found.map((file) => file && `${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}`).join();
}

/** Calls `edited` whenever the files have come to rest in another state than the one that was last read. */
export async function watchFiles(
  paths: readonly string[],
  { lastRead, edited, signal }: { lastRead(): string; edited(): Promise<void>; signal: AbortSignal },
): Promise<void> {
  let previous = lastRead();
  let quiet = 0;
  while (await sleep(lookMs, true, { signal, ref: false }).catch(() => false)) {
    const stamp = await stampOf(paths);
    quiet = stamp === previous ? quiet + 1 : 0;
    previous = stamp;
    if (quiet >= quietLooks && stamp !== lastRead() && !signal.aborted) await edited();
  }
}
