// Keeps the indexes up to date in the background. What is still to do is marked in the database, so a crash loses none.
import type { Core } from '../../../core.ts';
import { KeyedWorker } from '../../../util/async.ts';
import { messageOf } from '../../../util/errors.ts';
import { minuteMs } from '../../../util/time.ts';
import { indexAll } from './indexer.ts';
import { embedPending } from './meaning.ts';

/** Long enough for one commit to index a whole exchange. A search does not wait for it. */
const delayMs = 5000;

export class Upkeep {
  readonly #core: Core;
  readonly #stopping = new AbortController();
  readonly #words = new KeyedWorker(() => this.#index());
  readonly #vectors = new KeyedWorker(() => this.#embed());
  #disarmRetry?: () => void;
  #failures = 0;
  #disarm?: () => void;

  constructor(core: Core) {
    this.#core = core;
  }

  /** After an upgrade this indexes all of the archive, so that no search has to. */
  async start(): Promise<void> {
    await this.#index();
  }

  /** Call it when a message is about to be archived. */
  soon(): void {
    const { clock } = this.#core;
    if (this.#stopping.signal.aborted) return;
    this.#disarm ??= clock.at(clock.now() + delayMs, () => {
      this.#disarm = undefined;
      this.#words.wake('');
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#disarm?.();
    this.#disarmRetry?.();
    await this.#words.drained();
    await this.#vectors.drained();
  }

  async #index(): Promise<void> {
    const { store, log } = this.#core;
    await indexAll(store).catch((error) => log.warn(`New messages will be indexed later: ${messageOf(error)}`));
    // Workers leave this to the processes that serve chats, so that a passage is seldom paid for twice.
    if (!this.#core.worker) this.#vectors.wake('');
  }

  async #embed(): Promise<void> {
    const { clock, log } = this.#core;
    const { signal } = this.#stopping;
    this.#disarmRetry?.();
    try {
      await embedPending(this.#core, signal);
      this.#failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (this.#failures === 0) log.warn(`New messages will be embedded later: ${messageOf(error)}`);
      const waitMs = Math.min(delayMs * 2 ** this.#failures++, 10 * minuteMs);
      this.#disarmRetry = clock.at(clock.now() + waitMs, () => this.#vectors.wake(''));
    }
  }
}
