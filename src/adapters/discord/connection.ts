import { setTimeout as sleep } from 'node:timers/promises';
import {
  type APIGatewayBotInfo,
  type Client,
  Events,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  Routes,
} from 'discord.js';
import type { DiscordConfig } from '../../config/config.ts';
import { untilAborted } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { AdapterHost } from '../adapter.ts';
import type { Intake } from '../intake.ts';
import type { Connection } from '../reconnect.ts';
import { checkDiscord, isWrongToken, tokenOf, wrongToken } from './check.ts';
import { createClient } from './client.ts';
import { slashCommands } from './commands.ts';
import { interactionHandler } from './interactions.ts';
import { type Receiver, startReceiving } from './messages.ts';
import { discordTexts } from './texts.ts';
import type { DiscordMessage } from './translate.ts';

class RefusedForGood extends Error {}

const mostResumeTries = 4;
const identifyReserve = 100;

/** Passing the day's limit resets the token, so the last hundred identifies are spread over what is left of the day. */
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
    return 'Discord refused the Message Content Intent (close code 4014). Turn it on under Bot at https://discord.com/developers/applications and restart Errand.';
  }
  return `Discord refused the connection for good, with close code ${closeCode} (${GatewayCloseCodes[closeCode]}). Update Errand and restart it.`;
}

interface Options {
  config: DiscordConfig;
  host: AdapterHost;
  intake: Intake;
  stop: AbortSignal;
}

async function hold({ config, host, intake, stop }: Options, up: (advice?: string) => void): Promise<void> {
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
    up(joinAdvice?.en);
  }
  client.on(Events.ShardResume, reportUp);
  client.on(Events.ShardDisconnect, ({ code }) => ending.abort(new RefusedForGood(refusalOf(code))));
  client.on(Events.ShardReconnecting, () => {
    // Left alone, the library would try twice a second for ever.
    if (++resumeTries > mostResumeTries)
      ending.abort(new Error("Discord's gateway cannot be reached. Check the network."));
    if (!signal.aborted) host.reportHealth({ state: 'connecting' });
  });

  try {
    client.rest.setToken(tokenOf(config));
    await waitForIdentify(client, host, signal);
    const known = await host.knownChats();
    // Raw payloads, because the library reorders what arrives before it is ready and drops what is in uncached threads.
    const early: DiscordMessage[] = [];
    let receiver: Receiver | undefined;
    client.ws.on(GatewayDispatchEvents.MessageCreate, (message) =>
      receiver ? receiver.message(message) : early.push(message),
    );
    client.ws.on(GatewayDispatchEvents.InteractionCreate, interactionHandler(client as Client<true>, host, intake));
    client.once(Events.ClientReady, (ready) => {
      receiver = startReceiving(ready, { intake, log: host.log, known, joinAdvice, signal });
      for (const message of early.splice(0)) receiver.message(message);
      client.on(Events.GuildCreate, receiver.join);
      reportUp();
      client.rest
        .put(Routes.applicationCommands(applicationId), { body: slashCommands(host) })
        .catch((error) =>
          host.log.warn(`Discord did not take the slash commands, but typed ones work: ${messageOf(error)}`),
        );
    });
    client.login(tokenOf(config)).catch((error) => ending.abort(error));
    await untilAborted(signal);
    ending.signal.throwIfAborted();
  } finally {
    ending.abort();
    await client.destroy();
  }
}

export function gatewayConnection(options: Options): Connection {
  return {
    hold: (up) => hold(options, up),
    explain(error) {
      const isFinal = error instanceof RefusedForGood || (error instanceof Error && isWrongToken(error.cause));
      return { detail: messageOf(error), afterMs: isFinal ? Number.POSITIVE_INFINITY : undefined };
    },
  };
}
