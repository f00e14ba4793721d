// Runs each woken session on whichever process takes its BullMQ job. The job's lock only avoids duplicate work: if two
// processes do run one session, its epoch lets only one of them commit.

import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Core } from '../core.ts';
import type { Dispatcher } from '../session/dispatcher.ts';
import { defaultQueue, isChatId } from '../session/records.ts';
import type { Runner } from '../session/runner.ts';
import { SlotHolder, Slots } from '../session/slots.ts';
import { isPinned } from '../session/work.ts';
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

/** Wakes a session that is pinned or waits for a slot. It cannot get a new job until its present one ends. */
const nudged = topic<string>('session.nudged', 'shared');

/** This process's share of one lane of a queue. */
interface LaneState {
  slots: Slots;
  /** How many sessions stay here only because they are pinned. */
  idle: number;
}

export class ClusterDispatcher implements Dispatcher {
  readonly #core: Core;
  readonly #runner: Runner;
  readonly #queues: Queues;
  readonly #waking = new KeyedWorker((id) => this.enqueue(id));
  /** Leaves connections free for renewing locks, however many sessions are woken at once. */
  readonly #adding = pLimit(sharedConnections - 2);
  /** A job whose lock was lost may come back to this process before its first run has ended. */
  readonly #mutex = new KeyedMutex();
  readonly #jobs = new Set<Promise<void>>();
  /** What to abort when a session in hand is woken again. */
  readonly #nudges = new Map<string, AbortController>();
  readonly #idle = new Set<string>();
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
    return this.#waking.size + this.#jobs.size - this.#idle.size;
  }

  async serve(queue: string): Promise<void> {
    // Only a subtask can be given a queue.
    for (const lane of queue === defaultQueue ? (['chats', 'background'] as const) : (['background'] as const)) {
      const size = this.#core.config.values.slots[lane];
      const state: LaneState = { slots: new Slots(size), idle: 0 };
      const capacity = (): number => size + state.idle;
      await this.#queues.serve(laneName(queue, lane), capacity, (id, lost) => {
        const job = this.#mutex.run(id, () => this.#hold(id, lost, state)).finally(() => this.#jobs.delete(job));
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

  /** Keeps the session's lock for one run, and beyond it for as long as its work pins the session here. */
  async #hold(id: string, lost: AbortSignal, state: LaneState): Promise<void> {
    const ended = new AbortController();
    const end = (): void => ended.abort();
    for (const cause of [lost, this.#shutdown.signal]) cause.addEventListener('abort', end);
    try {
      if (lost.aborted) end();
      else if (!this.#stopping.signal.aborted) await this.#run(id, ended.signal, state);
      await this.#keepWhilePinned(id, ended.signal, state);
      // This process is stopping, so the remaining work is queued for another.
      if (this.#stopping.signal.aborted) this.wake(id);
    } finally {
      this.#shutdown.signal.removeEventListener('abort', end);
      this.#nudges.delete(id);
    }
  }

  /** A pinned session may be idle for hours, and does not count as running meanwhile. */
  async #keepWhilePinned(id: string, ended: AbortSignal, state: LaneState): Promise<void> {
    while (await this.#isPinned(id, ended)) {
      const { signal: nudge } = this.#nudges.get(id) as AbortController;
      this.#idle.add(id);
      state.idle++;
      await pause(pinCheckMs, nudge);
      state.idle--;
      this.#idle.delete(id);
      if (nudge.aborted && !ended.aborted) await this.#run(id, ended, state);
    }
  }

  async #isPinned(id: string, ended: AbortSignal): Promise<boolean> {
    if (ended.aborted || this.#stopping.signal.aborted) return false;
    // While the database is away, the lock cannot be kept either.
    return isPinned(this.#core.store, id).catch(() => false);
  }

  async #run(id: string, signal: AbortSignal, state: LaneState): Promise<void> {
    const { sessions, authority, log } = this.#core;
    const holder = new SlotHolder(state.slots, (person) => authority.isOwner(person));
    this.#nudges.set(id, new AbortController());
    try {
      const session = await sessions.get(id);
      if (session && !signal.aborted) await this.#runner.run(session, holder, signal);
    } catch (error) {
      if (signal.aborted) return;
      const isExpected = error instanceof Conflict || error instanceof StoreUnavailable;
      log[isExpected ? 'debug' : 'error'](`A session could not run and will be tried again: ${messageOf(error)}`, {
        session: id,
      });
      // The retry is a new job, so that a process that has lost the session does not take it back.
      await pause(retryMs, this.#stopping.signal);
      this.wake(id);
    }
  }
}
