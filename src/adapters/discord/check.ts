// What Discord says about a bot token, learned without connecting to the gateway.
import {
  type APIApplication,
  ApplicationFlags,
  DiscordAPIError,
  PermissionFlagsBits,
  REST,
  type RESTOptions,
  Routes,
} from 'discord.js';
import type { DiscordConfig } from '../../config/config.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { httpFetch } from '../../util/http.ts';

interface DiscordBot {
  applicationId: string;
  name: string;
  inviteLink: string;
  /** Without it, the bot reads only DMs and the messages that mention it. */
  contentIntent: boolean;
}

export const wrongToken =
  'Discord refused the bot token. Open your application at https://discord.com/developers/applications, press Reset Token under Bot, put the new token in adapters.discord.token.';

const permissions =
  PermissionFlagsBits.ViewChannel |
  PermissionFlagsBits.SendMessages |
  PermissionFlagsBits.SendMessagesInThreads |
  PermissionFlagsBits.AttachFiles |
  PermissionFlagsBits.ReadMessageHistory |
  // The audit log is the only place that says who added the bot.
  PermissionFlagsBits.ViewAuditLog;

const contentFlags = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

export function apiOf({ apiRoot = 'https://discord.com/api' }: DiscordConfig): string {
  return apiRoot.replace(/(\/v\d+)?\/*$/, '');
}

export function tokenOf({ token }: DiscordConfig): string {
  return token.trim().replace(/^Bot\s+/i, '');
}

/** Has discord.js send through Errand's HTTP client. Its types name undici's copies of the standard classes. */
export const makeRequest = httpFetch as unknown as RESTOptions['makeRequest'];

export function isWrongToken(error: unknown): boolean {
  return error instanceof DiscordAPIError && error.status === 401;
}

/** Throws a `UserError` that says what to fix. Its `cause` is Discord's own error. */
export async function checkDiscord(config: DiscordConfig, signal?: AbortSignal): Promise<DiscordBot> {
  const api = apiOf(config);
  const rest = new REST({ api, makeRequest, retries: 0, hashSweepInterval: 0, handlerSweepInterval: 0 }).setToken(
    tokenOf(config),
  );
  try {
    const { id, name, bot, flags } = (await rest.get(Routes.currentApplication(), { signal })) as APIApplication;
    return {
      applicationId: id,
      name: bot?.username ?? name,
      inviteLink: `https://discord.com/oauth2/authorize?client_id=${id}&scope=bot+applications.commands&permissions=${permissions}`,
      contentIntent: (flags & contentFlags) !== 0,
    };
  } catch (cause) {
    const unreachable = `Discord cannot be reached at ${api} (${messageOf(cause)}). Check the network, and adapters.discord.apiRoot if you set it.`;
    throw new UserError(isWrongToken(cause) ? wrongToken : unreachable, { cause });
  }
}
