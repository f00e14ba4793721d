// Connections to PostgreSQL: a pool for queries, and single connections that hold a lock or listen.
import pg from 'pg';
import { pause } from '../util/async.ts';
import { numbersAsNumbers } from './postgres-sql.ts';

/** The first key of each advisory lock, so that none meets another's, or BullMQ's. */
export const lockSpace = { commits: 0x45520001, schema: 0x45520002, holds: 0x45520003 };

/** The server ends a silent connection after this long, which frees whatever a frozen process held. */
const idleTimeoutMs = 9000;
const heartbeatMs = 1000;
/** This is shorter than the idle timeout, so a process stops its work before the server gives its locks to another. */
const queryTimeoutMs = 6000;

const common = (url: string): pg.ClientConfig => ({
  connectionString: url,
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
  types: numbersAsNumbers,
});

/** A broken connection also fails its queries, and is dealt with there. */
const ignore = (): void => {};

/** `settings` is SQL that each connection runs first. */
export function openPool(url: string, settings: string, options: pg.PoolConfig): pg.Pool {
  const onConnect = (client: pg.ClientBase): Promise<unknown> => client.on('error', ignore).query(settings);
  return new pg.Pool({ ...common(url), query_timeout: 60_000, onConnect, ...options }).on('error', ignore);
}

/** Lends a connection of its own. The signal aborts if it breaks. */
export async function withClient<T>(
  url: string,
  use: (client: pg.Client, broken: AbortSignal) => Promise<T>,
  options: pg.ClientConfig = {},
): Promise<T> {
  const broken = new AbortController();
  const client = new pg.Client({ ...common(url), ...options }).on('error', (error) => broken.abort(error));
  try {
    await client.connect();
    return await use(client, broken.signal);
  } finally {
    // Not awaited: a server that has gone never answers.
    client.end().catch(ignore);
  }
}

/**
 * Runs `use` on one connection after another until `signal` aborts. The signal that `use` gets also aborts when the
 * connection is lost, and the connection stays open until `use` has ended.
 */
export async function stayConnected(
  url: string,
  signal: AbortSignal,
  use: (client: pg.Client, ended: AbortSignal) => Promise<void>,
  onFailure: (error: unknown) => void = ignore,
): Promise<void> {
  const session = async (client: pg.Client, broken: AbortSignal): Promise<void> => {
    const ended = new AbortController();
    const end = (): void => ended.abort();
    await client.query(`SET idle_session_timeout = ${idleTimeoutMs}`);
    const heartbeat = setInterval(() => client.query('SELECT').catch(end), heartbeatMs);
    for (const cause of [signal, broken]) cause.addEventListener('abort', end);
    try {
      if (!signal.aborted) await use(client, ended.signal);
    } finally {
      clearInterval(heartbeat);
      signal.removeEventListener('abort', end);
    }
  };
  while (!signal.aborted) {
    await withClient(url, session, { query_timeout: queryTimeoutMs, pipeline: true }).catch(onFailure);
    await pause(heartbeatMs / 2, signal);
  }
}
