// Any number of processes on one PostgreSQL database. Any hint between them may be lost, so each also sweeps.
import { setMaxListeners } from 'node:events';
import type { ConfigFile } from '../config/config.ts';
import type { Core } from '../core.ts';
import { readySessions } from '../session/alarms.ts';
import { openPostgres } from '../store/postgres.ts';
import { pause, waitAtMost } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { joinCluster, unservedQueues } from './checks.ts';
import type { Deployment } from './deployment.ts';
import { ClusterDispatcher } from './dispatcher.ts';
import { holdsIn } from './holds.ts';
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
  const hold = holdsIn(url, log, closed.signal);
  let membership: Membership | undefined;
  const shared = sharedConfig(file, async (changes) => membership?.save(changes));

  return {
    config: shared.config,
    feature(core) {
      membership = new Membership(core, shared, database);
      return membership.feature;
    },
    hold,
    async dispatch(core, runner) {
      await queues.migrate();
      const dispatcher = new ClusterDispatcher(core, runner, queues);
      for (const queue of served) await dispatcher.serve(queue);
      void keepUp(core, membership, closed.signal);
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

/** Every process's round. It is also the one place that tells of an outage, so that it is told once. */
async function keepUp(core: Core, membership: Membership | undefined, signal: AbortSignal): Promise<void> {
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

/** One process's round: it wakes what a crash between a commit and its wake-up, or a missed alarm, left asleep. */
async function sweepSessions(core: Core, dispatcher: ClusterDispatcher, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    // One at a time, so that a long backlog keeps no fresh wake-up waiting.
    for (const id of await readySessions(core.store, core.clock.now())) await dispatcher.enqueue(id);
    await pause(sweepMs, signal);
  }
}
