import { setInterval } from 'node:timers/promises';
import type { Session } from 'koishi';
import type { WebSocket } from 'ws';
import { untilAborted } from '../../util/async.ts';
import type { AdapterHost } from '../adapter.ts';
import type { Intake } from '../intake.ts';
import type { Bot } from './dialect.ts';
import { cureOf, listen, type OneBotLink } from './onebot-link.ts';
import { attach } from './onebot-socket.ts';
import type { KoishiPlatform } from './platforms.ts';
import { embed, Universal } from './plugins.ts';
import { type Outline, type Recall, toFault, toInbound } from './translate.ts';

interface Options {
  host: AdapterHost;
  intake: Intake;
  recall: Recall;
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

export async function connect(platform: KoishiPlatform, options: Options, stop: AbortSignal): Promise<void> {
  const { name, plugin, services, dialect, link } = platform;
  const { host, intake, recall, useBot, up } = options;
  const cure = link ? cureOf(link) : `Check adapters.koishi.plugins.${plugin.name} and the network.`;
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  const lose = (): void => ending.abort(new Error(`No connection to ${name}. ${cure}`));
  const koishi = await embed([...services, plugin]);
  const { context } = koishi;
  const isOwn = (source: { platform?: string }): boolean => source.platform === name;

  function hear(session: Session): void {
    const event = toInbound(session, dialect, recall);
    if (event) intake.post(event);
  }
  const fail = (outline: Outline, error: unknown): void => intake.post(toFault(outline, error));
  context.on('internal/session', (session) => {
    try {
      if (isOwn(session)) hear(session);
    } catch (error) {
      fail(session, error);
    }
  });
  context.on('bot-status-updated', (bot) => {
    if (!isOwn(bot) || signal.aborted) return;
    const isOnline = bot.status === Universal.Status.ONLINE;
    useBot(isOnline ? bot : undefined);
    if (isOnline) up();
    else if (link?.protocol === 'ws-reverse') host.reportHealth({ state: 'connecting', detail: cure });
    else if (bot.status === Universal.Status.OFFLINE) lose();
  });

  async function startOneBot(bot: Bot, link: OneBotLink): Promise<void> {
    const { responseTimeout } = link;
    const accept = (socket: WebSocket): void =>
      attach(socket, bot, { plugin, responseTimeout, log: host.log, hear, fail });
    if (link.protocol === 'ws') Object.assign(bot.adapter, { accept });
    await context.start();
    if (link.protocol === 'ws-reverse') await listen(link, host.log, signal, accept);
    probe(bot, Math.min(probeEveryMs, responseTimeout), signal).catch(lose);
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
