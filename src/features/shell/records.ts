// A job has a row for as long as it runs. Whoever deletes the row decides how it ended, so that is told once.

import { defineAction } from '../../session/actions.ts';
import type { Actor } from '../../session/actor.ts';
import { post, withdraw } from '../../session/inbox.ts';
import type { Origin } from '../../session/origin.ts';
import {
  dropWork,
  jsonField,
  type StopRequest,
  setWorkOrigin,
  startWork,
  type WorkReport,
  workHalted,
} from '../../session/work.ts';
import { guarded, type Query, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { setOutputOrigin } from '../output/outputs.ts';

export const jobsTable = `CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  started_at BIGINT NOT NULL,
  lease_until BIGINT NOT NULL,
  job TEXT NOT NULL
);
CREATE INDEX jobs_by_session ON jobs (session_id)`;

export const jobsAsWork = `INSERT INTO errand_work (id, kind, session_id, root_id, title, actor, started_at, on_stop, pinned)
SELECT jobs.id, 'job', session_id, root_id, ${jsonField('job', 'name')}, ${jsonField('job', 'actor')}, started_at, 'shell.stop', 1
FROM jobs JOIN sessions ON sessions.id = session_id`;

export interface Job {
  id: string;
  sessionId: string;
  tool: 'bash' | 'monitor';
  /** The call that started it, which may still be waiting for it. */
  call: string;
  name: string;
  /** Its output file. */
  path: string;
  actor: Actor;
  /** That of its output. Absent in what 0.1.0 stored. */
  origin?: Origin;
  startedAt: number;
}

/** The job's process renews the lease, and is sure to have killed the job by the time that it runs out. */
type LeasedJob = Job & { leaseUntil: number };

export interface JobEnd {
  /** For the model. */
  summary: string;
  ok?: boolean;
  /** Somebody ended it on purpose. */
  stopped?: boolean;
  /** That of the job's output, for the call that waits for it. */
  origin?: Origin;
}

export const leaseMs = 12_000;

export const jobEnded = defineAction<{ id: string; end: JobEnd }>('shell.ended');
export const leaseRanOut = defineAction<string>('shell.lease');
export const stopRequested = defineAction<StopRequest>('shell.stop');

const leaseKey = (id: string): string => `lease:${id}`;

async function select(store: Store, query: Query): Promise<LeasedJob[]> {
  const rows = await store.all<{ job: string; lease_until: number }>(query);
  return rows.map((row) => ({ ...JSON.parse(row.job), leaseUntil: row.lease_until }));
}

export async function jobById(store: Store, id: string): Promise<LeasedJob | undefined> {
  return (await select(store, sql`SELECT job, lease_until FROM jobs WHERE id = ${id}`))[0];
}

export function jobsOf(store: Store, sessionId: string): Promise<LeasedJob[]> {
  return select(store, sql`SELECT job, lease_until FROM jobs WHERE session_id = ${sessionId} ORDER BY started_at, id`);
}

export function insertJob(job: Job): Change[] {
  const { id, sessionId, startedAt } = job;
  return [
    startWork({ ...job, kind: 'job', onStop: stopRequested, pinned: true }),
    sql`
      INSERT INTO jobs (id, session_id, started_at, lease_until, job)
      VALUES (${id}, ${sessionId}, ${startedAt}, ${startedAt + leaseMs}, ${JSON.stringify(job)})`,
    ...watchLease(job, startedAt + leaseMs),
  ];
}

export function watchLease({ id, sessionId }: Job, until: number): Change[] {
  return leaseRanOut.post(sessionId, id, { key: leaseKey(id), dueAt: until, setAt: until - leaseMs });
}

export function renewLease(job: Job, until: number): Change[] {
  return [sql`UPDATE jobs SET lease_until = ${until} WHERE id = ${job.id}`, ...watchLease(job, until)];
}

/** Fails its commit if the job has ended. */
export function whileRunning({ id }: Job): Change {
  return guarded`UPDATE jobs SET lease_until = lease_until WHERE id = ${id}`;
}

/** Fails its commit if the lease has been renewed since it was read. */
export function whileUnrenewed({ id, leaseUntil }: LeasedJob): Change {
  return guarded`UPDATE jobs SET lease_until = lease_until WHERE id = ${id} AND lease_until = ${leaseUntil}`;
}

/** Has everything through which the job's output is read carry this origin. Fails its commit if the job has ended. */
export function setOrigin(job: Job, origin: Origin): Change[] {
  return [
    guarded`UPDATE jobs SET job = ${JSON.stringify({ ...job, origin })} WHERE id = ${job.id}`,
    setWorkOrigin(job.id, origin),
    setOutputOrigin(job.path, origin),
  ];
}

export function reportEnd({ id, sessionId }: Job, end: JobEnd): Change[] {
  return [withdraw(sessionId, leaseKey(id)), ...jobEnded.post(sessionId, { id, end })];
}

/** Ends a job, and has whichever process has it kill it. If its call still waits, that gets `end`. */
export function dropJob({ id, sessionId, call, origin }: Job, end: JobEnd, notice?: WorkReport): Change[] {
  return [
    sql`DELETE FROM jobs WHERE id = ${id}`,
    withdraw(sessionId, leaseKey(id)),
    ...post(sessionId, { type: 'resume', call, payload: { ...end, origin } }),
    ...dropWork({ id, sessionId }, notice),
    workHalted(id),
  ];
}
