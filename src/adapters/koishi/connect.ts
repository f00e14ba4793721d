// One attempt at a connection: adds the platform's plugin to the embedded Koishi, and removes it when the attempt ends.
import type { Context } from 'koishi';
import { KeyedMutex, untilAborted } from '../../util/async.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { AdapterHost, Inbound } from '../adapter.ts';
import type { RetryQueue } from '../retry-queue.ts';
import { CatchUp } from './backfill.ts';
import type { Bot, Connection, Hear } from './dialect.ts';
import type { KoishiPlatform } from './platforms.ts';
import { apply, Universal } from './plugins.ts';
import { type FindSentText, toFault, toInbound } from './translate.ts';

interface Options {
  host: AdapterHost;
  queue: RetryQueue;
  findSentText: FindSentText;
  useBot(bot: Bot | undefined): void;
  up(): void;
}

/** Some plugins give up without a word, so one that has no bot online for this long is started afresh. */
const connectDeadlineMs = 30_000;

function hearing({ name, dialect }: KoishiPlatform, options: Options, signal: AbortSignal): Hear {
  const { host, queue, findSentText } = options;
  /** Reading may fetch a quoted message, and the chat's next event must not overtake that. */
  const chats = new KeyedMutex();

  async function translate(...[known, read]: Parameters<Hear>): Promise<Inbound | undefined> {
    try {
      const session = await read();
      const event = session && toInbound(session, { platform: name, dialect, findSentText });
      if (session && event?.type === 'inbound:message') dialect.onMessage?.(event.address, session);
      return event;
    } catch (error) {
      signal.throwIfAborted();
      host.log.warn(`An event from ${name} could not be read: ${messageOf(error)}`);
      return toFault(name, known, error);
    }
  }

  return async (known, read) => {
    // A socket still delivers while it closes, and by then the store may be closed too.
    signal.throwIfAborted();
    // The next event need not wait until this one is stored, so the promise leaves the lock in a wrapper.
    const { stored } = await chats.run(`${known.channelId ?? known.guildId ?? known.userId}`, async () => {
      const event = await translate(known, read);
      return { stored: event && queue.emit(event) };
    });
    return stored;
  };
}

async function serve(context: Context, platform: KoishiPlatform, options: Options, stop: AbortSignal): Promise<void> {
  const { name, adapterName, plugin, dialect } = platform;
  const { host, useBot, up } = options;
  const advice = dialect.advice ?? `Check adapters.koishi.plugins.${plugin.name} and the network.`;
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  // A `TypeError` is a plugin stumbling over a request that got no response, and tells the owner nothing.
  const explain = (error?: unknown): string =>
    `No connection to ${name}${error && !(error instanceof TypeError) ? ` (${messageOf(error)})` : ''}. ${advice}`;
  const fail = (error?: unknown): void => ending.abort(error instanceof UserError ? error : new Error(explain(error)));
  let cameOnline = (): void => {};
  const online = new Promise<void>((resolve) => {
    cameOnline = resolve;
  });
  const hearNow = hearing(platform, options, signal);
  const newCatchUp = (): CatchUp | undefined => dialect.replay && new CatchUp(dialect, host, hearNow, signal);
  let catchUp = newCatchUp();
  let wasOnline = false;
  const hear: Hear = (known, read) => (catchUp ? catchUp.hear(known, read) : hearNow(known, read));
  const connection: Connection = { log: host.log, signal, online, fail, hear };
  const isOwn = (bot: Bot): boolean => bot.adapterName === adapterName && !bot.hidden;
  let deadline: NodeJS.Timeout | undefined;

  function chosen(): Bot | undefined {
    const bots = context.bots.filter(isOwn);
    return dialect.choose ? dialect.choose(bots) : bots[0];
  }

  function review(): void {
    if (signal.aborted) return;
    const served = chosen();
    const isOnline = served?.status === Universal.Status.ONLINE;
    useBot(isOnline ? served : undefined);
    // A platform that dials Errand comes and goes within one connection.
    if (wasOnline && !isOnline) catchUp = newCatchUp();
    wasOnline = isOnline;
    if (isOnline) {
      catchUp?.start(served);
      clearTimeout(deadline);
      deadline = undefined;
      cameOnline();
      up();
    } else if (dialect.isDialled) host.reportHealth({ state: 'connecting', detail: advice });
    else if (served?.status === Universal.Status.OFFLINE) fail(served.error);
    else {
      deadline ??= setTimeout(fail, connectDeadlineMs);
      if (served?.status === Universal.Status.RECONNECT) host.reportHealth({ state: 'down', detail: explain() });
    }
  }
  // A plugin announces a bot's status before it has set the bot's other fields.
  const reviewSoon = (bot: Bot): void => void (isOwn(bot) && Promise.resolve().then(review).catch(fail));

  const listeners = [
    context.on('bot-added', (bot) => void (isOwn(bot) && dialect.onCreate?.(bot, connection))),
    context.on('bot-connect', async (bot) => {
      try {
        if (isOwn(bot)) await dialect.onConnect?.(bot, connection);
      } catch (error) {
        ending.abort(error);
      }
    }),
    context.on('bot-status-updated', reviewSoon),
    context.on('bot-removed', reviewSoon),
    context.on('internal/session', (session) => {
      if (dialect.readsEvents || !isOwn(session.bot) || session.type?.startsWith('login-')) return;
      const read = async () => (!signal.aborted && session.bot.sid === chosen()?.sid ? session : undefined);
      // The queue has logged an event that it gave up.
      connection.hear(session, read).catch(() => {});
    }),
  ];
  if (!dialect.isDialled) deadline = setTimeout(fail, connectDeadlineMs);
  const fork = apply(context, plugin);
  if (fork.error) fail(fork.error);
  try {
    await untilAborted(signal);
    ending.signal.throwIfAborted();
  } finally {
    ending.abort();
    clearTimeout(deadline);
    useBot(undefined);
    for (const remove of listeners) remove();
    fork.dispose();
  }
}

/** Resolves once `stop` aborts, and rejects if the connection ends before that. */
export function connect(platform: KoishiPlatform, options: Options, stop: AbortSignal): Promise<void> {
  return platform.runtime.use((context) => serve(context, platform, options, stop));
}
