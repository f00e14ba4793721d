import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `look` gives something. `what` explains the failure. */
export async function until<T>(
  look: () => T | undefined | false | Promise<T | undefined | false>,
  what: string | (() => string),
  timeoutMs = Number(process.env.ERRAND_TEST_PATIENCE_MS ?? 30_000),
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let waitMs = 1; ; waitMs = Math.min(waitMs + 1, 25)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${typeof what === 'string' ? what : what()}`);
    await sleep(waitMs);
  }
}
