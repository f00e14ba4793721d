// Slack's Web API, which reports most failures in a response with status 200.
import type { Address } from '../../chat.ts';
import { dayMs } from '../../util/time.ts';
import { DeliveryError, type DeliveryFailure } from '../adapter.ts';
import { type Bot, httpOf } from './dialect.ts';

/** Failures that pass by themselves, or once the owner has mended the token. */
const passing =
  /^(rate_?limited|internal_error|service_unavailable|request_timeout|team_added_to_org|org_login_required|invalid_auth|not_authed|token_\w+|account_inactive)$/;
const unreachable =
  /^(not_in_channel|channel_not_found|is_archived|user_\w+|cannot_dm_bot|restricted_action\w*|messages_tab_disabled|ekm_access_denied|no_permission)$/;

function failureOf(error: string): DeliveryFailure {
  if (error === 'fatal_error') return { kind: 'unconfirmed' };
  if (passing.test(error)) return { kind: 'retry' };
  return { kind: unreachable.test(error) ? 'unreachable' : 'rejected' };
}

export function authorization(bot: Bot): Record<string, string> {
  return { authorization: `Bearer ${bot.config.botToken}` };
}

/** Sends a form, since only some methods read JSON. */
export async function callSlack<Result>(
  bot: Bot,
  method: string,
  fields: Record<string, unknown>,
  headers = authorization(bot),
): Promise<Result> {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) form.set(name, typeof value === 'string' ? value : JSON.stringify(value));
  }
  const answer = await httpOf(bot).post(`/${method}`, form, { headers });
  if (answer.ok) return answer;
  throw new DeliveryError(`Slack refused ${method}: ${answer.error}`, failureOf(String(answer.error)));
}

export async function channelOf(bot: Bot, { type, chat }: Address): Promise<string> {
  if (type === 'group') return chat;
  return (await callSlack<{ channel: { id: string } }>(bot, 'conversations.open', { users: chat })).channel.id;
}

const mostMissed = 200;
const mostPages = 10;

const timestampOf = (ms: number): string => (ms / 1000).toFixed(6);

/** The newest messages of a channel or thread since a time, oldest first. A page may be shorter than was asked for. */
export async function readHistory<Message extends { ts: string }>(
  bot: Bot,
  channel: string,
  thread: string | undefined,
  since: number,
): Promise<Message[]> {
  type Page = { messages: Message[]; response_metadata?: { next_cursor?: string } };
  // Without `latest`, a channel's first page has the oldest messages. A thread's always has, so it is read to its end.
  const range = { oldest: timestampOf(since), latest: timestampOf(Date.now() + dayMs), inclusive: true };
  const method = thread ? 'conversations.replies' : 'conversations.history';
  const found: Message[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < mostPages && (thread || found.length < mostMissed); pages++) {
    const asked = callSlack<Page>(bot, method, { channel, ts: thread, ...range, limit: mostMissed, cursor });
    // A later page may meet the rate limit, which must not cost those that were read.
    const page = await (cursor ? asked.catch(() => undefined) : asked);
    // A thread's first message comes with its replies, however old it is.
    found.push(...(page?.messages ?? []).filter(({ ts }) => ts !== thread));
    cursor = page?.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return found.sort((a, b) => a.ts.localeCompare(b.ts)).slice(-mostMissed);
}
