import type { Job } from 'node-schedule';
import { type Awaitable, unlessAborted } from './async.ts';
import { dayMs, hourMs } from './time.ts';

/** Wall-clock time. Every stored deadline is judged against it, so tests can move it. */
export interface Clock {
  now(): number;
  /**
   * Calls back once, at `time` or soon after. Returns the function that cancels it.
   * A `stored` time is one that the store holds. Its callback reads the store again, so it may be called early.
   */
  at(time: number, callback: () => void, options?: { stored: boolean }): () => void;
}

/** A smaller step back is waited out, like the end of summer time, so that nothing fires twice. */
export const slackMs = 2 * hourMs;

/** A gap this long is more likely a wrong clock than a time that Errand was down. */
export const suspectMs = 32 * dayMs;

// Node's timers stand still while a machine sleeps, so a long wait looks at the wall clock this often.
const checkEveryMs = 60_000;
const driftMs = 1000;

/** For the timeouts of work in hand. If the clock is set back meanwhile, the wait still ends after its length. */
function armTimeout(time: number, callback: () => void): () => void {
  const latest = performance.now() + (time - Date.now()) + driftMs;
  const left = (): number => Math.min(time - Date.now(), latest - performance.now());
  const arm = (): NodeJS.Timeout => setTimeout(check, Math.max(0, Math.min(left(), checkEveryMs)));
  const check = (): void => {
    if (left() <= 0) callback();
    else timer = arm();
  };
  let timer = arm();
  return () => clearTimeout(timer);
}

/** For reminders, cron jobs and other stored times. node-schedule is loaded when the first of them is armed. */
function armAlarm(time: number, callback: () => void): () => void {
  let isArmed = true;
  let job: Job | null = null;
  const cancel = (): void => {
    isArmed = false;
    job?.cancel();
    clearInterval(watch);
  };
  const ring = (): void => {
    cancel();
    callback();
  };
  // node-schedule does not notice when the machine sleeps or its clock is set, so the alarm then rings early.
  const skew = (): number => Date.now() - performance.now();
  const firstSkew = skew();
  const watch = setInterval(() => Math.abs(skew() - firstSkew) > driftMs && ring(), checkEveryMs);
  void import('node-schedule').then(({ default: scheduler }) => {
    if (!isArmed) return;
    job = scheduler.scheduleJob(new Date(time), ring);
    // It refuses a time that has passed.
    if (!job) ring();
  });
  return cancel;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  at: (time, callback, options) => (options?.stored ? armAlarm : armTimeout)(time, callback),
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
