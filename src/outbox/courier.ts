// Delivers one platform's outbox: in order within each chat, with no chat waiting for another.
import { setMaxListeners } from 'node:events';
import { type Adapter, type AdapterHost, DeliveryError, type DeliveryFailure } from '../adapters/adapter.ts';
import { Pumps, pause, unlessAborted, waitAtMost } from '../base/async.ts';
import type { Address, OutgoingMessage } from '../base/chat.ts';
import { messageOf } from '../base/errors.ts';
import type { Kernel } from '../session/kernel.ts';
import { sql } from '../store/database.ts';
import { type Change, commitPatiently } from '../store/store.ts';
import { type Parcel, queued, redirect, settled } from './outbox.ts';

interface Row {
  id: number;
  chat_key: string;
  address: string;
  parcel: string;
  tag: string | null;
  nonce: string;
  pieces_sent: number;
}

type Services = Pick<Kernel, 'store' | 'clock' | 'log' | 'mask'>;

const firstRetryMs = 500;
const longestRetryMs = 30_000;
/** Lets a send that is under way get its receipt, so that a shutdown repeats nothing. */
const graceMs = 1500;

export class Courier {
  readonly #services: Services;
  readonly #adapter: Adapter;
  readonly #host: AdapterHost;
  readonly #chats = new Pumps((chatKey) => this.#drain(chatKey));
  readonly #closing = new AbortController();
  readonly #closed = new AbortController();
  #unsubscribe?: () => void;

  constructor(services: Services, adapter: Adapter, host: AdapterHost) {
    this.#services = services;
    this.#adapter = adapter;
    this.#host = host;
    for (const { signal } of [this.#closing, this.#closed]) setMaxListeners(0, signal);
  }

  async start(): Promise<void> {
    this.#unsubscribe = this.#services.store.on(queued, ({ platform, chatKey }) => {
      if (platform === this.#adapter.platform) this.#chats.nudge(chatKey);
    });
    await this.sweep();
  }

  /** Picks up whatever was queued without a hint reaching this process. */
  async sweep(): Promise<void> {
    const waiting = await this.#services.store.all<{ chat_key: string }>(sql`
      SELECT DISTINCT chat_key FROM outbox WHERE platform = ${this.#adapter.platform} AND error IS NULL`);
    for (const row of waiting) this.#chats.nudge(row.chat_key);
  }

  async stop(): Promise<void> {
    this.#unsubscribe?.();
    this.#closing.abort();
    await waitAtMost(graceMs, this.#chats.drained());
    this.#closed.abort();
    await this.#chats.drained();
  }

  async #drain(chatKey: string): Promise<void> {
    const { signal } = this.#closing;
    let failures = 0;
    while (!signal.aborted) {
      try {
        const [row, another] = await this.#services.store.all<Row>(sql`
          SELECT id, chat_key, address, parcel, tag, nonce, pieces_sent FROM outbox
          WHERE chat_key = ${chatKey} AND error IS NULL AND (urgent = 1 OR chat_key NOT IN (SELECT chat_key FROM holds))
          ORDER BY behind, id LIMIT 2`);
        if (!row) return;
        await this.#deliver(row).catch((error) => this.#giveUpOrThrow(row, error));
        // Whatever was queued meanwhile has nudged this chat again.
        if (!another) return;
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        const failure = failureOf(error);
        const backOffMs = Math.min(firstRetryMs * 2 ** failures++, longestRetryMs);
        if (failures === 3) this.#services.log.warn(`A message to ${chatKey} is waiting: ${messageOf(error)}`);
        await pause((failure.kind === 'retry' && failure.afterMs) || backOffMs, signal);
      }
    }
  }

  async #deliver(row: Row): Promise<void> {
    const address: Address = JSON.parse(row.address);
    const parcel: Parcel = JSON.parse(row.parcel);
    if (parcel.action === 'send') return this.#send(row, address, parcel.message, row.tag);

    const original = await this.#services.store.get<{ message_id: string }>(sql`
      SELECT message_id FROM posted WHERE tag = ${row.tag} AND chat_key = ${row.chat_key} ORDER BY piece DESC LIMIT 1`);
    if (original && this.#adapter.edit) {
      const pieces = await this.#adapter.split(this.#masked(parcel.message));
      await unlessAborted(this.#adapter.edit(address, original.message_id, pieces.at(-1)), this.#closed.signal);
    } else if (original && parcel.otherwise) {
      return this.#send(row, address, { text: parcel.otherwise, replyTo: original.message_id }, null);
    }
    await this.#record([sql`DELETE FROM outbox WHERE id = ${row.id}`]);
  }

  async #send(row: Row, address: Address, message: OutgoingMessage, tag: string | null): Promise<void> {
    const pieces = await this.#adapter.split(this.#masked(message));
    let receipt: Change[] = [];
    for (let index = row.pieces_sent; index < pieces.length; index++) {
      if (index > row.pieces_sent)
        await this.#record([
          ...receipt,
          sql`UPDATE outbox SET pieces_sent = ${index} WHERE id = ${row.id} AND pieces_sent < ${index}`,
        ]);
      const id = await unlessAborted(
        this.#adapter.send(address, pieces[index], `${row.nonce}${index}`),
        this.#closed.signal,
      );
      receipt = tag ? [this.#posted(tag, row.chat_key, index, id)] : [];
    }
    await this.#record([
      ...receipt,
      sql`DELETE FROM outbox WHERE id = ${row.id}`,
      settled({ address, tag: tag ?? undefined }),
    ]);
  }

  #posted(tag: string, chatKey: string, piece: number, messageId: string): Change {
    return sql`
      INSERT INTO posted (tag, chat_key, piece, message_id, at)
      VALUES (${tag}, ${chatKey}, ${piece}, ${messageId}, ${this.#services.clock.now()})
      ON CONFLICT (tag, chat_key, piece) DO UPDATE SET message_id = excluded.message_id, at = excluded.at`;
  }

  /** Holds on to a receipt through a store outage, because losing it would send the message again. */
  async #record(receipt: readonly Change[]): Promise<void> {
    await commitPatiently(this.#services.store, receipt, this.#closed.signal);
  }

  async #giveUpOrThrow(row: Row, error: unknown): Promise<void> {
    const { store, clock, log, mask } = this.#services;
    const address: Address = JSON.parse(row.address);
    const failure = failureOf(error);
    if (failure.kind === 'retry') throw error;
    if (failure.kind === 'moved') {
      await this.#host.emit({ type: 'inbound:move', key: `moved:${address.chat}`, address, to: failure.to });
      return store.commit(redirect(address, { ...address, chat: failure.to }));
    }
    const reason = mask(messageOf(error));
    log.warn(`A message to ${row.chat_key} cannot be delivered: ${reason}`);
    await store.commit([
      sql`UPDATE outbox SET error = ${reason}, failed_at = ${clock.now()} WHERE id = ${row.id}`,
      settled({ address, tag: row.tag ?? undefined, error: reason }),
    ]);
  }

  #masked(message: OutgoingMessage): OutgoingMessage {
    const { mask } = this.#services;
    const { text, file } = message;
    return { ...message, text: mask(text), file: file && 'text' in file ? { ...file, text: mask(file.text) } : file };
  }
}

function failureOf(error: unknown): DeliveryFailure {
  return error instanceof DeliveryError ? error.failure : { kind: 'retry' };
}
