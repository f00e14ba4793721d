// Once a message's files are downloaded, an action reads them and completes the message that waits in the inbox.

import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { bannedAmong } from '../../authority/bans.ts';
import type { Core } from '../../core.ts';
import type { MessageData } from '../../gateway/inbound/intake.ts';
import { keepTyping } from '../../gateway/outbound/progress.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { soleIdentity } from '../../session/actor.ts';
import { type Framed, frame } from '../../session/frame.ts';
import { amend, type Input, withdraw } from '../../session/inbox.ts';
import { mergeOrigins, outside, unknownOrigin } from '../../session/origin.ts';
import { send } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { compose, inBoth, lines, type Text } from '../../util/text.ts';
import { pageBytes } from '../output/read-output.ts';
import { dropSpills } from '../output/spills.ts';
import type { Received, Refused, Stored } from './download.ts';
import { type Context, type Reading, read } from './reading.ts';
import type { Uploads } from './uploads.ts';

const kinds = {
  image: { en: 'the image', zh: '这张图片' },
  document: { en: 'the file', zh: '这个文件' },
  voice: { en: 'the voice message', zh: '这条语音' },
} satisfies Record<string, Text>;

const texts = {
  notRead(kind: keyof typeof kinds, name: string | undefined, reason: Text): Text {
    const what = compose((language) => (name ? `“${name}”` : kinds[kind][language]));
    return { en: `I cannot read ${what.en}. ${reason.en}`, zh: `我读不了${what.zh}。${reason.zh}` };
  },
  failed: { en: 'Something went wrong with it, and the log says what.', zh: '处理时出了问题，详情见日志。' },
};

/** A message that waits in the inbox for its files. */
export interface PendingMessage {
  /** The key of its input in the inbox. */
  key: string;
  input: Input;
  hasWords: boolean;
  files: Received[];
}

type Result = Refused | (Stored & Reading);

/** All of a message's attachments share this time, during which the session does nothing else. */
const readingMs = 120_000;
const closingTag = '</message>';

export const readFiles = defineAction<PendingMessage>('media.read');
/** Reading may be repeated after a crash, so a legacy file is deleted only once its reading has been committed. */
const dropFiles = defineAction<string[]>('media.drop');

/** Mail that 0.1.0 left waiting names files that have no row in `errand_uploads`. They are copied there before reading. */
const isLegacy = ({ path }: Stored): boolean => basename(path).startsWith('in_');

export function attachmentHandlers(core: Core, uploads: Uploads): Handler[] {
  return [
    {
      ...readFiles.handledBy(async (scope, message) => {
        const { id, address } = scope.session;
        // Reading may show the message to a model.
        const banned = await bannedAmong(core, message.input.actor ?? { people: [] }, address);
        return banned.length > 0
          ? [withdraw(id, message.key)]
          : complete(scope, message, await readAll(core, uploads, scope, message));
      }),
      slow: true,
    },
    dropFiles.handledBy(async ({ session }, paths) => {
      const dropping = paths.map((path) =>
        dropSpills(core, sql`SELECT session_id, path FROM spills WHERE session_id = ${session.id} AND path = ${path}`),
      );
      return (await Promise.all(dropping)).flat();
    }),
  ];
}

async function readAll(
  core: Core,
  uploads: Uploads,
  scope: Scope,
  { input, files }: PendingMessage,
): Promise<Result[]> {
  const deadline = new AbortController();
  const disarm = core.clock.at(scope.now + readingMs, () => deadline.abort());
  const context: Context = {
    core,
    scope,
    actor: input.actor,
    message: input.text,
    room: pageBytes(scope) / files.length,
    signal: AbortSignal.any([scope.signal, deadline.signal]),
  };
  const isAwaited = (input.data as MessageData).occasion === 'addressed';
  const stopTyping = isAwaited ? keepTyping(core, scope.session.address) : undefined;
  try {
    return await Promise.all(files.map((file) => ('path' in file ? readOrRefuse(context, uploads, file) : file)));
  } finally {
    stopTyping?.();
    disarm();
  }
}

async function importLegacy(
  { scope, actor = { people: [] } }: Context,
  uploads: Uploads,
  file: Stored,
): Promise<Stored> {
  const { session: chat, settings } = scope;
  async function* content(): AsyncGenerator<Uint8Array> {
    yield* createReadStream(file.path);
  }
  const origin = { chat, settings, person: soleIdentity(actor), key: file.path };
  const path = await uploads.keep({
    ...origin,
    name: file.name,
    isDocument: file.kind === 'document',
    content: content(),
  });
  return { ...file, path };
}

async function readOrRefuse(context: Context, uploads: Uploads, file: Stored): Promise<Result> {
  try {
    return { ...file, ...(await read(context, isLegacy(file) ? await importLegacy(context, uploads, file) : file)) };
  } catch (error) {
    context.scope.signal.throwIfAborted();
    if (error instanceof UserError) return { ...file, refusal: inBoth(error.text) };
    context.core.log.warn(`An attachment could not be read: ${messageOf(error)}`);
    return { ...file, refusal: texts.failed };
  }
}

const problemOf = (result: Result): Text | undefined => ('refusal' in result ? result.refusal : result.problem);

function frameOf(result: Result): Framed {
  const { kind, name, quoted, poster } = result;
  const problem = problemOf(result);
  const { attributes, text = '' } = 'refusal' in result ? {} : result;
  return frame(
    'attachment',
    { kind, name, quoted, 'posted-earlier-by': poster && oneLine(poster.name), ...attributes },
    problem ? `[Not read${poster ? '' : '. The sender was told'}: ${problem.en}]` : text,
  );
}

function complete(scope: Scope, { key, input, hasWords, files }: PendingMessage, results: Result[]): Change[] {
  const { id } = scope.session;
  const readings = results.flatMap((result) => ('refusal' in result ? [] : result));
  const images = readings.flatMap(({ images }) => images ?? []);
  const spent = files.flatMap((file) => ('path' in file && isLegacy(file) ? file.path : []));
  const text = `${input.text.slice(0, -closingTag.length)}\n${results.map(frameOf).join('\n')}${closingTag}` as Framed;
  const isSpoken = readings.some(({ kind, quoted }) => kind === 'voice' && !quoted);
  const data = isSpoken ? { ...(input.data as MessageData), isSpoken } : input.data;
  const origin = mergeOrigins([input.origin ?? unknownOrigin, outside('attachment')]);
  return [
    ...tellRefusals(scope, input.data as MessageData, results),
    ...readings.flatMap(({ changes }) => changes ?? []),
    hasWords || readings.length > 0
      ? amend(id, key, { ...input, text, origin, data, images: images.length > 0 ? images : undefined })
      : withdraw(id, key),
    ...(spent.length > 0 ? dropFiles.post(id, spent) : []),
  ];
}

function tellRefusals({ session, settings }: Scope, { id, occasion }: MessageData, results: Result[]): Change[] {
  const refusals = results.flatMap((each) => {
    const problem = problemOf(each);
    // The question may not be about a file that was posted before it, so the model decides whether to say so.
    return problem && !each.poster ? texts.notRead(each.kind, each.name, problem) : [];
  });
  if (refusals.length === 0 || occasion !== 'addressed') return [];
  const replyTo = session.address.type === 'group' ? id : undefined;
  return send(session.address, { text: lines(...refusals)[settings.get(language)], replyTo });
}
