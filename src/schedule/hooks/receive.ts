// Answers a request to a hook. It is acknowledged only after it is stored.

import { createHmac, hash } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Core } from '../../core.ts';
import { outside } from '../../session/origin.ts';
import { type Change, commitDecision } from '../../store/store.ts';
import type { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { isSecret } from '../../util/secrets.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import { minuteMs } from '../../util/time.ts';
import { addEvent, countEvents, hasEvent } from '../events.ts';
import { requestNotice } from '../prompts.ts';
import { getSchedule } from '../records.ts';
import { hookWithToken } from './records.ts';

const limits = { bodyKiB: 256, shownCharacters: 32_000, perMinute: 30, unfinished: 100 };
const deliveryHeaders = [
  'x-github-delivery',
  'x-gitea-delivery',
  'idempotency-key',
  'x-gitlab-event-uuid',
  'webhook-id',
  'x-delivery-id',
];
const eventHeaders = ['x-github-event', 'x-gitea-event', 'x-gitlab-event'];

interface Verdict {
  status: number;
  text: string;
  headers?: Record<string, string>;
}

const later = { 'retry-after': '60' };
const verdicts = {
  accepted: { status: 202, text: 'Accepted.' },
  repeated: { status: 200, text: 'This delivery was accepted before.' },
  ping: { status: 200, text: 'The hook is ready.' },
  unsigned: { status: 401, text: 'X-Hub-Signature-256 is missing, or does not match the body.' },
  unknown: { status: 404, text: 'There is no such hook.' },
  notPost: { status: 405, text: 'Use POST.', headers: { allow: 'POST' } },
  tooLarge: { status: 413, text: `The body is larger than ${limits.bodyKiB} KB.` },
  tooOften: { status: 429, text: `A hook takes at most ${limits.perMinute} requests a minute.`, headers: later },
  backlog: { status: 429, text: `${limits.unfinished} requests are still waiting for their runs.`, headers: later },
  paused: { status: 503, text: 'This hook is paused.' },
  notStored: { status: 503, text: 'The request could not be stored. Send it again.', headers: later },
} satisfies Record<string, Verdict>;

const firstOf = (headers: IncomingHttpHeaders, names: readonly string[]): string | undefined =>
  names
    .map((name) => headers[name])
    .find(Boolean)
    ?.toString();

/** Gives nothing for a body that is too large. The rest is read and dropped, so that its sender gets the answer. */
async function bodyOf(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let room = limits.bodyKiB * 1024;
  for await (const chunk of request) {
    room -= chunk.length;
    if (room >= 0) chunks.push(chunk);
  }
  return room >= 0 ? Buffer.concat(chunks) : undefined;
}

function textOf(body: Buffer, { 'content-type': type = '' }: IncomingHttpHeaders): string {
  // Unless it is told otherwise, GitHub sends its JSON as a field of a form.
  const field =
    type.includes('x-www-form-urlencoded') &&
    body.toString().startsWith('payload=') &&
    new URLSearchParams(body.toString()).get('payload');
  const text = field || body.toString();
  if (text.length <= limits.shownCharacters) return text;
  return `${shorten(text, limits.shownCharacters)}\n[The body goes on, and the rest was not kept.]`;
}

async function admit(
  { store, clock }: Core,
  id: string,
  headers: IncomingHttpHeaders,
  body: Buffer,
): Promise<Verdict & { changes: Change[] }> {
  const without = (verdict: Verdict): Verdict & { changes: Change[] } => ({ ...verdict, changes: [] });
  const hook = await getSchedule(store, id);
  if (!hook) return without(verdicts.unknown);
  const key = hash('sha256', firstOf(headers, deliveryHeaders) ?? randomId());
  if (await hasEvent(store, id, key)) return without(verdicts.repeated);
  if (hook.paused) return without(verdicts.paused);
  const now = clock.now();
  const { recent, unfinished } = await countEvents(store, id, { from: now - minuteMs, to: now + minuteMs });
  if (recent >= limits.perMinute) return without(verdicts.tooOften);
  if (unfinished >= limits.unfinished) return without(verdicts.backlog);
  const name = firstOf(headers, eventHeaders);
  const event = { text: requestNotice(name && oneLine(name), textOf(body, headers)), origin: outside('web') };
  return { ...verdicts.accepted, changes: addEvent(hook, key, event, now) };
}

async function judge(core: Core, admissions: KeyedMutex, request: IncomingMessage): Promise<Verdict> {
  const { url = '', method, headers } = request;
  // A proxy may leave a prefix of its own on the path.
  const [, token] = /\/hooks\/(\w+)\/?(?:\?|$)/.exec(url) ?? [];
  const hook = token ? await hookWithToken(core.store, token) : undefined;
  if (!hook) return verdicts.unknown;
  if (method !== 'POST') return verdicts.notPost;
  const body = await bodyOf(request);
  if (!body) return verdicts.tooLarge;
  const signature = hook.secret && `sha256=${createHmac('sha256', hook.secret).update(body).digest('hex')}`;
  if (signature && !isSecret(firstOf(headers, ['x-hub-signature-256']), signature)) return verdicts.unsigned;
  if (headers['x-github-event'] === 'ping') return verdicts.ping;
  return admissions.run(hook.id, () => commitDecision(core.store, () => admit(core, hook.id, headers, body)));
}

export async function receive(
  core: Core,
  admissions: KeyedMutex,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { status, text, headers } = await judge(core, admissions, request).catch((error): Verdict => {
    core.log.warn(`A request to a hook was not stored: ${messageOf(error)}`);
    return verdicts.notStored;
  });
  response.writeHead(status, { ...headers, 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}
