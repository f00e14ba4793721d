// Holds the connection to Discord's gateway. Each session gets a new client, so that every login is counted here.

import { setTimeout as sleep } from 'node:timers/promises';
import {
  type APIGatewayBotInfo,
  Client,
  Events,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  GatewayIntentBits,
  Options,
  Routes,
  SimpleShardingStrategy,
} from 'discord.js';
import type { DiscordConfig } from '../../config/config.ts';
import { untilAborted } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { Adapter, AdapterHost } from '../adapter.ts';
import { download } from '../files.ts';
import { type ConnectionFailure, keepConnected } from '../reconnect.ts';
import { createRetryQueue, type RetryQueue } from '../retry-queue.ts';
import { apiOf, checkDiscord, isWrongToken, makeRequest, tokenOf, wrongToken } from './check.ts';
import { interactionHandler, slashCommands } from './interactions.ts';
import { type Receiver, startReceiving } from './messages.ts';
import { createOutbound } from './outbound.ts';
import { discordTexts } from './texts.ts';
import { platform } from './translate.ts';

export function createDiscordAdapter(config: DiscordConfig): Adapter {
  const { close, ...outbound } = createOutbound(config);
  return {
    platform,
    ...outbound,
    download: (url, signal) => download(String(url), signal),
    run(host, signal) {
      const context = { config, host, queue: createRetryQueue(host, signal), stop: signal };
      return keepConnected(host, signal, { connect: (up) => connect(context, up), explain }).finally(close);
    },
  };
}

class PermanentRefusal extends Error {}

const maxResumeTries = 4;
const identifyReserve = 100;

/** Exceeding the day's limit resets the token, so the last hundred identifies are spread over what is left of the day. */
export function identifyPauseMs({ remaining, reset_after }: APIGatewayBotInfo['session_start_limit']): number {
  return remaining > identifyReserve ? 0 : reset_after / Math.max(remaining, 1);
}

async function waitForIdentify(client: Client, host: AdapterHost, signal: AbortSignal): Promise<void> {
  const { session_start_limit: limit } = (await client.rest.get(Routes.gatewayBot(), { signal })) as APIGatewayBotInfo;
  const pauseMs = identifyPauseMs(limit);
  if (pauseMs === 0) return;
  const detail = `Discord allows this bot only ${limit.remaining} more logins today, so the next waits ${Math.ceil(pauseMs / 60_000)} min. Look for a restart loop, or another program that uses the token.`;
  host.reportHealth({ state: 'down', detail });
  await sleep(pauseMs, undefined, { signal });
}

function refusalOf(closeCode: number): string {
  if (closeCode === GatewayCloseCodes.AuthenticationFailed) return wrongToken;
  if (closeCode === GatewayCloseCodes.DisallowedIntents) {
    return 'Discord refused the Message Content Intent (close code 4014). Turn it on under Bot at https://discord.com/developers/applications and send /reload.';
  }
  return `Discord refused the connection for good, with close code ${closeCode} (${GatewayCloseCodes[closeCode]}). Update Errand and restart it.`;
}

interface RunContext {
  config: DiscordConfig;
  host: AdapterHost;
  queue: RetryQueue;
  stop: AbortSignal;
}

