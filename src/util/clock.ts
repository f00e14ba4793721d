import { type Awaitable, unlessAborted } from './async.ts';
import { dayMs, hourMs } from './time.ts';

/** Wall-clock time. Every stored deadline is judged against it, so tests can move it. */
export interface Clock {
  now(): number;
  /** Calls back once, at `time` or soon after. Returns the function that cancels it. */
  at(time: number, callback: () => void): () => void;
}

/** A smaller step back is waited out, like the end of summer time, so that nothing fires twice. */
export const slackMs = 2 * hourMs;

/** A gap this long is more likely a wrong clock than a time that Errand was down. */
export const suspectMs = 32 * dayMs;

// Node's timers overflow after 24 days and stand still while a machine sleeps, so long waits go in stages.
const longestWaitMs = 60_000;
const driftMs = 1000;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    // If the clock is set back meanwhile, the wait still ends when its length has passed.
    const latest = performance.now() + (time - Date.now()) + driftMs;
    const left = (): number => Math.min(time - Date.now(), latest - performance.now());
    const arm = (): NodeJS.Timeout => setTimeout(check, Math.max(0, Math.min(left(), longestWaitMs)));
    const check = (): void => {
      if (left() <= 0) callback();
      else timer = arm();
    };
    let timer = arm();
    return () => clearTimeout(timer);
  },
};

/** Gives `work` a signal that aborts with `late()` once `ms` have passed, and stops waiting for it then. */
export async function within<T>(
  { clock, ms, signal, late }: { clock: Clock; ms: number; signal?: AbortSignal; late(): Error },
  work: (signal: AbortSignal) => Awaitable<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const limit = new AbortController();
  const passOn = (): void => limit.abort(signal?.reason);
  const disarm = clock.at(clock.now() + ms, () => limit.abort(late()));
  signal?.addEventListener('abort', passOn);
  try {
    return await unlessAborted(work(limit.signal), limit.signal);
  } finally {
    disarm();
    signal?.removeEventListener('abort', passOn);
  }
}
