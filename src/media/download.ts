import { join } from 'node:path';
import type { Attachment } from '../adapters/adapter.ts';
import { unlessAborted } from '../base/async.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { stableId } from '../base/ids.ts';
import { oneLine } from '../base/strings.ts';
import type { Core } from '../core.ts';
import type { Incoming } from '../feature.ts';
import { keepPrivately, outputFolder } from '../output/outputs.ts';
import { mediaTexts as texts } from '../texts/media.ts';
import { inBoth, type Text } from '../texts/text.ts';
import { transcriptionModel } from './settings.ts';

const mostAttachments = 10;
/** Also the most that Telegram lets a bot download. */
const largestMiB = 20;
/** For all of a message's attachments together. The chat's later messages wait meanwhile. */
export const downloadMs = 30_000;

interface Label {
  kind: Attachment['kind'];
  name?: string;
  /** It belongs to the message that was quoted. */
  quoted?: true;
}
export type Stored = Label & { path: string; mediaType?: string };
export type Refused = Label & { refusal: Text };
export type Received = Stored | Refused;

type Offered = Attachment & Pick<Label, 'quoted'>;

/** Whoever quotes a photo and asks about it means the bot to look at it. */
export function attachmentsOf({ message }: Incoming): Offered[] {
  const { attachments = [], quote } = message;
  const quoted = (!quote?.fromBot && quote?.attachments) || [];
  return [...attachments, ...quoted.map((each): Offered => ({ ...each, quoted: true }))];
}

export async function downloadAll(core: Core, incoming: Incoming): Promise<Received[]> {
  const { message, chat } = incoming;
  const deadline = new AbortController();
  const disarm = core.clock.at(core.clock.now() + downloadMs, () => deadline.abort());
  const receive = async (attachment: Offered, index: number): Promise<Received> => {
    const { kind, name, quoted, mediaType } = attachment;
    const label = { kind, name: name && oneLine(name, 100), quoted };
    if (index === mostAttachments) return { ...label, refusal: texts.tooMany(mostAttachments) };
    const path = join(outputFolder(core.config.values.dataDir, chat), stableId('in', message.key, `${index}`));
    try {
      await keepPrivately(path, contentOf(core, incoming, attachment, deadline.signal));
      return { ...label, path, mediaType };
    } catch (error) {
      // A full disk is no fault of the file's: the message stays unacknowledged, and comes again.
      if (!(error instanceof UserError)) throw error;
      return { ...label, refusal: inBoth(error.text) };
    }
  };
  try {
    return await Promise.all(
      attachmentsOf(incoming)
        .slice(0, mostAttachments + 1)
        .map(receive),
    );
  } finally {
    disarm();
    deadline.abort();
  }
}

function checkSize(bytes: number): void {
  if (bytes > largestMiB * 2 ** 20) throw new UserError(texts.tooLarge(largestMiB));
}

/** Throws a `UserError` for whatever is wrong with the attachment or its download. */
async function* contentOf(
  { log }: Core,
  { message, settings }: Incoming,
  attachment: Attachment,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  if (attachment.kind === 'voice' && !settings.get(transcriptionModel)) throw new UserError(texts.cannotHear);
  checkSize(attachment.bytes ?? 0);
  try {
    let bytes = 0;
    for await (const chunk of await unlessAborted(attachment.download(signal), signal)) {
      bytes += chunk.length;
      checkSize(bytes);
      yield chunk;
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    log.warn(`An attachment from ${message.address.platform} was not downloaded: ${messageOf(error)}`);
    throw new UserError(texts.notDownloaded);
  }
}
