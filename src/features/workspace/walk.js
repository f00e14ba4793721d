// Walks folders and reads files for the finder's thread. It blocks, which for small files is five times as fast.
// Each folder is opened through the one above it, so no link is followed, even one that appears meanwhile.
import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { sep } from 'node:path';

/**
 * @typedef {object} Tree
 * @property {string} anchor Leads to the folder, which is being held.
 * @property {string} folder Its real path.
 * @property {readonly string[]} hidden Real paths to leave out.
 * @property {string} [only] The name of one file in it, to take in place of all.
 * @property {RegExp} [glob] Selects files by their names.
 *
 * @typedef {object} Found
 * @property {string} name The path from the top of the tree.
 * @property {string} [path] Leads to the file until the walk goes on. Absent for a folder that could not be entered.
 */

/** Entered only when a call names them as its path. */
const passedOver = /[\\/](\.git|node_modules|\.errand[\\/]worktrees)$/;
/** Each level keeps a file descriptor open. */
const deepest = 100;
// Without O_NONBLOCK, opening a pipe would wait for a writer.
const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Gives the files in the order of their whole names.
 * @param {Tree} tree
 * @returns {Generator<Found>}
 */
export function* filesIn({ anchor, folder, hidden, only, glob }) {
  /** @type {(anchor: string, prefix: string, depth: number) => Generator<Found>} */
  function* walk(anchor, prefix, depth) {
    const entries = readdirSync(anchor, { withFileTypes: true })
      .filter((entry) => entry.isFile() || entry.isDirectory())
      .map((entry) => (entry.isFile() ? entry.name : entry.name + sep));
    for (const entry of entries.sort()) {
      const name = prefix + entry;
      const isFolder = entry.endsWith(sep);
      const real = folder + sep + (isFolder ? name.slice(0, -1) : name);
      if (hidden.includes(real)) continue;
      if (!isFolder) {
        if (!glob || glob.test(name)) yield { name, path: anchor + sep + entry };
      } else if (depth >= deepest) yield { name };
      // With its slash, a link to a folder would be followed.
      else if (!passedOver.test(real)) yield* enter(anchor + sep + entry.slice(0, -1), name, depth + 1);
    }
  }

  /** @type {typeof walk} */
  function* enter(path, name, depth) {
    let fd;
    try {
      fd = openSync(path, flags | constants.O_DIRECTORY);
      yield* walk(process.platform === 'linux' ? `/proc/self/fd/${fd}` : path, name, depth);
    } catch {
      yield { name };
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  if (only === undefined) yield* walk(anchor, '', 0);
  else yield { name: only, path: anchor + sep + only };
}

const opening = Buffer.allocUnsafe(256 * 1024);

/**
 * Gives nothing for what is gone, too large or not `wanted`. The next read may overwrite the bytes.
 * @param {string} path
 * @param {number} maxBytes
 * @param {(opening: Buffer) => boolean} wanted Judges a large file before the rest of it is read.
 */
export function bytesAt(path, maxBytes, wanted) {
  let fd;
  try {
    fd = openSync(path, flags);
    // A read at a position fails for a pipe or a folder, so a small file needs no `fstat`.
    const length = readSync(fd, opening, 0, opening.length, 0);
    if (length < opening.length) return opening.subarray(0, length);
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.size > maxBytes || !wanted(opening)) return undefined;
    const bytes = Buffer.allocUnsafe(stats.size);
    return bytes.subarray(0, readSync(fd, bytes, 0, stats.size, 0));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
