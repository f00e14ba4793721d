// The jobs that live in this process. One starts only after its row is committed, and is killed once the row is gone.

import { open, rm } from 'node:fs/promises';
import type { Core } from '../../core.ts';
import { post } from '../../session/inbox.ts';
import { workHalted } from '../../session/work.ts';
import { Conflict } from '../../store/database.ts';
import { type Change, commitPatiently, topic } from '../../store/store.ts';
import { KeyedMutex, KeyedWorker, waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { JobHandle, Opener } from './handle.ts';
import { LineEvents } from './lines.ts';
import { outputSpent, readable, record } from './output.ts';
import { jobEnds, shellPrompts } from './prompts.ts';
import { type Job, type JobEnd, jobById, leaseMs, renewLease, reportEnd, whileRunning } from './records.ts';

const renewEveryMs = 2000;
/** How long before its lease ends a job is killed. It also absorbs the difference between two machines' clocks. */
const marginMs = 3000;
/** How long a shutdown waits for lost jobs to be recorded. Any that it misses are found when their leases run out. */
const shutdownMs = 1000;

const lost: JobEnd = { summary: jobEnds.lost };

export interface Launch {
  job: Job;
  open: Opener;
  timeoutMs?: number;
}

export const jobAccepted = topic<Launch>('shell.accepted', 'local');

interface Live extends Launch {
  /** Its reason is the job's end. */
  halt: AbortController;
  handle?: JobHandle;
}

export class JobRunner {
  readonly #core: Core;
  readonly #live = new Map<string, Live>();
  readonly #runs = new KeyedWorker((id) => this.#supervise(id));
  readonly #renewals = new KeyedWorker(() => this.#renew());
  /** A job's events and its end are committed in order. */
  readonly #commits = new KeyedMutex();
  readonly #closed = new AbortController();
  #subscriptions: (() => void)[] = [];
  #heartbeat?: NodeJS.Timeout;

  constructor(core: Core) {
    this.#core = core;
  }

  start(): void {
    const { store, log } = this.#core;
    this.#subscriptions = [
      store.on(jobAccepted, (launch) => {
        this.#live.set(launch.job.id, { ...launch, halt: new AbortController() });
        this.#heartbeat ??= setInterval(() => this.#renewals.wake(''), renewEveryMs);
        this.#runs.wake(launch.job.id);
      }),
      store.on(workHalted, (id) => this.#live.get(id)?.halt.abort(lost)),
      store.on(outputSpent, (path) => rm(path, { force: true }).catch((error) => log.warn(messageOf(error)))),
    ];
  }

  async stop(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    clearInterval(this.#heartbeat);
    for (const { halt } of this.#live.values()) halt.abort(lost);
    const drained = Promise.all([this.#runs.drained(), this.#renewals.drained()]);
    await waitAtMost(shutdownMs, drained);
    this.#closed.abort();
  }

  has(id: string): boolean {
    return this.#live.has(id);
  }

  async #supervise(id: string): Promise<void> {
    const live = this.#live.get(id);
    if (!live) return;
    const end = await this.#run(live).catch((error): JobEnd => ({ summary: jobEnds.failed(messageOf(error)) }));
    await this.#commit(live.job, reportEnd(live.job, live.halt.signal.reason ?? end));
    this.#live.delete(id);
    if (this.#live.size > 0) return;
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
  }

  async #run(live: Live): Promise<JobEnd> {
    const { job, halt, timeoutMs } = live;
    const { clock } = this.#core;
    const file = await open(job.path, 'r+');
    const events = job.tool === 'monitor' ? this.#eventsOf(live) : undefined;
    const cancelTimeout = timeoutMs
      ? clock.at(job.startedAt + timeoutMs, () => halt.abort({ summary: jobEnds.timedOut }))
      : undefined;
    try {
      const lifeMs = this.#lifeWithin(job.startedAt + leaseMs);
      if (lifeMs <= 0 || halt.signal.aborted) return lost;
      const handle = await live.open(lifeMs);
      live.handle = handle;
      halt.signal.addEventListener('abort', handle.kill);
      if (halt.signal.aborted) handle.kill();
      return (await record(handle.output, file, (chunk) => events?.write(chunk))) ?? (await handle.ended);
    } finally {
      cancelTimeout?.();
      live.handle?.kill();
      await live.handle?.ended;
      events?.close();
      await file.close();
    }
  }

  #eventsOf({ job, halt }: Live): LineEvents {
    const { clock, mask } = this.#core;
    return new LineEvents(clock, {
      flood: (end) => halt.abort(end),
      event: (lines) => {
        const text = shellPrompts.event(job, readable(lines, mask));
        const { origin, actor } = job;
        const mail = post(job.sessionId, { type: 'input', source: 'monitor', text, origin, actor, joins: 'same' });
        void this.#commit(job, [whileRunning(job), ...mail]);
      },
    });
  }

  /** Never rejects. */
  async #commit(job: Job, changes: readonly Change[]): Promise<void> {
    const { store, log } = this.#core;
    try {
      await this.#commits.run(job.id, () => commitPatiently(store, changes, this.#closed.signal));
    } catch (error) {
      if (!(error instanceof Conflict)) log.warn(`An update of ${job.id} could not be stored: ${messageOf(error)}`);
    }
  }

  /** A watchdog is extended only after the lease is stored, so it kills the job before the lease runs out. */
  async #renew(): Promise<void> {
    const { store, clock, log } = this.#core;
    const until = clock.now() + leaseMs;
    const jobs = [...this.#live.values()];
    try {
      await store.commit(jobs.flatMap(({ job }) => renewLease(job, until)));
      for (const { job, halt, handle } of jobs) {
        // The hint that a job was dropped can be missed.
        if (!(await jobById(store, job.id))) halt.abort(lost);
        else if (this.#lifeWithin(until) > 0) handle?.extend?.(this.#lifeWithin(until));
      }
    } catch (error) {
      log.warn(`Running jobs could not be recorded, and will be killed if that lasts: ${messageOf(error)}`);
    }
  }

  #lifeWithin(leaseUntil: number): number {
    return leaseUntil - marginMs - this.#core.clock.now();
  }
}
