// Handles each chat's events in order, and never keeps a platform waiting for long.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Inbound } from '../../adapters/adapter.ts';
import type { Core } from '../../core.ts';
import { StoreUnavailable } from '../../store/database.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { addToBacklog, readBacklog, takeFromBacklog } from './backlog.ts';

/** How long a platform waits for an event to be handled, before it goes to the backlog. */
const patienceMs = 1000;
const outageRetryMs = 1000;
const mostWaitingInChat = 10_000;

type Answer = string | undefined;
/** With a `refusal`, the event is given up without being tried. */
type Handle = (event: Inbound, refusal?: Error) => Promise<Answer>;

export class EventQueue {
  readonly #core: Core;
  readonly #handle: Handle;
  readonly #mutex = new KeyedMutex();
  /** How many events each chat has that are not handled yet. */
  readonly #waiting = new Map<string, number>();

  constructor(core: Core, handle: Handle) {
    this.#core = core;
    this.#handle = handle;
  }

  /** Resolves once the event is handled or in the backlog. */
  add(event: Inbound): Promise<Answer> {
    const { store } = this.#core;
    if ((this.#waiting.get(laneOf(event)) ?? 0) >= mostWaitingInChat)
      return this.#handle(event, new Error(`${mostWaitingInChat} events of this chat were waiting already.`));
    return new Promise((resolve, reject) => {
      let backlogged: Promise<boolean> | undefined;
      const patience = setTimeout(() => {
        backlogged = store.commit([addToBacklog(event)]).then(
          () => true,
          () => false,
        );
        void backlogged.then((isStored) => isStored && resolve(undefined));
      }, patienceMs).unref();
      this.#enqueue(event, async () => {
        clearTimeout(patience);
        return (await backlogged) ?? false;
      }).then(resolve, reject);
    });
  }

  /** Queues what was in a platform's backlog when it was last served. */
  async resume(platform: string): Promise<void> {
    const { store, platforms } = this.#core;
    for (const event of await readBacklog(store, platform, () => platforms.adapter(platform)))
      this.#enqueue(event, async () => true).catch(() => undefined);
  }

  /** `isBacklogged` is asked once the event has been tried, and its answer is final. */
  #enqueue(event: Inbound, isBacklogged: () => Promise<boolean>): Promise<Answer> {
    const lane = laneOf(event);
    const count = (change: number): void => {
      const waiting = (this.#waiting.get(lane) ?? 0) + change;
      if (waiting > 0) this.#waiting.set(lane, waiting);
      else this.#waiting.delete(lane);
    };
    count(1);
    const handling = this.#mutex.run(lane, () => this.#see(event, isBacklogged).finally(() => count(-1)));
    // What is said at a group's new address waits for the move.
    return event.type === 'inbound:move' ? this.#mutex.run(laneOf(event, event.to), () => handling) : handling;
  }

  /** The platform will not offer an event of the backlog again, so an outage of the store is waited out here. */
  async #see(event: Inbound, isBacklogged: () => Promise<boolean>): Promise<Answer> {
    const { store, platforms, log } = this.#core;
    const isServed = (): boolean => platforms.adapter(event.address.platform) !== undefined;
    for (;;) {
      try {
        const answer = await this.#handle(event);
        // If this is lost, the event is found to be handled when the backlog is next read.
        if (await isBacklogged()) store.commit([takeFromBacklog(event)]).catch((error) => log.debug(messageOf(error)));
        return answer;
      } catch (error) {
        if (!(await isBacklogged()) || !(error instanceof StoreUnavailable) || !isServed()) throw error;
        await sleep(outageRetryMs, undefined, { ref: false });
      }
    }
  }
}

function laneOf({ address }: Inbound, chat = address.chat): string {
  return `${address.platform}:${chat}`;
}
