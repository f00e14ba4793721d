// The data folders into a backup and out of one. Links are kept as links, and never followed either way.
// The calls are synchronous, which is several times quicker for small files, and nothing else runs in this process.
import fs from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { type HeldFolder, holdFolder } from '../../features/workspace/folders.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import { DamagedBackup, dataFolders, type Reporter } from './format.ts';
import type { Entry } from './tar.ts';

const chunkBytes = 256 * 1024;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

/** A file that grows meanwhile is cut at the size that it had, and one that shrinks is filled up with zeros. */
function* bytesOf(fd: number, size: number, hasShrunk: () => void): Generator<Buffer> {
  let missing = 0;
  for (let at = 0; at < size; at += chunkBytes) {
    const chunk = Buffer.alloc(Math.min(chunkBytes, size - at));
    missing += chunk.length - fs.readSync(fd, chunk, { position: at });
    yield chunk;
  }
  if (missing > 0) hasShrunk();
}

async function* entriesAt(parent: Located, name: string, warn: Reporter['warn']): AsyncGenerator<Entry> {
  const [path, real, anchored] = [`${parent.path}/${name}`, join(parent.real, name), join(parent.anchor, name)];
  const stats = fs.lstatSync(anchored);
  if (stats.isDirectory()) return yield* folderEntries(real, path, warn);
  const head = { path, size: 0, mode: stats.mode & 0o777, mtime: stats.mtime, body: [] };
  if (stats.isSymbolicLink()) return yield { ...head, type: 'SymbolicLink', linkpath: fs.readlinkSync(anchored) };
  // Sockets and pipes hold no data.
  if (!stats.isFile()) return;
  const fd = fs.openSync(anchored, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const { size } = fs.fstatSync(fd);
    const body = bytesOf(fd, size, () => warn(`${real} changed while it was read, so its copy is not exact.`));
    yield { ...head, type: 'File', size, body };
  } finally {
    fs.closeSync(fd);
  }
}

type Located = HeldFolder & { real: string; path: string };

/** The folder at the real path `real` and all in it, named from `path`. */
export async function* folderEntries(real: string, path: string, warn: Reporter['warn']): AsyncGenerator<Entry> {
  const folder = { ...(await holdFolder(real)), real, path };
  try {
    const { mode, mtime } = fs.fstatSync(folder.fd);
    yield { path: `${path}/`, type: 'Directory', size: 0, mode: mode & 0o777, mtime, body: [] };
    for (const name of fs.readdirSync(folder.anchor)) {
      try {
        yield* entriesAt(folder, name, warn);
      } catch (error) {
        // One odd file in one chat must not cost everyone their backup.
        const leftOut = (why: string): void => warn(`${shorten(join(real, name), 300)} is left out: ${why}.`);
        const code = errorCode(error) ?? '';
        if (code === 'ENOENT' && name.includes('\uFFFD')) leftOut('its name is not UTF-8');
        else if (error instanceof UserError || /^E(LOOP|NOTDIR|INVAL)$/.test(code))
          leftOut('it was replaced meanwhile');
        else if (/^E(ACCES|PERM|NAMETOOLONG)$/.test(code)) leftOut(messageOf(error).split(',')[0] ?? code);
        else if (code !== 'ENOENT') throw error;
      }
    }
  } finally {
    await folder.close();
  }
}

/** Where an entry belongs under `root`, which is a real path. */
function destinationOf(root: string, { path, type }: Entry): string {
  const parts = path.replace(/\/$/, '').split('/');
  const isPlain = parts.every((part) => !/^\.{0,2}$/.test(part) && !part.includes(sep));
  const isData = dataFolders.some((name) => name === parts[0]) && (parts.length > 1 || type === 'Directory');
  const destination = join(root, ...parts);
  const parent = dirname(destination);
  // Unlike `existsSync`, this throws for a path that is merely too long.
  const isDirect = (): boolean =>
    fs.lstatSync(parent, { throwIfNoEntry: false }) !== undefined && fs.realpathSync.native(parent) === parent;
  if (isPlain && isData && isDirect()) return destination;
  throw new DamagedBackup(`its entry ${JSON.stringify(path)} lies outside the data folders`);
}

/** Creates only what is not there yet, so no entry can be written through another. */
export async function extract(root: string, entry: Entry): Promise<void> {
  const destination = destinationOf(root, entry);
  const { type, mode = 0o600, mtime, linkpath } = entry;
  if (type === 'Directory') return void fs.mkdirSync(destination, (mode & 0o777) | 0o700);
  if (type === 'SymbolicLink' && linkpath) return fs.symlinkSync(linkpath, destination);
  if (type !== 'File') throw new DamagedBackup(`its entry ${JSON.stringify(entry.path)} is of the kind ${type}`);
  const fd = fs.openSync(destination, 'wx', mode & 0o777);
  try {
    for await (const chunk of entry.body) fs.writeFileSync(fd, chunk);
    if (mtime) fs.futimesSync(fd, mtime, mtime);
  } finally {
    fs.closeSync(fd);
  }
}
