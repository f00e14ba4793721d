import type { Api } from 'grammy';
import type { Message } from 'grammy/types';
import type { Attachment } from '../adapter.ts';
import { apiSignal, describe } from './client.ts';

export type Download = (fileId: string, signal: AbortSignal) => Promise<AsyncIterable<Uint8Array>>;

const unreadableKinds = [
  'sticker',
  'animation',
  'video',
  'video_note',
  'story',
  'paid_media',
  'venue',
  'location',
  'contact',
  'poll',
  'checklist',
  'dice',
  'game',
  'invoice',
] as const satisfies (keyof Message)[];

export function unreadableIn(message: Omit<Message, 'reply_to_message'>): string | undefined {
  return unreadableKinds.find((kind) => message[kind])?.replace('_', ' ');
}

export function attachmentIn(message: Omit<Message, 'reply_to_message'>, download: Download): Attachment | undefined {
  const photo = message.photo?.at(-1);
  const sound = message.voice ?? message.audio;
  // An animation also calls itself a document, for the sake of old bots.
  const document = message.animation ? undefined : message.document;
  const file = photo ?? sound ?? document;
  if (!file) return undefined;
  const mediaType = photo ? 'image/jpeg' : (sound ?? document)?.mime_type;
  const isImage = /^image\/(jpeg|png|webp|gif)$/.test(mediaType ?? '');
  return {
    kind: sound ? 'voice' : isImage ? 'image' : 'document',
    name: (message.audio ?? document)?.file_name,
    mediaType,
    bytes: file.file_size,
    download: (signal) => download(file.file_id, signal),
  };
}

export function createDownload(api: Api, apiRoot: string): Download {
  return async (fileId, signal) => {
    const { file_path: path } = await api.getFile(fileId, apiSignal(signal)).catch((error) => fail(describe(error)));
    const response = await fetch(`${apiRoot}/file/bot${api.token}/${path}`, { signal }).catch(() =>
      fail('Telegram could not be reached'),
    );
    if (response.ok && response.body) return response.body;
    await response.body?.cancel();
    return fail(`Telegram answered ${response.status}`);
  };
}

function fail(reason: string): never {
  throw new Error(`The file could not be downloaded. ${reason}.`);
}
