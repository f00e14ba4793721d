// Everything that Errand writes to Discord. It needs only the REST API, so it works while the gateway is down.
import { randomBytes } from 'node:crypto';
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIMessage,
  ButtonStyle,
  ComponentType,
  DiscordAPIError,
  MessageFlags,
  RateLimitError,
  REST,
  RESTJSONErrorCodes,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from 'discord.js';
import { LRUCache } from 'lru-cache';
import { type Address, type Button, type OutgoingMessage, splitPersonId } from '../../chat.ts';
import type { DiscordConfig } from '../../config/config.ts';
import { messageOf } from '../../util/errors.ts';
import { inGroupsOf } from '../../util/lists.ts';
import { type Adapter, DeliveryError, type DeliveryFailure, type Preview } from '../adapter.ts';
import { readUpload, uploadDeadlineMs } from '../files.ts';
import { renderDiscord } from '../markdown/discord.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import { messagePreview } from '../preview.ts';
import { openDm } from './backfill.ts';
import { apiOf, makeRequest, tokenOf } from './check.ts';
import { membershipOf } from './membership.ts';
import { platform } from './translate.ts';

interface DiscordChunk extends Pick<OutgoingMessage, 'buttons' | 'replyTo' | 'file'> {
  content: string;
  /** The one account that this chunk may ping. */
  ping?: string;
}

export const longestMessage = 2000;
const buttonsPerRow = 5;
const longestLabel = 80;
/** The library waits out shorter rate limits; a longer one goes back to the outbox. */
const longestPauseMs = 1500;
const defaultDeadlines = { callMs: 15_000, uploadMs: uploadDeadlineMs };

async function split(message: OutgoingMessage): Promise<DiscordChunk[]> {
  const { buttons, replyTo, file, mention } = message;
  const person = mention && splitPersonId(mention.id);
  const ping = person?.platform === platform ? person.account : undefined;
  const tag = ping ? `<@${ping}>` : '';
  const [first = '', ...others] = await renderDiscord(message, longestMessage - (tag ? tag.length + 1 : 0));
  // Fences, headings, lists and quotes work only at the start of a line.
  const opening = tag ? `${tag}${/^\p{L}/u.test(first) ? ' ' : '\n'}${first}` : first;
  if (!opening && !file && !buttons?.length) return [];
  const chunks = [{ content: opening, ping, replyTo }, ...others.map((content) => ({ content }))];
  return chunks.map((chunk, index) => (index === others.length ? { ...chunk, buttons, file } : chunk));
}

function rowsOf(buttons: Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return inGroupsOf(buttonsPerRow, buttons).map((row) => ({
    type: ComponentType.ActionRow,
    components: row.map(({ label, data }) => ({
      type: ComponentType.Button,
      style: ButtonStyle.Secondary,
      label: shortenByGraphemes(label, longestLabel),
      custom_id: data,
    })),
  }));
}

function bodyOf({ content, ping, buttons = [] }: DiscordChunk): RESTPostAPIChannelMessageJSONBody {
  return {
    content,
    components: rowsOf(buttons),
    allowed_mentions: { parse: [], users: ping ? [ping] : [] },
    // To unfurl a link Discord fetches it, which would let a model that was misled leak text without anyone's click.
    flags: MessageFlags.SuppressEmbeds,
  };
}

function failureOf(error: unknown): DeliveryFailure {
  if (error instanceof DeliveryError) return error.failure;
  if (error instanceof RateLimitError) return { kind: 'retry', afterMs: error.retryAfter };
  if (!(error instanceof DiscordAPIError) || error.status === 401) return { kind: 'retry' };
  switch (error.code) {
    case RESTJSONErrorCodes.OpeningDirectMessagesTooFast:
      return { kind: 'retry' };
    case RESTJSONErrorCodes.UnknownChannel:
    case RESTJSONErrorCodes.UnknownUser:
    case RESTJSONErrorCodes.InvalidRecipients:
    case RESTJSONErrorCodes.CannotSendMessagesToThisUser:
    case RESTJSONErrorCodes.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds:
      return { kind: 'unreachable' };
    default:
      return { kind: error.status === 403 ? 'unreachable' : 'rejected' };
  }
}

