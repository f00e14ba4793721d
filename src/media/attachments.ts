// A message with attachments takes its place in the inbox at once, beside an errand that reads them. A session does its
// errands before it takes any input, so the message is complete when its turn comes, and none overtakes it.
import { messageOf, UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import type { Incoming } from '../feature.ts';
import type { MessageData } from '../gateway/intake.ts';
import { send } from '../outbox/outbox.ts';
import { pageBytes } from '../output/read-output.ts';
import { dropSpills, recordSpill } from '../output/spills.ts';
import { attachmentPrompts as prompts } from '../prompts/media.ts';
import { type Framed, frame } from '../session/frame.ts';
import { errandKind, type Handler, type Scope } from '../session/hooks.ts';
import { amend, type Input, post, withdraw } from '../session/inbox.ts';
import { language } from '../session/settings.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { mediaTexts as texts } from '../texts/media.ts';
import { inBoth, lines } from '../texts/text.ts';
import { downloadAll, type Received, type Refused, type Stored } from './download.ts';
import { type Context, type Reading, read } from './reading.ts';
import { keepTyping } from './writing.ts';

interface Job {
  /** Of the input in the inbox. */
  key: string;
  input: Input;
  hasWords: boolean;
  files: Received[];
}

type Result = Refused | (Stored & Reading);

/** For all of a message's attachments together. The session does nothing else meanwhile. */
const readingMs = 120_000;
const closingTag = '</message>';

const readFiles = errandKind<Job>('media.read');
/** Reading may be repeated after a crash, so its files are deleted only once it has been committed. */
const dropFiles = errandKind<string[]>('media.drop');

export async function postWithAttachments(core: Core, incoming: Incoming, input: Input): Promise<Change[]> {
  const { chat, message, now } = incoming;
  const files = await downloadAll(core, incoming);
  const key = `attachments:${message.key}`;
  return [
    ...files.flatMap((file) => ('path' in file ? recordSpill(chat.id, file.path, now) : [])),
    ...readFiles.post(chat.id, { key, input, hasWords: message.text !== '', files }),
    ...post(chat.id, input, { key }),
  ];
}

export function attachmentHandlers(core: Core): Handler[] {
  return [
    { ...readFiles.handledBy(async (scope, job) => complete(scope, job, await readAll(core, scope, job))), slow: true },
    dropFiles.handledBy(async ({ session }, paths) => {
      const dropping = paths.map((path) =>
        dropSpills(core, sql`SELECT session_id, path FROM spills WHERE session_id = ${session.id} AND path = ${path}`),
      );
      return (await Promise.all(dropping)).flat();
    }),
  ];
}

async function readAll(core: Core, scope: Scope, { input, files }: Job): Promise<Result[]> {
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
    return await Promise.all(files.map((file) => ('path' in file ? readOrRefuse(context, file) : file)));
  } finally {
    stopTyping?.();
    disarm();
  }
}

async function readOrRefuse(context: Context, file: Stored): Promise<Result> {
  try {
    return { ...file, ...(await read(context, file)) };
  } catch (error) {
    context.scope.signal.throwIfAborted();
    if (error instanceof UserError) return { ...file, refusal: inBoth(error.text) };
    context.core.log.warn(`An attachment could not be read: ${messageOf(error)}`);
    return { ...file, refusal: texts.failed };
  }
}

function frameOf(result: Result): Framed {
  const { kind, name, quoted } = result;
  return 'refusal' in result
    ? frame('attachment', { kind, name, quoted }, prompts.notRead(result.refusal.en))
    : frame('attachment', { kind, name, quoted, ...result.attributes }, result.text);
}

function complete(scope: Scope, { key, input, hasWords }: Job, results: Result[]): Change[] {
  const { id } = scope.session;
  const readings = results.flatMap((result) => ('refusal' in result ? [] : result));
  const images = readings.flatMap(({ image }) => image ?? []);
  const spent = results.flatMap((result) => ('path' in result && !('image' in result) ? result.path : []));
  const text = `${input.text.slice(0, -closingTag.length)}\n${results.map(frameOf).join('\n')}${closingTag}` as Framed;
  return [
    ...tellRefusals(scope, input.data as MessageData, results),
    ...readings.flatMap(({ changes }) => changes ?? []),
    hasWords || readings.length > 0
      ? amend(id, key, { ...input, text, images: images.length > 0 ? images : undefined })
      : withdraw(id, key),
    ...(spent.length > 0 ? dropFiles.post(id, spent) : []),
  ];
}

function tellRefusals({ session, settings }: Scope, { id, occasion }: MessageData, results: Result[]): Change[] {
  const refusals = results.flatMap((each) =>
    'refusal' in each ? texts.notRead(each.kind, each.name, each.refusal) : [],
  );
  if (refusals.length === 0 || occasion !== 'addressed') return [];
  const replyTo = session.address.type === 'group' ? id : undefined;
  return send(session.address, { text: lines(...refusals)[settings.get(language)], replyTo });
}
