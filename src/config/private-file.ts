// Text files that hold secrets: readable by their owner alone, and never seen half-written.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorCode, messageOf, UserError } from '../util/errors.ts';

const maxBytes = 1024 * 1024;

/** Gives the text with plain line ends, or nothing if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  try {
    if ((await stat(path)).size > maxBytes) throw new Error('it is larger than 1 MB. Is it the right file?');
    return decode(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}

function decode(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\uFFFD') || text.includes('\0')) {
    throw new Error('it is not UTF-8 text (Windows tools often save UTF-16 or ANSI). Save it again as UTF-8.');
  }
  return text;
}

export async function writeText(path: string, text: string): Promise<void> {
  // A config that is a link into a dotfiles folder must stay one.
  const target = await realpath(path).catch(() => path);
  const temporary = `${target}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(temporary, text, { mode: 0o600, flag: 'wx', flush: true });
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    throw new UserError(`Cannot save ${path}: ${messageOf(error)}. Errand needs to write in its folder.`, {
      cause: error,
    });
  }
}
