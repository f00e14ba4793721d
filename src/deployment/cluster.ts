// Any number of processes on one PostgreSQL database. Any hint between them may be lost, so each also sweeps.

import { setMaxListeners } from 'node:events';
import type pg from 'pg';
import type { ConfigFile } from '../config/config.ts';
import type { Core } from '../core.ts';
import { readySessions } from '../session/alarms.ts';
import { openPostgres } from '../store/postgres.ts';
import { lockSpace, stayConnected } from '../store/postgres-connection.ts';
import { pause, unlessAborted, waitAtMost } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { joinCluster, unservedQueues } from './checks.ts';
import type { Deployment } from './deployment.ts';
import { ClusterDispatcher } from './dispatcher.ts';
import { Membership } from './membership.ts';
import { Queues } from './queues.ts';
import { sharedConfig } from './shared-config.ts';

const sweepMs = 3000;
/** A database that has gone must not hold up a shutdown. */
const closingMs = 500;

export async function openCluster(
  file: ConfigFile,
  url: string,
  served: readonly string[],
  log: Log,
): Promise<Deployment> {
  for (const warning of await joinCluster(file, url)) log.warn(warning);
  const database = await openPostgres(url);
  const queues = new Queues(url, served.length + 1, log);
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const hold = advisoryLocks(url, log, closed.signal);
  let membership: Membership | undefined;
  const shared = sharedConfig(file, async (changes) => membership?.save(changes));

  return {
    config: shared.config,
    feature(core) {
      membership = new Membership(core, shared);
      return membership.feature;
    },
    hold,
    async dispatch(core, runner) {
      await queues.migrate();
      const dispatcher = new ClusterDispatcher(core, runner, queues);
      for (const queue of served) await dispatcher.serve(queue);
      void pollCluster(core, membership, closed.signal);
      void hold('the sweep', (signal) => sweepSessions(core, dispatcher, signal), closed.signal);
      return dispatcher;
    },
    database: {
      ...database,
      async close() {
        closed.abort();
        const closing = Promise.allSettled([queues.close(), database.close()]);
        await waitAtMost(closingMs, closing);
      },
    },
  };
}

/** Runs in every process, to catch up on lost hints. Only this loop logs a database outage, so it is logged once. */
async function pollCluster(core: Core, membership: Membership | undefined, signal: AbortSignal): Promise<void> {
  const { config, store, platforms, log } = core;
  let problems: string[] = [];
  let isCutOff = false;
  while (!signal.aborted) {
    try {
      const unserved = await unservedQueues(config, store);
      for (const problem of unserved) if (!problems.includes(problem)) log.warn(problem);
      problems = unserved;
      await Promise.all([membership?.refresh(), ...platforms.connections.map(({ sender }) => sender.sweep())]);
      if (isCutOff) log.info('The database is back.');
      isCutOff = false;
    } catch (error) {
      if (!isCutOff && !signal.aborted) log.warn(`${messageOf(error)} Nothing is taken in until it is back.`);
      isCutOff = true;
    }
    await pause(sweepMs, signal);
  }
}

/** Runs in one process, and wakes the sessions whose wake-up was lost to a crash or a missed alarm. */
async function sweepSessions(core: Core, dispatcher: ClusterDispatcher, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    // One at a time, so that a long backlog keeps no fresh wake-up waiting.
    for (const id of await readySessions(core.store, core.clock.now())) await dispatcher.enqueue(id);
    await pause(sweepMs, signal);
  }
}

const lockRetryMs = 500;

async function tryLock(client: pg.Client, name: string): Promise<boolean> {
  const { rows } = await client.query('SELECT pg_try_advisory_lock($1, hashtext($2)) AS won', [lockSpace.holds, name]);
  return rows[0].won;
}

/**
 * Gives each name one holder, by an advisory lock that is freed when its connection closes or falls silent. Once
 * `closed` aborts, every lock is released without waiting for its work to end.
 */
function advisoryLocks(url: string, log: Log, closed: AbortSignal): Deployment['hold'] {
  return (name, work, signal) =>
    stayConnected(url, AbortSignal.any([signal, closed]), async (client, ended) => {
      while (!ended.aborted && !(await tryLock(client, name))) await pause(lockRetryMs, ended);
      if (ended.aborted) return;
      log.info(`This process now holds ${name}.`);
      const failure = await unlessAborted(work(ended), closed).then(() => 'Its connection was lost.', messageOf);
      if (!signal.aborted && !closed.aborted) log.warn(`This process has let go of ${name}. ${failure}`);
    });
}
