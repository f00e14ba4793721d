import { endlessMessage } from '../util/http.ts';
import { type Diagnosis, IdleTimeoutError } from './diagnose.ts';
import { failures } from './errors.ts';
import type { Attempt } from './provider.ts';

const longestRetryAfterMs = 60_000;
/** About twice what the longest output limits allow. */
const longestAnswer = 1_000_000;
/** A whole answer may take this many times the idle timeout. */
const idleTimeoutsPerAnswer = 12;

/** Runs one try, and aborts it once the answer has not grown for `idleTimeoutMs`, or shows no sign of ending. */
export async function withIdleTimeout<Result>(
  signal: AbortSignal,
  idleTimeoutMs: number,
  run: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  let reason: unknown;
  let stop: (() => void) | undefined;
  function stopFor(cause: unknown): void {
    reason ??= cause;
    stop?.();
  }
  function onStop(callback: () => void): void {
    stop = callback;
    if (reason !== undefined) callback();
  }
  const forward = (): void => stopFor(signal.reason);
  const timer = setTimeout(() => stopFor(new IdleTimeoutError(`Silent for ${idleTimeoutMs} ms.`)), idleTimeoutMs);
  const deadline = performance.now() + idleTimeoutMs * idleTimeoutsPerAnswer;
  let length = 0;
  function onProgress(characters: number): void {
    if (characters === 0) return;
    length += characters;
    if (length > longestAnswer || performance.now() > deadline) stopFor(new Error(endlessMessage));
    else timer.refresh();
  }
  signal.addEventListener('abort', forward);
  try {
    return await run({ onStop, onProgress });
  } catch (error) {
    throw reason ?? error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', forward);
  }
}

/** How long to wait before trying again, if that is worth doing. `retry-after` replaces the back-off. */
export function retryDelay(diagnosis: Diagnosis, retries: number, delaysMs: readonly number[]): number | undefined {
  const { trouble, retryAfterMs } = diagnosis;
  const backOffMs = delaysMs[retries];
  if (backOffMs === undefined || failures[trouble] !== 'unavailable') return undefined;
  // A timeout is retried only once, because each one has already cost minutes.
  if (trouble === 'silent' && retries > 0) return undefined;
  if (retryAfterMs !== undefined) return retryAfterMs <= longestRetryAfterMs ? retryAfterMs : undefined;
  // The jitter keeps subtasks that failed together from retrying together.
  return Math.round(backOffMs * (0.75 + Math.random() / 2));
}
