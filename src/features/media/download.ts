// Fetches the attachments of one message, within the limits on their number, size and time.

import type { Attachment } from '../../adapters/adapter.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { StoreUnavailable } from '../../store/database.ts';
import { unlessAborted } from '../../util/async.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { diskFull } from '../output/disk.ts';
import { transcriptionModel } from './settings.ts';
import type { Upload, Uploads } from './uploads.ts';

const texts = {
  tooLarge: (megabytes: number): Text => ({
    en: `It is larger than ${megabytes} MB. Send a smaller one, or a part of it.`,
    zh: `它超过了 ${megabytes} MB。请发送小一些的，或其中一部分。`,
  }),
  tooMany: (most: number): Text => ({
    en: `I take ${most} attachments from one message. Send the rest in another.`,
    zh: `每条消息我最多接收 ${most} 个附件，其余的请另发一条。`,
  }),
  notDownloaded: { en: 'The download failed or took too long. Send it again.', zh: '下载失败或超时，请重新发送。' },
  cannotHear: {
    en: 'Write it instead, or have the owner set transcription.model.',
    zh: '请改用文字，或请主人设置 transcription.model。',
  },
};

export const mostAttachments = 10;
/** This is also the most that Telegram lets a bot download. */
const largestMiB = 20;
/** All of a message's attachments share this time. Its sender's later messages in that chat wait meanwhile. */
export const downloadMs = 30_000;

interface Label {
  kind: Attachment['kind'];
  name?: string;
  /** It belongs to the message that was quoted. */
  quoted?: true;
  /** Who posted it, if that was before the message. It counts against their quota. */
  poster?: Person;
}
export type Stored = Label & { path: string; mediaType?: string };
export type Refused = Label & { refusal: Text };
export type Received = Stored | Refused;

export type Offered = Attachment & Pick<Label, 'quoted' | 'poster'>;

/** Includes the quoted message's attachments. One more than the limit is kept, so that the sender is told of the limit. */
export function attachmentsOf({ message }: Incoming): Offered[] {
  const { attachments = [], quote } = message;
  const quoted = (!quote?.fromBot && quote?.attachments) || [];
  return [...attachments, ...quoted.map((each): Offered => ({ ...each, quoted: true }))].slice(0, mostAttachments + 1);
}

/** Rejects only if the store is unavailable. Whatever else goes wrong is a reason for refusing that file. */
export async function downloadAll(
  core: Core,
  uploads: Uploads,
  origin: Pick<Upload, 'chat' | 'settings' | 'person' | 'key'>,
  attachments: readonly Offered[],
  stop: AbortSignal,
): Promise<Received[]> {
  const deadline = new AbortController();
  const signal = AbortSignal.any([stop, deadline.signal]);
  const disarm = core.clock.at(core.clock.now() + downloadMs, () => deadline.abort());
  const receive = async (attachment: Offered, index: number): Promise<Received> => {
    const { kind, name, quoted, poster, mediaType, bytes } = attachment;
    const label = { kind, name: name && oneLine(String(name), 100), quoted, poster };
    try {
      if (index === mostAttachments) throw new UserError(texts.tooMany(mostAttachments));
      if (kind === 'voice' && !origin.settings.get(transcriptionModel)) throw new UserError(texts.cannotHear);
      checkSize(bytes ?? 0);
      const file = { name: label.name, isDocument: kind === 'document', bytes, content: contentOf(attachment, signal) };
      const upload = { ...origin, ...file, person: poster ?? origin.person, key: `${origin.key} ${index}` };
      return { ...label, mediaType, path: await uploads.keep(upload) };
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      const refusal = refusalFor(error);
      if (!stop.aborted && (refusal === texts.notDownloaded || refusal === diskFull))
        core.log.warn(`An attachment from ${origin.chat.address.platform} was not downloaded: ${messageOf(error)}`);
      return { ...label, refusal };
    }
  };
  const receiving = attachments.map(receive);
  try {
    return await Promise.all(receiving);
  } finally {
    disarm();
    deadline.abort();
    await Promise.allSettled(receiving);
  }
}

function refusalFor(error: unknown): Text {
  if (error instanceof UserError) return inBoth(error.text);
  return ['ENOSPC', 'EDQUOT'].includes(errorCode(Object(error)) ?? '') ? diskFull : texts.notDownloaded;
}

function checkSize(bytes: number): void {
  if (bytes > largestMiB * 2 ** 20) throw new UserError(texts.tooLarge(largestMiB));
}

/** Ends at the signal even if the adapter's stream ignores it. */
async function* contentOf(attachment: Attachment, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const chunks = (await unlessAborted(attachment.download(signal), signal))[Symbol.asyncIterator]();
  let bytes = 0;
  try {
    for (;;) {
      const { done, value } = await unlessAborted(chunks.next(), signal);
      if (done) return;
      bytes += value.length;
      checkSize(bytes);
      yield value;
    }
  } finally {
    chunks.return?.().catch(() => undefined);
  }
}
