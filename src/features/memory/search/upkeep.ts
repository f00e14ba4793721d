// Keeps the indexes up to date in the background. What is still to do is marked in the database, so a crash loses none.
import type { Core } from '../../../core.ts';
import { KeyedWorker } from '../../../util/async.ts';
import { messageOf } from '../../../util/errors.ts';
import { minuteMs } from '../../../util/time.ts';
import { indexAll } from './indexer.ts';
import { embeddingModel, embedPending } from './meaning.ts';
import type { VectorIndex } from './vectors.ts';
import { longChat, warmUp } from './warm-up.ts';

/** Long enough for one commit to index a whole exchange. A search does not wait for it. */
const delayMs = 5000;

export class Upkeep {
  readonly #core: Core;
  readonly #stopping = new AbortController();
  readonly #words = new KeyedWorker(() => this.#index());
  readonly #vectors = new KeyedWorker(() => this.#embed());
  readonly #warming = new KeyedWorker(() => this.#warmUp());
  readonly #vectorIndex: VectorIndex;
  #disarmRetry?: () => void;
  #failures = 0;
  #disarm?: () => void;

  constructor(core: Core, vectorIndex: VectorIndex) {
    this.#core = core;
    this.#vectorIndex = vectorIndex;
  }

  /** Takes up what an upgrade or a crash left to do. Nobody waits for it. */
  start(): void {
    this.#words.wake('');
    this.#warming.wake('');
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
    await this.#warming.drained();
  }

  async #index(): Promise<void> {
    const { log } = this.#core;
    await indexAll(this.#core, this.#stopping.signal).catch((error) =>
      log.warn(`New messages will be indexed later: ${messageOf(error)}`),
    );
    // Workers leave this to the processes that serve chats, so that a passage is seldom paid for twice.
    if (!this.#core.worker) this.#vectors.wake('');
  }

  async #warmUp(): Promise<void> {
    const { store, settings, log } = this.#core;
    await warmUp(store, this.#vectorIndex, settings.global.get(embeddingModel), this.#stopping.signal).catch((error) =>
      log.warn(`The first search of a long chat may be slow: ${messageOf(error)}`),
    );
  }

  async #embed(): Promise<void> {
    const { clock, log } = this.#core;
    const { signal } = this.#stopping;
    this.#disarmRetry?.();
    try {
      if ((await embedPending(this.#core, signal)) > longChat) this.#warming.wake('');
      this.#failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (this.#failures === 0) log.warn(`New messages will be embedded later: ${messageOf(error)}`);
      const waitMs = Math.min(delayMs * 2 ** this.#failures++, 10 * minuteMs);
      this.#disarmRetry = clock.at(clock.now() + waitMs, () => this.#vectors.wake(''));
    }
  }
}
