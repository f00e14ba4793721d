// What a document says, within the room that a message has for it. A large one is not held in memory if that can be avoided.
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { clip } from '../output/clip.ts';
import { readPage } from '../output/page.ts';
import { decodeText, mayBeText } from './formats.ts';

const openingBytes = 4096;
const oneAtOnce = pLimit(1);

export function openingOf(path: string): Promise<Buffer> {
  return buffer(createReadStream(path, { end: openingBytes - 1 }));
}

async function isUtf8Text(path: string): Promise<boolean> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of createReadStream(path))
      if (decoder.decode(chunk, { stream: true }).includes('\0')) return false;
    decoder.decode();
    return true;
  } catch {
    return false;
  }
}

/** The masked beginning and end of a UTF-8 text that is longer than `room`. Gives nothing for any other file. */
export async function excerptOf(
  path: string,
  room: number,
  mask: (text: string) => string,
): Promise<{ text: string; bytes: number } | undefined> {
  const { size } = await stat(path);
  if (size <= room || !(await isUtf8Text(path))) return undefined;
  const length = Math.floor(room);
  const ends = await Promise.all([0, -length].map((offset) => readPage(path, offset, length, mask)));
  return { text: clip(ends.map(({ text }) => mask(text)).join(''), room), bytes: size };
}

/** Gives `use` the whole text, or nothing for a file that is not text. Files take turns, to bound the memory. */
export async function withText<T>(path: string, use: (text: string | undefined) => Promise<T>): Promise<T> {
  if (!mayBeText(await openingOf(path))) return use(undefined);
  return oneAtOnce(async () => use(decodeText(await readFile(path))));
}
