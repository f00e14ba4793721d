// The platform's side of typing and previews. They are disposable: one that fails is skipped, and no reply waits for one.
import { type Adapter, DeliveryError, type Preview } from '../../adapters/adapter.ts';
import { type Address, addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { isHeld, settled } from '../../session/outbox.ts';
import { sql } from '../../store/database.ts';
import { pause, waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { forgetPreview, notePreview, type Posted, previewsOn } from './preview-records.ts';
import { rendersSecret } from './preview-text.ts';
import { writing, written } from './writing.ts';

/** With no hint for this long, the worker has died or the reply is stuck. */
const abandonedMs = 15_000;
const afterFailureMs = 5000;
const discardAttempts = 3;
const stopGraceMs = 1000;

interface Showing {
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

export class Previews {
  readonly #core: Core;
  readonly #current = new Map<string, Showing>();
  /** These stay until the reply has arrived, so that the chat is never blank in between. */
  readonly #overtaken = new Set<Showing>();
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
      store.on(written, (address) => void this.#overtake(addressKey(address))),
      store.on(settled, ({ address }) => {
        for (const showing of this.#overtaken) if (showing.chatKey === addressKey(address)) void this.#discard(showing);
      }),
    ];
  }

  async stop(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    const discarding = [...this.#current.values(), ...this.#overtaken].map((showing) => this.#discard(showing));
    await waitAtMost(stopGraceMs, Promise.all(discarding));
    this.#stopped.abort();
  }

  /** Those that a crash left. It only begins the work, so that a platform that is down holds up nothing. */
  async removeLeftovers(platform: string): Promise<void> {
    const { platforms, store } = this.#core;
    const adapter = platforms.adapter(platform);
    if (!adapter?.remove) return;
    for (const posted of await previewsOn(store, platform)) void this.#remove(adapter, posted);
  }

  #show(adapter: Adapter, address: Address, text: string | undefined): void {
    const { clock, config, log, store } = this.#core;
    const chatKey = addressKey(address);
    const showing = this.#current.get(chatKey) ?? { adapter, address, chatKey, quietUntil: 0 };
    this.#current.set(chatKey, showing);
    showing.disarm?.();
    showing.disarm = clock.at(clock.now() + abandonedMs, () => void this.#discard(showing));
    if (showing.call || clock.now() < showing.quietUntil) return;

    if (text) showing.preview ??= adapter.preview?.(address);
    const { preview } = showing;
    const draw = async (): Promise<void> => {
      if (await isHeld(store, address)) return;
      const noted = preview?.messageId;
      const mayShow = text && preview && !(await rendersSecret(text, config.secrets));
      await (mayShow ? preview.update(text) : adapter.typing?.(address));
      const messageId = preview?.messageId;
      if (messageId && !noted) await store.commit([notePreview({ address, messageId })]);
    };
    showing.call = draw()
      .catch((error) => {
        showing.quietUntil = clock.now() + waitAfter(error);
        log.debug(`A preview in ${chatKey} was skipped: ${messageOf(error)}`);
      })
      .finally(() => {
        showing.call = undefined;
      });
  }

  async #overtake(chatKey: string): Promise<void> {
    const showing = this.#current.get(chatKey);
    if (!showing) return;
    this.#current.delete(chatKey);
    this.#overtaken.add(showing);
    const unsent = await this.#core.store
      .get(sql`SELECT id FROM outbox WHERE chat_key = ${chatKey} AND error IS NULL LIMIT 1`)
      .catch(() => undefined);
    if (!unsent) await this.#discard(showing);
  }

  async #discard(showing: Showing): Promise<void> {
    const { adapter, address, chatKey, preview } = showing;
    showing.disarm?.();
    showing.preview = undefined;
    this.#overtaken.delete(showing);
    if (this.#current.get(chatKey) === showing) this.#current.delete(chatKey);
    await showing.call;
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
