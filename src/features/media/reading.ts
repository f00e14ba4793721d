// Turns one downloaded file into what the model gets.

import type { Core } from '../../core.ts';
import type { MediaFile } from '../../model/model.ts';
import type { Actor } from '../../session/actor.ts';
import type { Framed } from '../../session/frame.ts';
import type { Scope } from '../../session/hooks.ts';
import type { Change } from '../../store/store.ts';
import { messageOf } from '../../util/errors.ts';
import { bytesOf, clip } from '../output/clip.ts';
import { openToAll, shareOutput } from '../output/outputs.ts';
import { outputPrompts } from '../output/prompts.ts';
import { spill } from '../output/spills.ts';
import { recordUsage } from '../usage/ledger.ts';
import { realPathOf } from '../workspace/folders.ts';
import { excerptOf, openingOf, withText } from './document.ts';
import type { Stored } from './download.ts';
import { mediaTypeOf } from './formats.ts';
import { readPdf } from './pdf.ts';
import { describeImage, attachmentPrompts as prompts } from './prompts.ts';
import { transcriptionModel, visionModel } from './settings.ts';
import { countText } from './uploads.ts';

export interface Reading {
  text: string;
  /** How `text` came about, or where the file now is. */
  attributes?: Record<string, string>;
  image?: MediaFile;
  changes?: readonly Change[];
}

export interface Context {
  core: Core;
  scope: Scope;
  actor?: Actor;
  /** The message that the file came with. */
  message: Framed;
  /** How many bytes of its text may be shown at once. */
  room: number;
  signal: AbortSignal;
}

export async function read(context: Context, file: Stored): Promise<Reading> {
  if (file.kind === 'voice') return paged(context, file, await hear(context, file));
  const mediaType = mediaTypeOf(await openingOf(file.path));
  const image = mediaType?.startsWith('image/') ? { path: file.path, mediaType } : undefined;
  if (image && file.kind === 'image') return look(context, image);

  const reading = await (image ? look(context, image) : mediaType ? pdfOf(context, file) : textOf(context, file));
  return { ...reading, attributes: { ...reading.attributes, path: await realPathOf(file.path) } };
}

async function textOf(context: Context, file: Stored): Promise<Reading> {
  const { core, scope, room } = context;
  const excerpt = await excerptOf(file.path, room, core.mask);
  if (!excerpt) return withText(file.path, (text = prompts.noText) => paged(context, file, plainly(text)));
  // The file itself is paged, so its text is not stored a second time.
  const text = outputPrompts.spilled(excerpt.text, excerpt.bytes, file.path);
  return { text, changes: [shareOutput(scope.session.id, file.path, openToAll)] };
}

async function pdfOf(context: Context, file: Stored): Promise<Reading> {
  return paged(context, file, plainly(await textOfPdf(context, file)));
}

const plainly = (text: string): Reading => ({ text: text.trim() || prompts.empty });

async function hear({ core, scope, signal }: Context, { path, mediaType = 'audio/ogg' }: Stored): Promise<Reading> {
  const text = await core.models.transcribe(scope.settings.get(transcriptionModel), { path, mediaType }, signal);
  return { text, attributes: { as: 'transcript' } };
}

async function look({ core, scope, actor, message, signal }: Context, image: MediaFile): Promise<Reading> {
  const model = scope.settings.get(visionModel);
  if (!model) return { text: '', image };
  const reply = await core.models.generate({
    model,
    system: describeImage,
    messages: [{ role: 'user', text: core.mask(message), images: [image] }],
    signal,
  });
  const changes = await recordUsage(core, scope, actor, reply);
  return { text: reply.message.text, attributes: { as: 'description' }, changes };
}

async function textOfPdf({ core, signal }: Context, { path }: Stored): Promise<string> {
  try {
    const { text, read, pages } = await readPdf(path, signal);
    return read < pages ? `${text}\n${prompts.pdfCut(read, pages)}` : text;
  } catch (error) {
    signal.throwIfAborted();
    core.log.debug(`A PDF could not be read: ${messageOf(error)}`);
    return prompts.badPdf;
  }
}

async function paged({ core, scope, room }: Context, file: Stored, reading: Reading): Promise<Reading> {
  // Masked first, or the cut could fall within a secret.
  const text = core.mask(reading.text);
  const bytes = bytesOf(text);
  if (bytes <= room) return reading;
  const saved = await spill(core, scope, text, openToAll);
  const changes = saved && [...saved.changes, countText(scope.session.id, file.path, bytes)];
  return { ...reading, text: outputPrompts.spilled(clip(text, room), bytes, saved?.path), changes };
}
