// Delivers one platform's outbox: in order within each chat, with no chat waiting for another.
import { setMaxListeners } from 'node:events';
import { type Adapter, type AdapterHost, DeliveryError, type DeliveryFailure } from '../../adapters/adapter.ts';
import { maskSource } from '../../adapters/markdown/masking.ts';
import type { Address, OutgoingMessage } from '../../chat.ts';
import type { Kernel } from '../../session/kernel.ts';
import { markDelayed, type Parcel, queued, redirect, settled } from '../../session/outbox.ts';
import { StoreUnavailable, sql } from '../../store/database.ts';
import { type Change, commitPatiently } from '../../store/store.ts';
import { KeyedWorker, pause, unlessAborted, waitAtMost } from '../../util/async.ts';
import { maskDisguised } from '../../util/disguises.ts';
import { messageOf } from '../../util/errors.ts';
import { RetryPolicy } from './retry-policy.ts';

interface Row {
  id: number;
  chat_key: string;
  address: string;
  parcel: string;
  tag: string | null;
  nonce: string;
  pieces_sent: number;
}

type Services = Pick<Kernel, 'store' | 'clock' | 'log' | 'mask' | 'config'>;

/** Lets a send that is under way get its receipt, so that a shutdown repeats nothing. */
const graceMs = 1500;
/** A send that takes longer is shown to the owner as delayed. */
const slowSendMs = 5000;

export class OutboxSender {
  readonly #services: Services;
  readonly #adapter: Adapter;
  readonly #host: AdapterHost;
  readonly #isUp: () => boolean;
  readonly #chats = new KeyedWorker((chatKey) => this.#drain(chatKey));
  readonly #closing = new AbortController();
  readonly #closed = new AbortController();
  #unsubscribe?: () => void;

