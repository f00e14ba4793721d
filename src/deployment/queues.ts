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
import type { Log } from '../base/log.ts';
import { isChatId } from '../session/records.ts';
import { openPool } from '../store/postgres-connection.ts';

/** Each queue has two lanes, with slots of their own, so that a fan-out cannot starve a chat. */
type Lane = 'chats' | 'background';

/** A lock runs out, and one of the next two checks finds that: a dead worker's sessions move within 12 s. */
const locking = { lockDuration: 8000, stalledInterval: 2000, maxStalledCount: 1_000_000 };
const retryMs = 500;
/** For adding, fetching and finishing jobs, and renewing locks. Each worker takes one more, to listen on. */
export const sharedConnections = 5;

/** BullMQ refuses a colon. */
export const laneName = (queue: string, lane: Lane): string => `${encodeURIComponent(queue)}.${lane}`;

type Connection = PostgresConnectionOptions;
type WakeQueue = Queue<null, void, string, null, void, string, PostgresQueueBackend, Connection>;

export class LaneWorker extends Worker<null, void, string, PostgresQueueBackend, number, Connection> {
  /** BullMQ waits only after a refused connection, and would spin while a server is starting or stopping. */
  protected override moveToActive(token: string, name?: string): Promise<Job<null, void, string, number>> {
    return super.moveToActive(token, name).catch((error) => sleep(retryMs).then(() => Promise.reject(error)));
  }

  /** Lends slots, or takes them back. BullMQ notices a new one only when a job ends or the worker resumes. */
  async addSlots(count: number): Promise<void> {
    this.concurrency += count;
    if (count < 0 || this.isPaused()) return;
    await Promise.all([this.pause(true), this.resume()]);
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

  /** One job for each session waits at most, and one that comes while the session runs follows that run. */
  async add(queue: string, sessionId: string): Promise<void> {
    const name = laneName(queue, isChatId(sessionId) ? 'chats' : 'background');
    const lane = this.#lanes.get(name) ?? this.#openLane(name);
    const deduplication = { id: sessionId, keepLastIfActive: true };
    try {
      await lane.add(sessionId, null, { deduplication, removeOnComplete: true, removeOnFail: true });
    } catch (error) {
      // One that could not connect at first never tries again.
      this.#lanes.delete(name);
      throw error;
    }
  }

  /** The signal aborts if the job's lock is lost. */
  async serve(
    name: string,
    concurrency: number,
    run: (sessionId: string, lost: AbortSignal, worker: LaneWorker) => Promise<void>,
  ): Promise<void> {
    const options = { ...locking, concurrency, connection: this.#pool, runRetryDelay: retryMs };
    const worker: LaneWorker = new LaneWorker(
      name,
      (job, _token, lost) => run(job.name, lost as AbortSignal, worker),
      options,
      createPostgresBackend,
    );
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
