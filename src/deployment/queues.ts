// BullMQ wakes sessions and holds their locks. A job is only a session's id: what there is to do is in the store.

import { setTimeout as sleep } from 'node:timers/promises';
import {
  createPostgresBackend,
  type Job,
  type PostgresConnectionOptions,
  type PostgresQueueBackend,
  Queue,
  runMigrations,
  Worker,
} from 'bullmq';
import type pg from 'pg';
import { isChatId } from '../session/records.ts';
import { openPool } from '../store/postgres-connection.ts';
import { pause } from '../util/async.ts';
import type { Log } from '../util/log.ts';

/** Each queue has two lanes, with slots of their own, so that a fan-out cannot starve a chat. */
type Lane = 'chats' | 'background';

/** A dead worker's lock expires after 8 s and one of the next two checks notices, so its sessions move within 12 s. */
const locking = { lockDuration: 8000, stalledInterval: 2000, maxStalledCount: 1_000_000 };
const retryMs = 500;
/** How long a process with no free slot leaves a job to the others. */
const yieldMs = 300;
/** For adding, fetching and finishing jobs, and renewing locks. Each worker takes one more, to listen on. */
export const sharedConnections = 5;

/** The name is encoded because BullMQ refuses a colon in it. */
export const laneName = (queue: string, lane: Lane): string => `${encodeURIComponent(queue)}.${lane}`;

type Connection = PostgresConnectionOptions;
type WakeQueue = Queue<null, void, string, null, void, string, PostgresQueueBackend, Connection>;

type WakeJob = Job<null, void, string, number>;

/** No job here is delayed or rate-limited, so a worker need not ask about those each time that it finds none. */
const leanBackend: typeof createPostgresBackend = (...args) => {
  const backend = createPostgresBackend(...args);
  const run = Reflect.get(backend, 'run').bind(backend);
  return Object.assign(backend, {
    run: async (command: string, params: unknown[]) =>
      command === 'next_signal' || command === 'next_delay' ? { rows: [] } : run(command, params),
  });
};

/** Takes one job at a time, without limit: a session that needs a slot waits for it in this process. */
class LaneWorker extends Worker<null, void, string, PostgresQueueBackend, number, Connection> {
  /** How many jobs this process can run before it yields new ones to the others. */
  capacity = (): number => Infinity;
  #active = 0;
  /** The last job had lain unclaimed, so every process is full. */
  #isBacklog = false;
  #yielding?: AbortController;

  /** BullMQ fetches up to its concurrency before it starts any job, so that is kept just one ahead. */
  override async processJob(job: WakeJob, token: string, fetchNext?: () => boolean): Promise<WakeJob | undefined> {
    this.concurrency = ++this.#active + 1;
    try {
      return (await super.processJob(job, token, fetchNext)) ?? undefined;
    } finally {
      this.concurrency = --this.#active + 1;
      this.#yielding?.abort();
    }
  }

  /** A full process still takes what no other does, since the job may need no slot, or be an owner's. */
  protected override async moveToActive(token: string, name?: string): Promise<WakeJob> {
    if (this.#active >= this.capacity() && !this.#isBacklog) {
      this.#yielding = new AbortController();
      await pause(yieldMs, this.#yielding.signal);
    }
    try {
      const job = await super.moveToActive(token, name);
      this.#isBacklog = Boolean(job) && Date.now() - job.timestamp >= yieldMs;
      return job;
    } catch (error) {
      // BullMQ waits only after a refused connection, and would spin while a server is starting or stopping.
      await sleep(retryMs);
      throw error;
    }
  }
}

export class Queues {
  readonly #pool: pg.Pool;
  readonly #log: Log;
  readonly #lanes = new Map<string, WakeQueue>();
  readonly #workers: LaneWorker[] = [];

  constructor(url: string, workerCount: number, log: Log) {
    // A wake-up that a power cut loses is made again by the sweep, so none waits for the disk.
    const settings = 'SET search_path = bullmq; SET synchronous_commit = off';
    this.#pool = openPool(url, settings, { max: sharedConnections + workerCount, types: undefined });
    this.#log = log;
  }

  async migrate(): Promise<void> {
    const client = await this.#pool.connect();
    await runMigrations(client).finally(() => client.release());
  }

  /** Queues a wake-up. At most one waits for each session, and one that comes during a run starts after that run. */
  async add(queue: string, sessionId: string): Promise<void> {
    const name = laneName(queue, isChatId(sessionId) ? 'chats' : 'background');
    const lane = this.#lanes.get(name) ?? this.#openLane(name);
    const deduplication = { id: sessionId, keepLastIfActive: true };
    try {
      await lane.add(sessionId, null, { deduplication, removeOnComplete: true, removeOnFail: true });
    } catch (error) {
      // A BullMQ queue whose first connection failed never reconnects, so the next call opens a new one.
      this.#lanes.delete(name);
      throw error;
    }
  }

  /** The signal aborts if the job's lock is lost. */
  async serve(
    name: string,
    capacity: () => number,
    run: (sessionId: string, lost: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const options = { ...locking, concurrency: 1, connection: this.#pool, runRetryDelay: retryMs };
    const worker = new LaneWorker(
      name,
      (job, _token, lost) => run(job.name, lost as AbortSignal),
      options,
      leanBackend,
    );
    worker.capacity = capacity;
    this.#workers.push(worker);
    worker.on('error', (error) => this.#log.debug(`The queue ${name} failed: ${error.message}`));
    worker.on('lockRenewalFailed', (jobIds) => {
      for (const id of jobIds) worker.cancelJob(id);
    });
    await worker.waitUntilReady();
  }

  async stopTaking(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.pause(true)));
  }

  /** Waits until the jobs in hand are finished and their locks are given back. */
  async finish(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.close()));
  }

  async close(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.close(true)));
    await this.#pool.end();
  }

  #openLane(name: string): WakeQueue {
    const lane: WakeQueue = new Queue(name, { connection: this.#pool }, createPostgresBackend);
    this.#lanes.set(name, lane);
    lane.on('error', (error) => this.#log.debug(`The queue ${name} failed: ${error.message}`));
    return lane;
  }
}
