// Keeps one platform connection alive, and the host told how it is doing.
import { pause } from '../util/async.ts';
import type { AdapterHost } from './adapter.ts';

export interface Trouble {
  /** Cause and cure, with no secret in it. */
  detail: string;
  /** The least time to wait before the next attempt. `Infinity` if trying again can only do harm. */
  afterMs?: number;
}

export interface Connection {
  /** Connects, calls `up` once that has worked, and stays until the connection ends or the adapter is stopped. */
  hold(up: (advice?: string) => void): Promise<void>;
  explain(error: unknown): Trouble;
}

const firstPauseMs = 250;
const longestPauseMs = 30_000;
// A connection that drops again at once must not reset the back-off.
const steadyAfterMs = 30_000;

/** Resolves only once `signal` has aborted. */
export async function keepConnected(
  host: Pick<AdapterHost, 'reportHealth'>,
  signal: AbortSignal,
  connection: Connection,
): Promise<void> {
  host.reportHealth({ state: 'connecting' });
  let failures = 0;
  while (!signal.aborted) {
    let upSince = Number.POSITIVE_INFINITY;
    const trouble = await connection
      .hold((advice) => {
        upSince = Math.min(upSince, Date.now());
        host.reportHealth({ state: 'up', detail: advice });
      })
      .then(
        (): Trouble => ({ detail: 'The connection was closed. Errand is reconnecting.' }),
        (error) => connection.explain(error),
      );
    if (signal.aborted) return;
    host.reportHealth({ state: 'down', detail: trouble.detail });
    failures = Date.now() - upSince > steadyAfterMs ? 0 : failures;
    const backOffMs = Math.min(firstPauseMs * 2 ** failures++, longestPauseMs);
    await pause(Math.max(backOffMs, trouble.afterMs ?? 0), signal);
  }
}
