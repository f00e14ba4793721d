// One holder for each name, by an advisory lock. It is freed when its holder's connection closes or falls silent.
import type pg from 'pg';
import { lockSpace, stayConnected } from '../store/postgres-connection.ts';
import { pause, unlessAborted } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import type { Deployment } from './deployment.ts';

const retryMs = 500;

async function tryLock(client: pg.Client, name: string): Promise<boolean> {
  const { rows } = await client.query('SELECT pg_try_advisory_lock($1, hashtext($2)) AS won', [lockSpace.holds, name]);
  return rows[0].won;
}

/** Once `closed` aborts every lock is let go, without waiting for its work to end. */
export function holdsIn(url: string, log: Log, closed: AbortSignal): Deployment['hold'] {
  return (name, work, signal) =>
    stayConnected(url, AbortSignal.any([signal, closed]), async (client, ended) => {
      while (!ended.aborted && !(await tryLock(client, name))) await pause(retryMs, ended);
      if (ended.aborted) return;
      log.info(`This process now holds ${name}.`);
      const failure = await unlessAborted(work(ended), closed).then(() => 'Its connection was lost.', messageOf);
      if (!signal.aborted && !closed.aborted) log.warn(`This process has let go of ${name}. ${failure}`);
    });
}
