// Downloads attachments, and reads files for upload within each platform's limits.

import { readFile, stat } from 'node:fs/promises';
import type { OutgoingMessage } from '../chat.ts';
import { abilitiesOf } from '../config/adapters.ts';
import { messageOf } from '../util/errors.ts';
import { httpFetch } from '../util/http.ts';
import { minuteMs } from '../util/time.ts';
import { type Attachment, DeliveryError } from './adapter.ts';

/** An upload counts as hung after this time. The largest file that any platform takes needs this long at 700 kbit/s. */
export const uploadDeadlineMs = 10 * minuteMs;

export type OutgoingFile = NonNullable<OutgoingMessage['file']>;

export function maxUploadBytes(platform: string): number {
  return abilitiesOf(platform).uploadMiB * 2 ** 20;
}

/** Only the formats that models can read count as images. */
export function kindOf(mediaType = ''): Attachment['kind'] {
  return /^image\/(png|jpeg|gif|webp)$/.test(mediaType) ? 'image' : 'document';
}

/** Streams an attachment. Its link is a credential, so no error repeats it. */
export async function download(url: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const response = await httpFetch(url, { signal }).catch(() => {
    throw new Error('The file could not be downloaded. The platform could not be reached.');
  });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`The file could not be downloaded. The platform answered ${response.status}.`);
}

export interface Upload {
  name: string;
  data: Buffer;
  /** How it is shown. This goes by its content, since a name proves nothing. */
  kind: Attachment['kind'];
  mediaType: string;
}

/** No platform shows a larger picture. */
const largestPicture = 10 * 2 ** 20;

async function uploadOf(file: OutgoingFile): Promise<Upload> {
  const { name } = file;
  const asDocument = { name, kind: 'document', mediaType: 'application/octet-stream' } as const;
  if ('text' in file) return { ...asDocument, data: Buffer.from(file.text) };
  const data = await readFile(file.path);
  const { fileTypeFromBuffer } = await import('file-type-21');
  // Only the opening is looked at, so that no archive is unpacked here.
  const mediaType = (await fileTypeFromBuffer(data.subarray(0, 512)).catch(() => undefined))?.mime.split(';')[0] ?? '';
  if (file.isVoice && mediaType.startsWith('audio/')) return { name, data, kind: 'voice', mediaType };
  const isPicture = kindOf(mediaType) === 'image' && data.length <= largestPicture;
  return isPicture ? { name, data, kind: 'image', mediaType } : { ...asDocument, data };
}

/** A file that is gone, empty or too large is rejected for good, and a large one is never read. */
export async function readUpload(file: OutgoingFile, platform: string): Promise<Upload> {
  const maxBytes = maxUploadBytes(platform);
  try {
    const bytes = 'text' in file ? Buffer.byteLength(file.text) : (await stat(file.path).catch(() => undefined))?.size;
    if (bytes === undefined) throw new Error('It is no longer there.');
    if (bytes === 0) throw new Error('It is empty.');
    if (bytes > maxBytes) throw new Error(`The platform takes at most ${maxBytes / 2 ** 20} MB.`);
    return await uploadOf(file);
  } catch (error) {
    throw new DeliveryError(`Cannot send ${file.name}: ${messageOf(error)}`, { kind: 'rejected' });
  }
}
