// A job's output file.
import { type FileHandle, open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { topic } from '../../store/store.ts';
import { jobEnds } from './prompts.ts';
import type { JobEnd } from './records.ts';

const maxMegabytes = 64;
const maxBytes = maxMegabytes * 2 ** 20;
/** Read beyond what is shown, so that a secret which straddles the cut is still recognised. */
const marginBytes = 8192;

/** The model has had all of this file, or will never be told of it. */
export const outputSpent = topic<string>('shell.spent', 'local');

/** Copies until the output ends. Gives the job's end if it was the size limit that came first. */
export async function record(
  output: Readable,
  file: FileHandle,
  listen?: (chunk: Buffer) => void,
): Promise<JobEnd | undefined> {
  let room = maxBytes;
  for await (const chunk of output as AsyncIterable<Buffer>) {
    await file.appendFile(chunk.subarray(0, room));
    room -= chunk.length;
    if (room < 0) return { summary: jobEnds.overflowed(maxMegabytes) };
    listen?.(chunk);
  }
  return undefined;
}

/** Without colours and NULs, which mean nothing to a model, and with secrets masked. */
export function readable(output: string, mask: (text: string) => string): string {
  return mask(stripVTControlCharacters(output).replaceAll('\0', ''));
}

export async function tailOf(
  path: string,
  chars: number,
  mask: (text: string) => string,
): Promise<{ text: string; whole: boolean }> {
  const file = await open(path).catch(() => undefined);
  if (!file) return { text: '', whole: true };
  try {
    const { size } = await file.stat();
    const length = Math.min(size, chars * 3 + marginBytes);
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, size - length);
    const text = readable(buffer.toString(), mask).trimEnd();
    return { text: text.slice(-chars).replace(/^[\udc00-\udfff]/, ''), whole: length === size && text.length <= chars };
  } finally {
    await file.close();
  }
}
