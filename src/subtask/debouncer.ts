import pLimit from 'p-limit';
import type { Core } from '../core.ts';
import { messageOf } from '../util/errors.ts';

const atOnce = 4;

/** Runs a task once for each key, some time after it was marked, so that no session waits for it. It holds no timer while idle. */
export class Debouncer<Item> {
  readonly #core: Pick<Core, 'clock' | 'log'>;
  readonly #delayMs: number;
  readonly #task: (item: Item, signal: AbortSignal) => Promise<void>;
  readonly #marked = new Map<string, { item: Item; dueAt: number }>();
  readonly #limit = pLimit(atOnce);
  readonly #closing = new AbortController();
  #cancel?: () => void;

  constructor(
    core: Pick<Core, 'clock' | 'log'>,
    delayMs: number,
    task: (item: Item, signal: AbortSignal) => Promise<void>,
  ) {
    this.#core = core;
    this.#delayMs = delayMs;
    this.#task = task;
  }

  /** A key that is already marked keeps its time, and gets the newer item. */
  mark(key: string, item: Item): void {
    this.#marked.set(key, { item, dueAt: this.#marked.get(key)?.dueAt ?? this.#core.clock.now() + this.#delayMs });
    this.#arm();
  }

  unmark(key: string): void {
    this.#marked.delete(key);
  }

  stop(): void {
    this.#cancel?.();
    this.#closing.abort();
  }

  #arm(): void {
    const [first] = this.#marked.values();
    if (first && !this.#closing.signal.aborted) this.#cancel ??= this.#core.clock.at(first.dueAt, () => this.#flush());
  }

  #flush(): void {
    const { clock, log } = this.#core;
    const { signal } = this.#closing;
    this.#cancel = undefined;
    for (const [key, { item, dueAt }] of this.#marked) {
      if (dueAt > clock.now()) break;
      this.#marked.delete(key);
      this.#limit(() => (signal.aborted ? undefined : this.#task(item, signal))).catch((error) => {
        if (!signal.aborted) log.warn(`The record of ${key} could not be brought up to date: ${messageOf(error)}`);
      });
    }
    this.#arm();
  }
}
