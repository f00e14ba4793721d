import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

export type Awaitable<T> = T | Promise<T>;

const longestTimerMs = 2 ** 31 - 1;

/** Waits for `ms`, or until the signal aborts if that is sooner. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.min(ms, longestTimerMs), undefined, { signal }).catch(() => undefined);
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Waits for `work`, but no longer than `ms`. The work itself goes on. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, pause(ms, done.signal)]).finally(() => done.abort());
}

/** Stops waiting for work that ignores its signal. */
export function unlessAborted<T>(work: Awaitable<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs `work` for each key that is woken, never twice at once, and once more if it is woken meanwhile. */
export class KeyedWorker {
  readonly #running = new Map<string, Promise<void>>();
  readonly #woken = new Set<string>();
  readonly #work: (key: string) => Promise<void>;

  /** `work` handles its own errors. */
  constructor(work: (key: string) => Promise<void>) {
    this.#work = work;
  }

  get size(): number {
    return this.#running.size;
  }

  wake(key: string): void {
    this.#woken.add(key);
    if (!this.#running.has(key)) this.#running.set(key, this.#loop(key));
  }

  async drained(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  async #loop(key: string): Promise<void> {
    // Wake-ups from the same commit then share one round.
    await undefined;
    while (this.#woken.delete(key)) await this.#work(key);
    this.#running.delete(key);
  }
}

/** Runs the jobs of each key one after another, in the order given. */
export class KeyedMutex {
  readonly #tails = new Map<string, Promise<unknown>>();

  run<T>(key: string, job: () => Promise<T>): Promise<T> {
    const result = this.#tails.get(key)?.then(job) ?? job();
    const release = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(release, release);
    this.#tails.set(key, tail);
    return result;
  }
}
