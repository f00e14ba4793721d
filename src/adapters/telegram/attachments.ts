import type { Api } from 'grammy';
import type { Message } from 'grammy/types';
import type { Attachment } from '../adapter.ts';
import { download as downloadFrom, kindOf } from '../files.ts';
import { apiSignal, describe } from './client.ts';

export type Download = (fileId: string, signal: AbortSignal) => Promise<AsyncIterable<Uint8Array>>;

const unreadableKinds = [
  'sticker',
  'animation',
  'video',
  'video_note',
  'story',
  'paid_media',
  'dice',
] as const satisfies (keyof Message)[];

export function unreadableIn(message: Omit<Message, 'reply_to_message'>): string | undefined {
  return unreadableKinds.find((kind) => message[kind])?.replace('_', ' ');
}

export function attachmentIn(
  message: Pick<Message, 'photo' | 'voice' | 'audio' | 'animation' | 'document'>,
  download: Download,
): Attachment | undefined {
  const photo = message.photo?.at(-1);
  const sound = message.voice ?? message.audio;
  // An animation also calls itself a document, for the sake of old bots.
  const document = message.animation ? undefined : message.document;
  const file = photo ?? sound ?? document;
  if (!file) return undefined;
  const mediaType = photo ? 'image/jpeg' : (sound ?? document)?.mime_type;
  return {
    kind: sound ? 'voice' : kindOf(mediaType),
    name: (message.audio ?? document)?.file_name,
    mediaType,
    bytes: file.file_size,
    ref: file.file_id,
    download: (signal) => download(file.file_id, signal),
  };
}

export function createDownload(api: Api, apiRoot: string): Download {
  return async (fileId, signal) => {
    const { file_path: path } = await api.getFile(fileId, apiSignal(signal)).catch((error) => {
      throw new Error(`The file could not be downloaded. ${describe(error)}.`);
    });
    return downloadFrom(`${apiRoot}/file/bot${api.token}/${path}`, signal);
  };
}
