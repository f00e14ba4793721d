// Nothing is confirmed to Telegram until it is stored: the offset moves only after the host has taken the whole batch.
import type { Api } from 'grammy';
import { pause } from '../../util/async.ts';
import { Batcher, type Parcel } from './batch.ts';
import { apiSignal } from './client.ts';

export interface PollTiming {
  /** How long Telegram holds a poll when there is no news. */
  pollSeconds: number;
  /** How long an album must have stopped growing to count as whole. */
  albumQuietMs: number;
  /** After an idle week ids may start lower, so the offset is dropped well before that. */
  keepOffsetMs: number;
}

export interface Receiver {
  /** Called when the first poll has been answered and stored. */
  up(): void;
  store(parcel: Parcel): Promise<void>;
}

const allowedUpdates = ['message', 'callback_query', 'my_chat_member'] as const;
/** A proxy or another server may answer at once instead of holding the poll. */
const shortestEmptyPollMs = 50;

export class Poller {
  readonly #api: Api;
  readonly #timing: PollTiming;
  readonly #batcher: Batcher;
  #offset?: number;
  #lastUpdateAt = 0;

  constructor(api: Api, timing: PollTiming) {
    this.#api = api;
    this.#timing = timing;
    this.#batcher = new Batcher(timing.albumQuietMs);
  }

  /** Throws at the first failure, and can then be run again. */
  async run(receiver: Receiver, signal: AbortSignal): Promise<void> {
    await this.#poll(0, receiver, signal);
    receiver.up();
    while (!signal.aborted) await this.#poll(this.#timing.pollSeconds, receiver, signal);
  }

  async #poll(timeout: number, receiver: Receiver, signal: AbortSignal): Promise<void> {
    const askedAt = performance.now();
    const request = { offset: this.#offset, timeout, allowed_updates: allowedUpdates };
    const updates = await this.#api.raw.getUpdates(request, apiSignal(signal));
    const { parcels, heldFrom } = this.#batcher.plan(updates, askedAt, performance.now());
    await Promise.all(parcels.map((parcel) => receiver.store(parcel).then(() => this.#batcher.markStored(parcel))));
    const last = updates.at(-1);
    if (last) {
      this.#offset = heldFrom?.update_id ?? last.update_id + 1;
      this.#lastUpdateAt = Date.now();
      if (heldFrom === updates[0]) await pause(this.#timing.albumQuietMs / 4, signal);
      return;
    }
    if (Date.now() - this.#lastUpdateAt >= this.#timing.keepOffsetMs) this.#offset = undefined;
    if (timeout > 0 && performance.now() - askedAt < shortestEmptyPollMs) await pause(shortestEmptyPollMs, signal);
  }
}
