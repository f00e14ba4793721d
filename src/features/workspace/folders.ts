// A command can swap a folder for a link at any moment, so a path that was checked is never trusted a second time.
import { constants, type FileHandle, mkdir, open, realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { errorCode, UserError } from '../../util/errors.ts';
import { pathProblems } from './prompts.ts';

export interface HeldFolder {
  fd: number;
  /** Leads to this very folder, whatever is renamed meanwhile. */
  anchor: string;
  close(): Promise<void>;
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(join(folder, sep));
}

/** Follows the links in as much of an absolute path as exists. */
export function realPathOf(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPathOf(dirname(path)), basename(path)),
  );
}

/** Opens the folder at a real path, and refuses if a link led anywhere else. */
export async function holdFolder(path: string): Promise<HeldFolder> {
  const handle = await open(path, constants.O_RDONLY | constants.O_DIRECTORY);
  // Only Linux can name an open folder, and only there are commands confined in the first place.
  const anchor = process.platform === 'linux' ? `/proc/self/fd/${handle.fd}` : path;
  if ((await realPathOf(anchor)) === path) return { fd: handle.fd, anchor, close: () => handle.close() };
  await handle.close();
  throw new UserError(pathProblems.swapped);
}

/** Opens the file or folder at a real path, following no link. */
export function holdEntry(path: string): Promise<FileHandle> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return inFolder(dirname(path), (anchor) => open(join(anchor, basename(path)), flags));
}

export async function inFolder<T>(path: string, act: (anchor: string) => Promise<T>): Promise<T> {
  const folder = await holdFolder(path);
  try {
    return await act(folder.anchor);
  } finally {
    await folder.close();
  }
}

/** Creates the folders from `base` down to `path`, following no link. */
export async function makeFolders(base: string, path: string): Promise<void> {
  if (!isWithin(base, dirname(path))) return;
  await makeFolders(base, dirname(path));
  await inFolder(dirname(path), (anchor) => mkdir(join(anchor, basename(path)))).catch((error) => {
    if (errorCode(error) !== 'EEXIST') throw error;
  });
}
