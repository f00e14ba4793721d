// Turns one downloaded file into what the model gets.
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { messageOf } from '../base/errors.ts';
import type { Core } from '../core.ts';
import type { MediaFile } from '../model/model.ts';
import { bytesOf, clip } from '../output/clip.ts';
import { openToAll } from '../output/outputs.ts';
import { spill } from '../output/spills.ts';
import { describeImage, attachmentPrompts as prompts } from '../prompts/media.ts';
import { outputPrompts } from '../prompts/output.ts';
import type { Actor } from '../session/actor.ts';
import type { Framed } from '../session/frame.ts';
import type { Scope } from '../session/hooks.ts';
import type { Change } from '../store/store.ts';
import { recordUsage } from '../usage/ledger.ts';
import { enterWorkspace, writeInside } from '../workspace/paths.ts';
import type { Stored } from './download.ts';
import { decodeText, mediaTypeOf } from './formats.ts';
import { readPdf } from './pdf.ts';
import { transcriptionModel, visionModel } from './settings.ts';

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
  if (file.kind === 'voice') return paged(context, await hear(context, file));
  const content = await readFile(file.path);
  const mediaType = mediaTypeOf(content);
  const image = mediaType?.startsWith('image/') ? { path: file.path, mediaType } : undefined;
  if (image && file.kind === 'image') return look(context, image);

  const path = workspaceNameOf(file);
  await writeInside(await enterWorkspace(context.core.config, context.scope), path, content);
  if (image) {
    const seen = await look(context, image);
    return { ...seen, attributes: { ...seen.attributes, path } };
  }
  const text = mediaType ? await textOfPdf(context, file) : (decodeText(content) ?? prompts.noText);
  return paged(context, { text: text.trim() || prompts.empty, attributes: { path } });
}

/** The sender's name for it is only a hint at the end, so it can neither leave the folder nor replace a file. */
function workspaceNameOf({ path, name = 'file' }: Stored): string {
  const hint = [...name.replace(/[^\p{L}\p{N}._-]+/gu, '_')].slice(-50).join('');
  return `attachments/${basename(path).slice(-8)}-${hint}`;
}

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

async function paged({ core, scope, room }: Context, reading: Reading): Promise<Reading> {
  // Masked first, or the cut could fall within a secret.
  const text = core.mask(reading.text);
  const bytes = bytesOf(text);
  if (bytes <= room) return reading;
  const saved = await spill(core, scope, text, openToAll);
  return { ...reading, text: outputPrompts.spilled(clip(text, room), bytes, saved?.path), changes: saved?.changes };
}
