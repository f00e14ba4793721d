// Reconnects to a platform with exponential back-off, and reports the connection's health to the host.
import { pause } from '../util/async.ts';
import type { AdapterHost } from './adapter.ts';

export interface ConnectionFailure {
  /** Says what went wrong and how to fix it. It must hold no secret. */
  detail: string;
  /** The least time to wait before the next attempt. `Infinity` if trying again can only do harm. */
  afterMs?: number;
}

interface Connection {
  /** Connects, calls `up` once that has worked, and stays until the connection ends or the adapter is stopped. */
  connect(up: (advice?: string, handle?: string) => void): Promise<void>;
  explain(error: unknown): ConnectionFailure;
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
    const failure = await connection
      .connect((advice, handle) => {
        upSince = Math.min(upSince, Date.now());
        host.reportHealth({ state: 'up', detail: advice, handle });
      })
      .then(
        (): ConnectionFailure => ({ detail: 'The connection was closed. Errand is reconnecting.' }),
        (error) => connection.explain(error),
      );
    if (signal.aborted) return;
    host.reportHealth({ state: 'down', detail: failure.detail });
    failures = Date.now() - upSince > steadyAfterMs ? 0 : failures;
    const backOffMs = Math.min(firstPauseMs * 2 ** failures++, longestPauseMs);
    await pause(Math.max(backOffMs, failure.afterMs ?? 0), signal);
  }
}
