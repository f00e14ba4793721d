// Shows typing and previews on a platform, in the process that holds its connection. They are disposable: one that
// fails is skipped, and no reply waits for one.

import { type Adapter, DeliveryError, type Preview } from '../../adapters/adapter.ts';
import { type Address, addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { type Feature, platformServed } from '../../feature.ts';
import { isHeld, settled } from '../../session/outbox.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { pause, waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { ProgressReporter, rendersSecret, writing, written } from './progress.ts';

/**
 * A preview that is a real message outlives a crash, so its id is stored until it has been removed. This table was
 * released as the first step of the `media` schema, which therefore still creates it.
 */
export const previewsTable = `CREATE TABLE previews (
  chat_key TEXT NOT NULL,
  message_id TEXT NOT NULL,
  platform TEXT NOT NULL,
  address TEXT NOT NULL,
  PRIMARY KEY (chat_key, message_id)
)`;

interface Posted {
  address: Address;
  messageId: string;
}

function notePreview({ address, messageId }: Posted): Change {
  return sql`
    INSERT INTO previews (chat_key, message_id, platform, address)
    VALUES (${addressKey(address)}, ${messageId}, ${address.platform}, ${JSON.stringify(address)})
    ON CONFLICT DO NOTHING`;
}

function forgetPreview({ address, messageId }: Posted): Change {
  return sql`DELETE FROM previews WHERE chat_key = ${addressKey(address)} AND message_id = ${messageId}`;
}

async function previewsOn(store: Store, platform: string): Promise<Posted[]> {
  const query = sql`SELECT address, message_id FROM previews WHERE platform = ${platform}`;
  const rows = await store.records<Record<keyof Posted, string>>(query);
  return rows.map((row) => ({ ...row, address: JSON.parse(row.address) }));
}

/** With no hint for this long, the worker has died or the reply is stuck. */
const abandonedMs = 15_000;
const afterFailureMs = 5000;
const discardAttempts = 3;
const stopGraceMs = 1000;

interface ActivePreview {
  adapter: Adapter;
  address: Address;
  chatKey: string;
  preview?: Preview;
  /** The API call that is under way. */
  call?: Promise<void>;
  quietUntil: number;
  disarm?(): void;
}

function waitAfter(error: unknown): number {
  return (error instanceof DeliveryError && error.failure.kind === 'retry' && error.failure.afterMs) || afterFailureMs;
}

/** A message that is gone already, or out of the bot's reach, needs no further try. */
function unlessFinal(error: unknown): void {
  if (!(error instanceof DeliveryError) || error.failure.kind === 'retry') throw error;
}

/** Shows that a chat's turn is at work. The two halves talk through hints, since they may be in different processes. */
export function previewsFeature(core: Core): Feature {
  const progress = new ProgressReporter(core);
  const previews = new Previews(core);
  return {
    name: 'previews',
    start() {
      progress.start();
      previews.start();
    },
    stop() {
      progress.stop();
      return previews.stop();
    },
    beforeModel: (scope) => void progress.begin(scope),
    replied: (scope) => progress.replied(scope),
    turnEnded: (scope) => progress.end(scope),
  };
}

class Previews {
  readonly #core: Core;
  readonly #current = new Map<string, ActivePreview>();
  /** These stay until the reply has arrived, so that the chat is never blank in between. */
  readonly #superseded = new Set<ActivePreview>();
  readonly #stopped = new AbortController();
  #subscriptions: (() => void)[] = [];

  constructor(core: Core) {
    this.#core = core;
  }

  start(): void {
    const { store, platforms } = this.#core;
    this.#subscriptions = [
      store.on(writing, ({ address, text }) => {
        const adapter = platforms.adapter(address.platform);
        if (adapter) this.#show(adapter, address, text);
      }),
      store.on(platformServed, (platform) => this.#removeLeftovers(platform)),
      store.on(written, (address) => void this.#supersede(addressKey(address))),
      store.on(settled, ({ address }) => {
        for (const active of this.#superseded) if (active.chatKey === addressKey(address)) void this.#discard(active);
      }),
    ];
  }

  async stop(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    const discarding = [...this.#current.values(), ...this.#superseded].map((active) => this.#discard(active));
    await waitAtMost(stopGraceMs, Promise.all(discarding));
    this.#stopped.abort();
  }

  /** Removes the previews that a crash left. It does not wait for the platform, which may be down. */
  async #removeLeftovers(platform: string): Promise<void> {
    const { platforms, store } = this.#core;
    const adapter = platforms.adapter(platform);
    if (!adapter?.remove) return;
    for (const posted of await previewsOn(store, platform)) void this.#remove(adapter, posted);
  }

  #show(adapter: Adapter, address: Address, text: string | undefined): void {
    const { clock, config, log, store } = this.#core;
    const chatKey = addressKey(address);
    const active = this.#current.get(chatKey) ?? { adapter, address, chatKey, quietUntil: 0 };
    this.#current.set(chatKey, active);
    active.disarm?.();
    active.disarm = clock.at(clock.now() + abandonedMs, () => void this.#discard(active));
    if (active.call || clock.now() < active.quietUntil) return;

    if (text) active.preview ??= adapter.preview?.(address);
    const { preview } = active;
    const draw = async (): Promise<void> => {
      if (await isHeld(store, address)) return;
      const noted = preview?.messageId;
      const mayShow = text && preview && !(await rendersSecret(text, config.secrets));
      await (mayShow ? preview.update(text) : adapter.typing?.(address));
      const messageId = preview?.messageId;
      if (messageId && !noted) await store.commit([notePreview({ address, messageId })]);
    };
    active.call = draw()
      .catch((error) => {
        active.quietUntil = clock.now() + waitAfter(error);
        log.debug(`A preview in ${chatKey} was skipped: ${messageOf(error)}`);
      })
      .finally(() => {
        active.call = undefined;
      });
  }

  async #supersede(chatKey: string): Promise<void> {
    const active = this.#current.get(chatKey);
    if (!active) return;
    this.#current.delete(chatKey);
    this.#superseded.add(active);
    const unsent = await this.#core.store
      .get(sql`SELECT id FROM outbox WHERE chat_key = ${chatKey} AND error IS NULL LIMIT 1`)
      .catch(() => undefined);
    if (!unsent) await this.#discard(active);
  }

  async #discard(active: ActivePreview): Promise<void> {
    const { adapter, address, chatKey, preview } = active;
    active.disarm?.();
    active.preview = undefined;
    this.#superseded.delete(active);
    if (this.#current.get(chatKey) === active) this.#current.delete(chatKey);
    await active.call;
    await preview?.discard?.();
    if (preview?.messageId) await this.#remove(adapter, { address, messageId: preview.messageId });
  }

  /** Never rejects. One that cannot be removed now stays noted, for the next start. */
  async #remove(adapter: Adapter, posted: Posted): Promise<void> {
    const { log } = this.#core;
    const { signal } = this.#stopped;
    for (let attempt = 0; attempt < discardAttempts && !signal.aborted; attempt++) {
      try {
        await adapter.remove?.(posted.address, posted.messageId).catch(unlessFinal);
        return await this.#core.store.commit([forgetPreview(posted)]);
      } catch (error) {
        log.debug(`A preview in ${addressKey(posted.address)} could not be taken away: ${messageOf(error)}`);
        await pause(waitAfter(error), signal);
      }
    }
  }
}
