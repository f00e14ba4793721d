// The Bot API client, and what its errors mean. The token is part of every URL, so the client's own network errors are
// never passed on.
import { Api, GrammyError, HttpError, type Transformer } from 'grammy/web';
import type { TelegramConfig } from '../../config/config.ts';
import { messageOf } from '../../util/errors.ts';
import { ProxyFailure } from '../../util/proxies.ts';
import { DeliveryError, type DeliveryFailure } from '../adapter.ts';
import type { ConnectionFailure } from '../reconnect.ts';
import { type Call, post, Unanswered } from './transport.ts';

export function apiRootOf({ apiRoot = 'https://api.telegram.org' }: TelegramConfig): string {
  return apiRoot.replace(/\/+$/, '');
}

/** Every call fails after `timeoutSeconds`, so that a dead connection cannot hang it. */
export function createApi(config: TelegramConfig, timeoutSeconds: number): Api {
  // The transport's deadline comes first, because only it knows whether the request went out.
  const fetch = (url: string, call: Call): ReturnType<typeof post> => post(url, call, timeoutSeconds * 1000);
  const api = new Api(config.token, { apiRoot: apiRootOf(config), timeoutSeconds: timeoutSeconds + 5, fetch });
  api.config.use(refuseMissingMethods);
  return api;
}

/** 404 means a malformed token, which is worth waiting out, or a method that the server lacks, which is not. */
const refuseMissingMethods: Transformer = async (call, method, payload, signal) => {
  const answer = await call(method, payload, signal);
  if (answer.ok || answer.error_code !== 404 || method === 'getMe') return answer;
  const isTokenGood = (await call('getMe', {}, signal)).ok;
  return isTokenGood ? { ...answer, error_code: 400, description: `this server has no ${method}` } : answer;
};

/** grammY takes Node's signals, but declares those of a polyfill. */
export function apiSignal(signal: AbortSignal): Parameters<Api['getMe']>[0] {
  return signal as unknown as Parameters<Api['getMe']>[0];
}

export function isRefusal(error: unknown, description: RegExp): boolean {
  return error instanceof GrammyError && error.error_code === 400 && description.test(error.description);
}

export function describe(error: unknown): string {
  if (error instanceof GrammyError) return `Telegram answered ${error.error_code}: ${error.description}`;
  if (!(error instanceof HttpError)) return messageOf(error);
  if (error.error instanceof ProxyFailure) return `Telegram could not be reached (${error.error.message})`;
  const { code } = error.error as { code?: string };
  const reason =
    code ?? (error.error instanceof SyntaxError ? 'the answer was not from the Bot API' : 'no answer in time');
  return `Telegram could not be reached (${reason})`;
}

function retryAfterMs(error: unknown): number | undefined {
  const seconds = error instanceof GrammyError ? error.parameters.retry_after : undefined;
  return seconds === undefined ? undefined : seconds * 1000;
}

export function connectionFailureOf(error: unknown): ConnectionFailure {
  return { detail: `${describe(error)}. ${adviceFor(error)}`, afterMs: retryAfterMs(error) };
}

function adviceFor(error: unknown): string {
  if (error instanceof HttpError) return "Check this machine's network, and adapters.telegram.apiRoot if it is set.";
  const { error_code: code, description = '' } = error instanceof GrammyError ? error : {};
  const newToken =
    'The bot token is wrong or was revoked: get it from @BotFather with /token, and set adapters.telegram.token.';
  if (code === 401) return newToken;
  if (code === 404) return `${newToken} If it is right, check adapters.telegram.apiRoot.`;
  if (code !== 409) return 'This should pass by itself.';
  return description.includes('webhook')
    ? "This bot's messages go to a webhook: remove it with the Bot API's deleteWebhook, or give Errand its own bot."
    : 'Another program is polling with this bot token: stop it, or give Errand its own bot.';
}

export function failDelivery(error: unknown): never {
  throw error instanceof DeliveryError ? error : new DeliveryError(`${describe(error)}.`, failureOf(error));
}

/**
 * Unlike an edit, a send must not be repeated if it may have been posted. Telegram answers a text at once, so one that
 * meets only silence went into a dead connection, and is worth another try.
 */
export function failIfUnconfirmed(error: unknown, isUpload: boolean): never {
  const isUnanswered =
    error instanceof HttpError && error.error instanceof Unanswered && (isUpload || error.error.code);
  const isGatewayTimeout = error instanceof GrammyError && error.error_code === 504;
  throw isUnanswered || isGatewayTimeout ? new DeliveryError(`${describe(error)}.`, { kind: 'unconfirmed' }) : error;
}

function failureOf(error: unknown): DeliveryFailure {
  if (!(error instanceof GrammyError)) return { kind: 'retry' };
  const movedTo = error.parameters.migrate_to_chat_id;
  if (movedTo) return { kind: 'moved', to: String(movedTo) };
  const isShutOut = /chat not found|thread not found|TOPIC_(CLOSED|DELETED)|PEER_ID_INVALID|rights to send/;
  if (error.error_code === 403 || isRefusal(error, isShutOut)) return { kind: 'unreachable' };
  if (error.error_code === 400 || error.error_code === 413) return { kind: 'rejected' };
  // A wrong token counts too: replies wait until the owner has fixed it.
  return { kind: 'retry', afterMs: retryAfterMs(error) };
}