async function connect(
  { config, host, queue, stop }: RunContext,
  up: (advice?: string, handle?: string) => void,
): Promise<void> {
  const { applicationId, contentIntent } = await checkDiscord(config, stop);
  const joinAdvice = contentIntent ? undefined : discordTexts.contentIntentOff;
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  const client = createClient(config, {
    contentIntent,
    signal,
    onSessionLost: () => ending.abort(new Error('Discord ended the session. Errand is starting another.')),
  });

  let resumeTries = 0;
  function reportUp(): void {
    resumeTries = 0;
    up(joinAdvice?.en, client.user?.username);
  }
  client.on(Events.ShardResume, reportUp);
  client.on(Events.ShardDisconnect, ({ code }) => ending.abort(new PermanentRefusal(refusalOf(code))));
  client.on(Events.ShardReconnecting, () => {
    // Left alone, the library would try twice a second for ever.
    if (++resumeTries > maxResumeTries)
      ending.abort(new Error("Discord's gateway cannot be reached. Check the network."));
    if (!signal.aborted) host.reportHealth({ state: 'connecting' });
  });

  try {
    client.rest.setToken(tokenOf(config));
    await waitForIdentify(client, host, signal);
    const known = await host.knownChats();
    // Raw payloads are used, because the library reorders what arrives before it is ready and drops what is in uncached threads.
    const early: ((receiver: Receiver) => void)[] = [];
    let receiver: Receiver | undefined;
    const pass = (give: (receiver: Receiver) => void): unknown => (receiver ? give(receiver) : early.push(give));
    client.ws.on(GatewayDispatchEvents.MessageCreate, (message) => pass((to) => to.message(message)));
    client.ws.on(GatewayDispatchEvents.MessageUpdate, (message) => pass((to) => to.edit(message)));
    client.ws.on(GatewayDispatchEvents.MessageDelete, (gone) => pass((to) => to.remove(gone, [gone.id])));
    client.ws.on(GatewayDispatchEvents.MessageDeleteBulk, (gone) => pass((to) => to.remove(gone, gone.ids)));
    client.ws.on(GatewayDispatchEvents.InteractionCreate, interactionHandler(client as Client<true>, host, queue));
    client.once(Events.ClientReady, (ready) => {
      receiver = startReceiving(ready, { queue, host, known, joinAdvice, signal });
      for (const give of early.splice(0)) give(receiver);
      client.on(Events.GuildCreate, receiver.join);
      reportUp();
      client.rest
        .put(Routes.applicationCommands(applicationId), { body: slashCommands(host), signal })
        .catch((error) => {
          if (signal.aborted) return;
          host.log.warn(`Discord did not take the slash commands, but typed ones work: ${messageOf(error)}`);
        });
    });
    client.login(tokenOf(config)).catch((error) => ending.abort(error));
    await untilAborted(signal);
    ending.signal.throwIfAborted();
  } finally {
    ending.abort();
    await client.destroy();
  }
}

function explain(error: unknown): ConnectionFailure {
  const isFinal = error instanceof PermanentRefusal || (error instanceof Error && isWrongToken(error.cause));
  return { detail: messageOf(error), afterMs: isFinal ? Number.POSITIVE_INFINITY : undefined };
}

interface ClientOptions {
  contentIntent: boolean;
  /** Is called instead of a second identify, which the library would send without checking the day's limit. */
  onSessionLost(): void;
  /** Once it aborts, this client opens no further connection. */
  signal: AbortSignal;
}

const never = <T>(): Promise<T> => new Promise(() => {});

/** A client for one gateway session. It caches servers, channels and roles, and of people only the bot. */
function createClient(config: DiscordConfig, { contentIntent, onSessionLost, signal }: ClientOptions): Client {
  const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
  const onlyBot = { maxSize: 0, keepOverLimit: ({ id }: { id: string }) => id === client.user?.id };
  let identifies = 0;
  const client: Client = new Client({
    intents: [Guilds, GuildMessages, DirectMessages, ...(contentIntent ? [MessageContent] : [])],
    rest: { api: apiOf(config), makeRequest },
    makeCache: Options.cacheWithLimits({
      UserManager: { ...onlyBot, maxSize: 1 },
      GuildMemberManager: { ...onlyBot, maxSize: 1 },
      MessageManager: 0,
      GuildEmojiManager: 0,
      GuildStickerManager: 0,
      GuildScheduledEventManager: 0,
      PresenceManager: 0,
      ReactionManager: 0,
      StageInstanceManager: 0,
      ThreadMemberManager: 0,
      VoiceStateManager: 0,
    }),
    ws: {
      buildIdentifyThrottler: () => ({
        async waitForIdentify() {
          if (++identifies === 1) return;
          onSessionLost();
          await never();
        },
      }),
      buildStrategy(manager) {
        // A shard that is destroyed while it reconnects goes on reconnecting. Each try starts here, so this ends it.
        const { retrieveSessionInfo } = manager.options;
        manager.options.retrieveSessionInfo = (shard) => (signal.aborted ? never() : retrieveSessionInfo(shard));
        return new SimpleShardingStrategy(manager);
      },
    },
  });
  return client;
}