  constructor(services: Services, adapter: Adapter, host: AdapterHost, isUp: () => boolean) {
    this.#services = services;
    this.#adapter = adapter;
    this.#host = host;
    this.#isUp = isUp;
    for (const { signal } of [this.#closing, this.#closed]) setMaxListeners(0, signal);
  }

  async start(): Promise<void> {
    this.#unsubscribe = this.#services.store.on(queued, ({ platform, chatKey }) => {
      if (platform === this.#adapter.platform) this.#chats.wake(chatKey);
    });
    await this.sweep();
  }

  /** Picks up whatever was queued without a hint reaching this process. */
  async sweep(): Promise<void> {
    const waiting = await this.#services.store.all<{ chat_key: string }>(sql`
      SELECT DISTINCT chat_key FROM outbox WHERE platform = ${this.#adapter.platform} AND error IS NULL`);
    for (const row of waiting) this.#chats.wake(row.chat_key);
  }

  async stop(): Promise<void> {
    this.#unsubscribe?.();
    this.#closing.abort();
    await waitAtMost(graceMs, this.#chats.drained());
    this.#closed.abort();
    await this.#chats.drained();
  }

  async #drain(chatKey: string): Promise<void> {
    const { store, log } = this.#services;
    const { signal } = this.#closing;
    const retries = new RetryPolicy();
    while (!signal.aborted) {
      try {
        const [row, another] = await store.all<Row>(sql`
          SELECT id, chat_key, address, parcel, tag, nonce, pieces_sent FROM outbox
          WHERE chat_key = ${chatKey} AND id > ${retries.skipThrough} AND error IS NULL
          AND (urgent = 1 OR chat_key NOT IN (SELECT chat_key FROM holds))
          ORDER BY behind, id LIMIT 2`);
        const isOvertaking = retries.skipThrough > 0;
        // An edit never overtakes, since it may be meant for the message that waits.
        if (isOvertaking && (!row || (JSON.parse(row.parcel) as Parcel).action === 'edit')) {
          retries.skipThrough = row?.id ?? 0;
          continue;
        }
        if (!row) return;
        await this.#attempt(row, retries);
        // Whatever was queued meanwhile has woken this chat again.
        if (!another && !isOvertaking) return;
      } catch (error) {
        if (signal.aborted) return;
        if (++retries.failures === 3) log.warn(`A message to ${chatKey} is waiting: ${messageOf(error)}`);
        const failure = failureOf(error);
        await pause((failure.kind === 'retry' && failure.afterMs) || retries.backOffMs, signal);
      }
    }
  }

  /** Throws if the message is to be tried again. */
  async #attempt(row: Row, retries: RetryPolicy): Promise<void> {
    const { clock } = this.#services;
    const startedAt = clock.now();
    const disarm = clock.at(startedAt + slowSendMs, () => void this.#markDelayed(row, startedAt));
    try {
      await this.#deliver(row).finally(disarm);
      retries.settled(true);
    } catch (error) {
      const failure = failureOf(error);
      if (failure.kind === 'retry') {
        const isOutage = !this.#isUp() || error instanceof StoreUnavailable || this.#closing.signal.aborted;
        if (isOutage || failure.afterMs) retries.recordOutage();
        else retries.recordFailure(row.id, startedAt, clock.now());
        if (!retries.shouldGiveUp(row.id)) {
          await this.#markDelayed(row, startedAt, messageOf(error));
          throw error;
        }
      }
      await (failure.kind === 'moved' ? this.#follow(row, failure.to) : this.#giveUp(row, error));
      retries.settled(false);
    }
  }

  /** The mark only informs the owner, so the message goes on without it if the store is down. */
  async #markDelayed({ id }: Row, since: number, cause?: string): Promise<void> {
    const { store, mask } = this.#services;
    if (this.#closing.signal.aborted) return;
    await store.commit(markDelayed(id, since, cause && mask(cause))).catch(() => undefined);
  }

  async #deliver(row: Row): Promise<void> {
    const address: Address = JSON.parse(row.address);
    const parcel: Parcel = JSON.parse(row.parcel);
    const done = [sql`DELETE FROM outbox WHERE id = ${row.id}`, settled({ address })];
    if (parcel.action === 'react' && (await this.#react(address, parcel.message))) return this.#record(done);
    if (parcel.action !== 'edit') return this.#send(row, address, parcel.message, row.tag);

    const original = await this.#services.store.get<{ message_id: string }>(sql`
      SELECT message_id FROM posted WHERE tag = ${row.tag} AND chat_key = ${row.chat_key} ORDER BY piece DESC LIMIT 1`);
    if (original && this.#adapter.edit) {
      const pieces = await this.#adapter.split(await this.#masked(parcel.message));
      await unlessAborted(this.#adapter.edit(address, original.message_id, pieces.at(-1)), this.#closed.signal);
    } else if (original && parcel.otherwise) {
      const { otherwise } = parcel;
      const instead = typeof otherwise === 'string' ? { text: otherwise, replyTo: original.message_id } : otherwise;
      return this.#send(row, address, instead, null);
    }
    await this.#record(done);
  }

  /** Resolves to whether it was set. A chat may allow only some emoji, or none. */
  async #react(address: Address, { text, replyTo }: OutgoingMessage): Promise<boolean> {
    if (!this.#adapter.react || !replyTo) return false;
    try {
      await unlessAborted(this.#adapter.react(address, replyTo, text), this.#closed.signal);
      return true;
    } catch (error) {
      if (failureOf(error).kind === 'retry') throw error;
      return false;
    }
  }

  async #send(row: Row, address: Address, message: OutgoingMessage, tag: string | null): Promise<void> {
    const pieces = await this.#adapter.split(await this.#masked(message));
    let receipt: Change[] = [];
    let doubt: { index: number; error: unknown } | undefined;
    for (let index = row.pieces_sent; index < pieces.length; index++) {
      if (index > row.pieces_sent)
        await this.#record([
          ...receipt,
          sql`UPDATE outbox SET pieces_sent = ${index} WHERE id = ${row.id} AND pieces_sent < ${index}`,
        ]);
      const post = (): Promise<string> =>
        unlessAborted(this.#adapter.send(address, pieces[index], `${row.nonce}${index}`), this.#closed.signal);
      // A card is recognised by its id, so one whose id was lost is worth a second copy.
      const needsId = message.buttons && index === pieces.length - 1;
      try {
        const id = await post().catch((error) => (needsId && isUnconfirmed(error) ? post() : Promise.reject(error)));
        receipt = tag ? [this.#posted(tag, row.chat_key, index, id)] : [];
      } catch (error) {
        if (!isUnconfirmed(error)) throw error;
        doubt ??= { index, error };
        receipt = [];
      }
    }
    // The owner may still retry the message, from the piece that is in doubt.
    if (doubt)
      return this.#giveUp(row, doubt.error, [
        ...receipt,
        sql`UPDATE outbox SET pieces_sent = ${doubt.index} WHERE id = ${row.id}`,
      ]);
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

  async #follow(row: Row, to: string): Promise<void> {
    const address: Address = JSON.parse(row.address);
    await this.#host.emit({ type: 'inbound:move', key: `moved:${address.chat}`, address, to });
    await this.#services.store.commit(redirect(address, { ...address, chat: to }));
  }

  async #giveUp(row: Row, error: unknown, receipt: readonly Change[] = []): Promise<void> {
    const { clock, log, mask } = this.#services;
    const inDoubt = isUnconfirmed(error);
    const reason = mask(messageOf(error)) + (inDoubt ? ' It may have arrived, so it was not sent again.' : '');
    log.warn(`A message to ${row.chat_key} ${inDoubt ? 'was not confirmed' : 'cannot be delivered'}: ${reason}`);
    await this.#record([
      ...receipt,
      sql`UPDATE outbox SET error = ${reason}, failed_at = ${clock.now()} WHERE id = ${row.id}`,
      settled({ address: JSON.parse(row.address), tag: row.tag ?? undefined, error: reason }),
    ]);
  }

  /** Secrets are masked before the message is split, because half a secret would not be recognised. */
  async #masked(message: OutgoingMessage): Promise<OutgoingMessage> {
    const { secrets } = this.#services.config;
    const mask = (text: string): string => maskDisguised(text, secrets);
    const { buttons, file } = message;
    return {
      ...message,
      text: await maskSource(message, secrets),
      ...(buttons && { buttons: buttons.map((button) => ({ ...button, label: mask(button.label) })) }),
      ...(file && { file: { ...file, name: mask(file.name), ...('text' in file && { text: mask(file.text) }) } }),
    };
  }
}

const isUnconfirmed = (error: unknown): boolean => failureOf(error).kind === 'unconfirmed';

function failureOf(error: unknown): DeliveryFailure {
  return error instanceof DeliveryError ? error.failure : { kind: 'retry' };
}
