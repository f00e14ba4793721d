// Turns one downloaded file into what the model gets.

import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { Core } from '../../core.ts';
import type { MediaFile } from '../../model/model.ts';
import type { Actor } from '../../session/actor.ts';
import type { Framed } from '../../session/frame.ts';
import { outside } from '../../session/origin.ts';
import { partsIn, render } from '../../session/parts.ts';
import type { Scope } from '../../session/scope.ts';
import { noUsage } from '../../session/state.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { hasForeignMarks, openingBytes, textualFormatOf } from '../documents/plain-text.js';
import { readDocument } from '../documents/read.ts';
import { show } from '../documents/show.ts';
import { bytesOf, clip } from '../output/clip.ts';
import { openToAll, shareOutput } from '../output/outputs.ts';
import { readPage } from '../output/read-output.ts';
import { spill, withSpillNote } from '../output/spills.ts';
import { recordUsage } from '../usage/ledger.ts';
import { realPathOf } from '../workspace/folders.ts';
import type { Stored } from './download.ts';
import { transcriptionModel } from './settings.ts';
import { countText } from './uploads.ts';

/** Files take turns, to bound the memory. */
const twoAtOnce = pLimit(2);

function openingOf(path: string): Promise<Buffer> {
  return buffer(createReadStream(path, { end: openingBytes - 1 }));
}

async function isUtf8File(path: string): Promise<boolean> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of createReadStream(path)) {
      if (hasForeignMarks(chunk)) return false;
      decoder.decode(chunk, { stream: true });
    }
    decoder.decode();
    return true;
  } catch {
    return false;
  }
}

/**
 * The masked beginning and end of a UTF-8 text that is longer than `room`, which is never held in memory whole.
 * Gives nothing for any other file.
 */
async function excerptOf(
  path: string,
  room: number,
  mask: (text: string) => string,
): Promise<{ text: string; bytes: number } | undefined> {
  const { size } = await stat(path);
  if (size <= room || textualFormatOf(await openingOf(path)) || !(await isUtf8File(path))) return undefined;
  const length = Math.floor(room);
  const ends = await Promise.all([0, -length].map((offset) => readPage(path, offset, length, mask)));
  return { text: clip(ends.map(({ text }) => mask(text)).join(''), room), bytes: size };
}

const prompts = {
  empty: '[It holds no text.]',
  more: '[Use read_attachment for that.]',
};

export interface Reading {
  text: string;
  /** How `text` came about, or where the file now is. */
  attributes?: Record<string, string>;
  images?: MediaFile[];
  /** Why the file, although it is saved, could not be read. */
  problem?: Text;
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
  if (file.kind === 'voice') return fitToRoom(context, file, await transcribe(context, file));
  const reading = (await readLongText(context, file)) ?? (await readWhole(context, file));
  return { ...reading, attributes: { path: await realPathOf(file.path), ...reading.attributes } };
}

async function readLongText({ core, scope, room }: Context, file: Stored): Promise<Reading | undefined> {
  const excerpt = await excerptOf(file.path, room, core.mask);
  if (!excerpt) return undefined;
  // The file itself is paged, so its text is not stored a second time.
  const text = withSpillNote(excerpt.text, excerpt.bytes, file.path);
  return { text, changes: [shareOutput(scope.session.id, file.path, openToAll, outside('attachment'))] };
}

async function readWhole(context: Context, file: Stored): Promise<Reading> {
  const { core, scope, actor, message, signal } = context;
  const { content, document } = await twoAtOnce(async () => {
    const content = await readFile(file.path);
    return { content, document: await readDocument(content, {}, signal).catch(asProblem) };
  });
  if ('problem' in document) return { text: '', ...document };
  const original = { path: file.path, content };
  const shown = await show(core, scope, document, { actor, question: render(partsIn(message)), original, signal });
  const { images, changes } = shown;
  const hint = document.hasMore ? `\n${prompts.more}` : '';
  const text = shown.text.trim() + hint || (images.length > 0 ? '' : prompts.empty);
  const attributes: Reading['attributes'] = shown.isDescribed ? { as: 'description' } : {};
  return fitToRoom(context, file, { text, attributes, images, changes });
}

function asProblem(error: unknown): { problem: Text } {
  if (error instanceof UserError) return { problem: inBoth(error.text) };
  throw error;
}

async function transcribe(
  { core, scope, actor, signal }: Context,
  { path, mediaType = 'audio/ogg' }: Stored,
): Promise<Reading> {
  const model = scope.settings.get(transcriptionModel);
  let usage = noUsage;
  const text = await core.models.transcribe(model, { path, mediaType }, signal, (counted) => {
    usage = counted;
  });
  return { text, attributes: { as: 'transcript' }, changes: await recordUsage(core, scope, actor, { model, usage }) };
}

async function fitToRoom({ core, scope, room }: Context, file: Stored, reading: Reading): Promise<Reading> {
  // Masked first, or the cut could fall within a secret.
  const text = core.mask(reading.text);
  const bytes = bytesOf(text);
  if (bytes <= room) return reading;
  const saved = await spill(core, scope, text, openToAll, outside('attachment'));
  const counted = saved ? [...saved.changes, countText(scope.session.id, file.path, bytes)] : [];
  const changes = [...(reading.changes ?? []), ...counted];
  return { ...reading, text: withSpillNote(clip(text, room), bytes, saved?.path), changes };
}
