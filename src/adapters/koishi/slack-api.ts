// Slack's Web API, which reports most failures in a response with status 200.
import type { Address } from '../../chat.ts';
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
