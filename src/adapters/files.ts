// Files on their way from and to a platform.
import { readFile, stat } from 'node:fs/promises';
import type { OutgoingMessage } from '../base/chat.ts';
import { messageOf } from '../base/errors.ts';
import { DeliveryError } from './adapter.ts';

export type OutgoingFile = NonNullable<OutgoingMessage['file']>;

/** Streams an attachment. Its link is a credential, so no error repeats it. */
export async function download(url: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const response = await fetch(url, { signal });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`The platform answered the download with status ${response.status}.`);
}

/** A file that is gone or too large is rejected for good, and a large one is never read. */
export async function readUpload(file: OutgoingFile, largestMiB: number): Promise<{ name: string; data: Buffer }> {
  try {
    const bytes = 'text' in file ? Buffer.byteLength(file.text) : (await stat(file.path)).size;
    if (bytes > largestMiB * 2 ** 20) throw new Error(`The platform takes at most ${largestMiB} MiB.`);
    return { name: file.name, data: 'text' in file ? Buffer.from(file.text) : await readFile(file.path) };
  } catch (error) {
    throw new DeliveryError(`Cannot send ${file.name}: ${messageOf(error)}`, { kind: 'rejected' });
  }
}
