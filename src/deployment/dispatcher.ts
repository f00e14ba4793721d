// Runs each woken session on whichever process takes its job. The lock saves work; the epoch is what keeps it right.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Core } from '../core.ts';
import type { Dispatcher } from '../session/dispatcher.ts';
import { defaultQueue, isChatId } from '../session/records.ts';
import type { Runner } from '../session/runner.ts';
import { Seat } from '../session/seat.ts';
import { Slots } from '../session/slots.ts';
import { Conflict, StoreUnavailable } from '../store/database.ts';
import { topic } from '../store/store.ts';
import { KeyedMutex, KeyedWorker, pause, waitAtMost } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import { laneName, type Queues, sharedConnections } from './queues.ts';

const retryMs = 2000;
/** Lets a tool that cannot be repeated finish, and still ends the process within five seconds. */
const graceMs = 2000;
const handBackMs = 1000;
const pinCheckMs = 1000;

/** For a session that is pinned or waits for a slot, whose next job cannot start while its present one lasts. */
const nudged = topic<string>('session.nudged', 'shared');

/** What this process has of one lane of a queue. */
interface Share {
  slots: Slots;
  /** Its sessions that stay here only because they are pinned. */
  resting: number;
}

export class ClusterDispatcher implements Dispatcher {
  readonly #core: Core;
  readonly #runner: Runner;
  readonly #queues: Queues;
  readonly #waking = new KeyedWorker((id) => this.enqueue(id));
  /** Leaves connections free for renewing locks, however many sessions are woken at once. */
  readonly #adding = pLimit(sharedConnections - 2);
  /** A job whose lock was lost may come back to this process before its first run has ended. */
  readonly #turns = new KeyedMutex();
  readonly #jobs = new Set<Promise<void>>();
  /** What to abort when a session in hand is woken again. */
  readonly #nudges = new Map<string, AbortController>();
  readonly #resting = new Set<string>();
  readonly #stopping = new AbortController();
  readonly #shutdown = new AbortController();

  constructor(core: Core, runner: Runner, queues: Queues) {
    this.#core = core;
    this.#runner = runner;
    this.#queues = queues;
    for (const { signal } of [this.#stopping, this.#shutdown]) setMaxListeners(0, signal);
    core.store.on(nudged, (id) => {
      this.#nudges.get(id)?.abort();
      runner.wake(id);
    });
  }

  get running(): number {
    return this.#waking.size + this.#jobs.size - this.#resting.size;
  }

  async serve(queue: string): Promise<void> {
    // Only a subtask can be given a queue.
    for (const lane of queue === defaultQueue ? (['chats', 'background'] as const) : (['background'] as const)) {
      const size = this.#core.config.values.slots[lane];
      const share: Share = { slots: new Slots(size), resting: 0 };
      const capacity = (): number => size + share.resting;
      await this.#queues.serve(laneName(queue, lane), capacity, (id, lost) => {
        const job = this.#turns.run(id, () => this.#hold(id, lost, share)).finally(() => this.#jobs.delete(job));
        this.#jobs.add(job);
        return job;
      });
    }
  }

  wake(sessionId: string): void {
    this.#waking.wake(sessionId);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#queues.stopTaking();
    await waitAtMost(graceMs, Promise.all(this.#jobs));
    this.#shutdown.abort();
    const handedBack = this.#queues.finish().then(() => this.#waking.drained());
    await waitAtMost(handBackMs, handedBack);
  }

  /** Like `wake`, for a caller that paces itself. It never rejects. */
  async enqueue(id: string): Promise<void> {
    const { sessions, store, log } = this.#core;
    store.announce(nudged(id));
    try {
      await this.#adding(async () => {
        const queue = isChatId(id) ? defaultQueue : (await sessions.get(id))?.queue;
        if (queue) await this.#queues.add(queue, id);
      });
    } catch (error) {
      log.debug(`A session could not be woken, and is left to the sweep: ${messageOf(error)}`, { session: id });
    }
  }

  /** Keeps the session's lock for one run, and beyond it for as long as a feature pins the session here. */
  async #hold(id: string, lost: AbortSignal, share: Share): Promise<void> {
    const ended = new AbortController();
    const end = (): void => ended.abort();
    for (const cause of [lost, this.#shutdown.signal]) cause.addEventListener('abort', end);
    try {
      if (!lost.aborted && !this.#stopping.signal.aborted) await this.#run(id, ended.signal, share);
      await this.#stay(id, ended.signal, share);
      // Whatever is left is for another process.
      if (this.#stopping.signal.aborted) this.wake(id);
    } finally {
      this.#shutdown.signal.removeEventListener('abort', end);
      this.#nudges.delete(id);
    }
  }

  /** A pinned session may rest for hours, and does not count as running meanwhile. */
  async #stay(id: string, ended: AbortSignal, share: Share): Promise<void> {
    while (this.#isPinned(id, ended)) {
      const { signal: nudge } = this.#nudges.get(id) as AbortController;
      this.#resting.add(id);
      share.resting++;
      await pause(pinCheckMs, nudge);
      share.resting--;
      this.#resting.delete(id);
      if (nudge.aborted && !ended.aborted) await this.#run(id, ended, share);
    }
  }

  #isPinned(id: string, ended: AbortSignal): boolean {
    return !ended.aborted && !this.#stopping.signal.aborted && this.#core.features.some((each) => each.pins?.(id));
  }

  async #run(id: string, signal: AbortSignal, share: Share): Promise<void> {
    const { sessions, authority, log } = this.#core;
    const seat = new Seat(share.slots, (person) => authority.isOwner(person));
    this.#nudges.set(id, new AbortController());
    try {
      const session = await sessions.get(id);
      if (session && !signal.aborted) await this.#runner.run(session, seat, signal);
    } catch (error) {
      if (signal.aborted) return;
      const isExpected = error instanceof Conflict || error instanceof StoreUnavailable;
      log[isExpected ? 'debug' : 'error'](`A session could not run and will be tried again: ${messageOf(error)}`, {
        session: id,
      });
      // By a new job, so that a process that has lost the session does not take it back.
      await pause(retryMs, this.#stopping.signal);
      this.wake(id);
    }
  }
}