/** Discord has forgotten the nonce by the time an upload times out, so a retry could post it twice. */
function failUpload(error: Error): never {
  throw error.name === 'AbortError' ? new DeliveryError('The upload timed out.', { kind: 'unconfirmed' }) : error;
}

function createRest(config: DiscordConfig, timeout: number): REST {
  return new REST({
    api: apiOf(config),
    makeRequest,
    timeout,
    // The outbox retries, with the same nonce.
    retries: 0,
    rejectOnRateLimit: ({ retryAfter }) => retryAfter > longestPauseMs,
  }).setToken(tokenOf(config));
}

export function createOutbound(
  config: DiscordConfig,
  deadlines = defaultDeadlines,
): Omit<Adapter<DiscordChunk>, 'platform' | 'run'> & { close(): void } {
  // A REST client runs timers for as long as it lives, so each is made on first use and dropped by `close`.
  const clients = new Map<number, REST>();
  function rest(timeoutMs = deadlines.callMs): REST {
    const client = clients.get(timeoutMs) ?? createRest(config, timeoutMs);
    clients.set(timeoutMs, client);
    return client;
  }

  function close(): void {
    for (const client of clients.values()) {
      client.clearHashSweeper();
      client.clearHandlerSweeper();
    }
    clients.clear();
  }

  const dmChannels = new LRUCache<string, string>({
    max: 2000,
    ignoreFetchAbort: true,
    fetchMethod: async (userId) => (await openDm(rest(), userId)).id,
  });

  async function inChannel<T>(address: Address, call: (channelId: string) => Promise<T>): Promise<T> {
    try {
      const { type, chat, thread } = address;
      return await call(type === 'dm' ? await dmChannels.forceFetch(chat) : (thread ?? chat));
    } catch (error) {
      throw new DeliveryError(`Discord: ${messageOf(error)}`, failureOf(error));
    }
  }

  async function send(address: Address, chunk: DiscordChunk, nonce: string): Promise<string> {
    const files = chunk.file && [await readUpload(chunk.file, platform)];
    const message_reference = chunk.replyTo ? { message_id: chunk.replyTo, fail_if_not_exists: false } : undefined;
    const body = { ...bodyOf(chunk), message_reference, nonce, enforce_nonce: true };
    const sent = await inChannel(address, (channel) => {
      const route = Routes.channelMessages(channel);
      return files
        ? rest(deadlines.uploadMs).post(route, { body, files }).catch(failUpload)
        : rest().post(route, { body });
    });
    return (sent as APIMessage).id;
  }

  async function edit(address: Address, messageId: string, chunk: DiscordChunk): Promise<void> {
    const body = bodyOf(chunk);
    await inChannel(address, (channel) => rest().patch(Routes.channelMessage(channel, messageId), { body }));
  }

  async function remove(address: Address, messageId: string): Promise<void> {
    await inChannel(address, (channel) => rest().delete(Routes.channelMessage(channel, messageId)));
  }

  async function react(address: Address, messageId: string, emoji: string): Promise<void> {
    await inChannel(address, (channel) => rest().put(Routes.channelMessageOwnReaction(channel, messageId, emoji)));
  }

  function preview(address: Address): Preview {
    const nonce = randomBytes(12).toString('hex');
    return messagePreview({
      render: async (text) => (await split({ text, markdown: true })).at(-1),
      send: (chunk) => send(address, chunk, nonce),
      edit: (messageId, chunk) => edit(address, messageId, chunk),
    });
  }

  async function typing(address: Address): Promise<void> {
    await inChannel(address, (channel) => rest().post(Routes.channelTyping(channel)));
  }

  return {
    split,
    send,
    edit,
    remove,
    react,
    preview,
    typing,
    close,
    membership: (address, account) => membershipOf(rest(), address, account),
  };
}
