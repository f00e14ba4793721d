// One adapter for each platform that a Koishi plugin brings. Every connection attempt runs in a fresh embedded Koishi.

import { setInterval } from 'node:timers/promises';
import type { Session } from 'koishi';
import type { WebSocket } from 'ws';
import type { KoishiConfig } from '../../config/config.ts';
import { untilAborted } from '../../util/async.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Adapter, AdapterHost } from '../adapter.ts';
import { type ConnectionFailure, keepConnected } from '../reconnect.ts';
import { createRetryQueue, type RetryQueue } from '../retry-queue.ts';
import { type Bot, commonDialect } from './dialect.ts';
import { adviceFor, listen, type OneBotLink } from './onebot-link.ts';
import { attach } from './onebot-socket.ts';
import { createOutbound } from './outbound.ts';
import { type BrokenPlugin, findPlatforms, type KoishiPlatform } from './platforms.ts';
import { embed, logTo, Universal } from './plugins.ts';
import { type FindSentText, type PartialSession, toFault, toInbound } from './translate.ts';

/** A `UserError` here is a mistake in the config, which no further try will fix. */
function explain(error: unknown): ConnectionFailure {
  return { detail: messageOf(error), afterMs: error instanceof UserError ? Number.POSITIVE_INFINITY : undefined };
}

function adapterFor(platform: KoishiPlatform): Adapter {
  const { findSentText, useBot, ...calls } = createOutbound(platform.name, platform.dialect);
  return {
    platform: platform.name,
    ...calls,
    run(host, signal) {
      const stopLogging = logTo(host.log);
      const queue = createRetryQueue(host, signal);
      return keepConnected(host, signal, {
        connect: (up) => connect(platform, { host, queue, findSentText, useBot, up }, signal),
        explain,
      }).finally(stopLogging);
    },
  };
}

/** Stands in for a broken plugin. It reports the problem as its health, and replies wait in the outbox. */
function placeholderFor({ name, problem }: BrokenPlugin): Adapter {
  const { split, send } = createOutbound(name, commonDialect);
  return {
    platform: name,
    split,
    send,
    run: (host, signal) => keepConnected(host, signal, { connect: () => Promise.reject(problem), explain }),
  };
}

export async function createKoishiAdapters(config: KoishiConfig, configDir: string): Promise<Adapter[]> {
  const { platforms, broken } = await findPlatforms(config, configDir);
  return [...platforms.map(adapterFor), ...broken.map(placeholderFor)];
}

interface Options {
  host: AdapterHost;
  queue: RetryQueue;
  findSentText: FindSentText;
  useBot(bot: Bot | undefined): void;
  up(): void;
}

const probeEveryMs = 30_000;

/** The OneBot plugin notices neither a connection that died without closing, nor one that woke up late. */
async function probe(bot: Bot, everyMs: number, signal: AbortSignal): Promise<void> {
  for await (const _ of setInterval(everyMs, undefined, { signal })) {
    const hasSocket = Boolean(bot.internal._request);
    if (hasSocket) await bot.getLogin().then(() => bot.online());
  }
}

async function connect(platform: KoishiPlatform, options: Options, stop: AbortSignal): Promise<void> {
  const { name, plugin, services, dialect, link } = platform;
  const { host, queue, findSentText, useBot, up } = options;
  const advice = link ? adviceFor(link) : `Check adapters.koishi.plugins.${plugin.name} and the network.`;
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  const disconnect = (): void => ending.abort(new Error(`No connection to ${name}. ${advice}`));
  const koishi = await embed([...services, plugin]);
  const { context } = koishi;
  const isOwn = (source: { platform?: string }): boolean => source.platform === name;

  function onSession(session: Session): void {
    const event = toInbound(session, dialect, findSentText);
    if (event) queue.post(event);
  }
  const onFault = (session: PartialSession, error: unknown): void => queue.post(toFault(session, error));
  context.on('internal/session', (session) => {
    try {
      if (isOwn(session)) onSession(session);
    } catch (error) {
      onFault(session, error);
    }
  });
  context.on('bot-status-updated', (bot) => {
    if (!isOwn(bot) || signal.aborted) return;
    const isOnline = bot.status === Universal.Status.ONLINE;
    useBot(isOnline ? bot : undefined);
    if (isOnline) up();
    else if (link?.protocol === 'ws-reverse') host.reportHealth({ state: 'connecting', detail: advice });
    else if (bot.status === Universal.Status.OFFLINE) disconnect();
  });

  async function startOneBot(bot: Bot, link: OneBotLink): Promise<void> {
    const { responseTimeout } = link;
    const accept = (socket: WebSocket): void =>
      attach(socket, bot, { plugin, responseTimeout, log: host.log, onSession, onFault });
    if (link.protocol === 'ws') Object.assign(bot.adapter, { accept });
    await context.start();
    if (link.protocol === 'ws-reverse') await listen(link, host.log, signal, accept);
    probe(bot, Math.min(probeEveryMs, responseTimeout), signal).catch(disconnect);
  }

  try {
    const bot = context.bots.find(isOwn);
    await (bot && link ? startOneBot(bot, link) : context.start());
    await untilAborted(signal);
    ending.signal.throwIfAborted();
  } finally {
    ending.abort();
    useBot(undefined);
    await koishi.stop();
  }
}
