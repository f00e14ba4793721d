// Some platforms cannot be told "not received", so an event that could not be stored is kept here and offered again.

import { addressKey } from '../chat.ts';
import { pause } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import { hourMs } from '../util/time.ts';
import type { AdapterHost, Inbound } from './adapter.ts';

export const maxKeptEvents = 5000;
const longestKeptMs = hourMs;
const firstPauseMs = 200;
const longestPauseMs = 5000;

interface Kept {
  event: Inbound;
  since: number;
  resolve(answer: string | undefined): void;
  reject(error: unknown): void;
}

export interface RetryQueue {
  /** Keeps each chat's order. It rejects only after it has given up on the event and logged that. */
  emit: AdapterHost['emit'];
  /** Like `emit`, for an event whose outcome nobody waits for. */
  post(event: Inbound): void;
}

export function createRetryQueue(host: AdapterHost, signal: AbortSignal): RetryQueue {
  const kept = new Set<Kept>();
  const stalledChats = new Set<string>();

  function giveUp(entry: Kept, error: unknown): void {
    kept.delete(entry);
    host.log.error(`An event in ${addressKey(entry.event.address)} was never stored: ${messageOf(error)}`);
    entry.reject(error);
  }

  async function offer(entry: Kept): Promise<void> {
    try {
      entry.resolve(await host.emit(entry.event));
      kept.delete(entry);
    } catch (error) {
      if (Date.now() - entry.since > longestKeptMs) giveUp(entry, error);
    }
  }

  async function drain(): Promise<void> {
    for (let pauseMs = firstPauseMs; kept.size > 0; pauseMs = Math.min(pauseMs * 2, longestPauseMs)) {
      await pause(pauseMs, signal);
      if (signal.aborted) for (const entry of kept) giveUp(entry, 'Errand is stopping.');
      await Promise.all([...kept].map(offer));
      stalledChats.clear();
      for (const { event } of kept) stalledChats.add(addressKey(event.address));
    }
  }

  function keep(event: Inbound): Promise<string | undefined> {
    return new Promise((resolve, reject) => {
      const entry = { event, since: Date.now(), resolve, reject };
      if (kept.size >= maxKeptEvents) return giveUp(entry, new Error(`${maxKeptEvents} others are waiting.`));
      const draining = stalledChats.size > 0;
      kept.add(entry);
      stalledChats.add(addressKey(event.address));
      if (!draining) void drain();
    });
  }

  function emit(event: Inbound): Promise<string | undefined> {
    return stalledChats.has(addressKey(event.address)) ? keep(event) : host.emit(event).catch(() => keep(event));
  }

  return { emit, post: (event) => void emit(event).catch(() => {}) };
}
