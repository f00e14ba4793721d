// The real adapter between the stand-in and a host that only keeps lists.
import { expect, onTestFinished, vi } from 'vitest';
import type { AdapterHost, Health, Inbound, InboundMessage } from '../../src/adapters/adapter.ts';
import { createTelegramAdapter, type TelegramTiming } from '../../src/adapters/telegram/adapter.ts';
import type { Address, OutgoingMessage } from '../../src/chat.ts';
import type { Room } from '../standins/platform.ts';
import { startTelegram, type TelegramOptions, type TelegramStandIn } from '../standins/telegram.ts';

export const ada = { id: '1001', name: 'Ada', handle: 'ada_l' };
export const bo = { id: '1002', name: 'Bo' };
export const dm: Room = { type: 'dm', id: ada.id };
export const group: Room = { type: 'group', id: '-100200', title: 'Vendors' };
export const topic: Room = { ...group, thread: '42' };

export const addressOf = ({ type, id, thread }: Room): Address => ({
  platform: 'telegram',
  type,
  chat: id,
  ...(thread && { thread }),
});
export const until = <T>(condition: () => T) => vi.waitUntil(condition, { timeout: 30_000, interval: 5 });

/** The test fails if the bot broke one of Telegram's rules. */
export async function openTelegram(options?: TelegramOptions) {
  const telegram = await startTelegram(options);
  onTestFinished(async () => {
    await telegram.close();
    expect(telegram.violations).toEqual([]);
  });
  return telegram;
}

interface BotOptions {
  host?: Partial<AdapterHost>;
  timing?: Partial<TelegramTiming>;
  token?: string;
}

export function startBot(telegram: TelegramStandIn, { host, timing, token = telegram.token }: BotOptions = {}) {
  const events: Inbound[] = [];
  const health: Health[] = [];
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const adapter = createTelegramAdapter(
    { ...telegram.config, token },
    {
      pollSeconds: 25,
      deadlineSeconds: 40,
      albumQuietMs: 20,
      keepOffsetMs: 3_600_000,
      menuDelayMs: 0,
      groupPreviewMs: 0,
      ...timing,
    },
  );
  const stopper = new AbortController();
  const running = adapter.run(
    {
      log: { debug: log, info: log, warn: log, error: log },
      emit: async (event) => void events.push(event),
      reportHealth: (report) => health.push(report),
      commands: [],
      complete: () => [],
      knownChats: async () => [],
      keptMessages: async () => [],
      ...host,
    },
    stopper.signal,
  );
  const stop = () => {
    stopper.abort();
    return running;
  };
  onTestFinished(stop);
  let taken = 0;
  return {
    adapter,
    events,
    health,
    logged,
    stop,
    next: async <Event extends Inbound = InboundMessage>() => {
      await until(() => events.length > taken);
      return events[taken++] as Event;
    },
    async send(room: Room, message: OutgoingMessage) {
      const ids: string[] = [];
      for (const piece of await adapter.split(message)) ids.push(await adapter.send(addressOf(room), piece, 'nonce'));
      return ids;
    },
  };
}

export async function start(options: TelegramOptions & BotOptions = {}) {
  const telegram = await openTelegram(options);
  for (const room of [dm, topic]) telegram.seen(room);
  return { telegram, bot: startBot(telegram, options) };
}
