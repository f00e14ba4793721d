// A job's end is settled in its session's own order, so it goes to the waiting call or to a notice, never to both.

import type { Core } from '../../core.ts';
import type { Handler } from '../../session/actions.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Change } from '../../store/store.ts';
import { slackMs } from '../../util/clock.ts';
import { cancelHostCards } from './host-card.ts';
import { tailOf } from './output.ts';
import { jobEnds, shellPrompts } from './prompts.ts';
import {
  dropJob,
  type Job,
  type JobEnd,
  jobById,
  jobEnded,
  leaseMs,
  leaseRanOut,
  renewLease,
  stopRequested,
  watchLease,
  whileRunning,
  whileUnrenewed,
} from './records.ts';
import type { JobRunner } from './runner.ts';

const noticeChars = 2000;

export function stopJob(job: Job): Change[] {
  return dropJob(job, { summary: jobEnds.stopped, stopped: true });
}

export function isAwaited({ state }: Scope, job: Job): boolean {
  return state.calls.some(({ id }) => id === job.call);
}

async function conclude({ mask }: Core, scope: Scope, job: Job, end: JobEnd): Promise<Effect[]> {
  if (isAwaited(scope, job)) return dropJob(job, end);
  // A monitor's lines have been delivered already.
  const tail = job.tool === 'bash' ? (await tailOf(job.path, noticeChars, mask)).text : '';
  const text = shellPrompts.ended(job, end.summary, tail);
  return dropJob(job, end, { source: 'job', text, origin: job.origin, actor: job.actor, data: { id: job.id } });
}

export function endHandlers(core: Core, runner: JobRunner): Handler[] {
  return [
    jobEnded.handledBy(async (scope, { id, end }) => {
      const job = await jobById(core.store, id);
      const cancelled = await cancelHostCards(core, scope, id);
      return job ? [...cancelled, whileRunning(job), ...(await conclude(core, scope, job, end))] : cancelled;
    }),
    stopRequested.handledBy(async (_, { id }) => {
      const job = await jobById(core.store, id);
      return job && stopJob(job);
    }),
    leaseRanOut.handledBy(async (scope, id) => {
      const job = await jobById(core.store, id);
      if (!job) return undefined;
      // The clock jumped or this process stalled. It still has the job, and will say what became of it.
      if (runner.has(id)) return renewLease(job, scope.now + leaseMs);
      // A lease that ends far ahead dates from a wrong clock, and a live process would have renewed it since.
      if (job.leaseUntil > scope.now && job.leaseUntil < scope.now + slackMs) return watchLease(job, job.leaseUntil);
      const cancelled = await cancelHostCards(core, scope, id);
      return [...cancelled, whileUnrenewed(job), ...(await conclude(core, scope, job, { summary: jobEnds.lost }))];
    }),
  ];
}
