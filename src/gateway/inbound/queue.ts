// Handles each chat's events in order. A platform may send nothing new until its last events are stored, so an event
// that is not handled within a second is stored as it came, in the backlog, which is read again after a restart.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Adapter, Inbound } from '../../adapters/adapter.ts';
import { restoreAttachment, type StoredAttachment } from '../../adapters/attachments.ts';
import type { Core } from '../../core.ts';
import { StoreUnavailable, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';

export const backlogTable = `CREATE TABLE errand_backlog (
  id SERIAL KEY,
  platform TEXT NOT NULL,
  key TEXT NOT NULL,
  event TEXT NOT NULL,
  UNIQUE (platform, key)
)`;

function addToBacklog(event: Inbound): Change {
  return sql`
    INSERT INTO errand_backlog (platform, key, event) VALUES (${event.address.platform}, ${event.key}, ${JSON.stringify(event)})
    ON CONFLICT DO NOTHING`;
}

function takeFromBacklog({ address, key }: Inbound): Change {
  return sql`DELETE FROM errand_backlog WHERE platform = ${address.platform} AND key = ${key}`;
}

/** Oldest first. */
async function readBacklog(store: Store, platform: string, adapter: () => Adapter | undefined): Promise<Inbound[]> {
  const rows = await store.all<{ event: string }>(
    sql`SELECT event FROM errand_backlog WHERE platform = ${platform} ORDER BY id`,
  );
  const restore = (field: string, value: StoredAttachment[]): unknown =>
    field === 'attachments' ? value?.map((each) => restoreAttachment(each, adapter())) : value;
  return rows.map(({ event }) => JSON.parse(event, restore));
}

/** How long a platform waits for an event to be handled, before it goes to the backlog. */
const backlogAfterMs = 1000;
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
    if ((this.#waiting.get(chatOf(event)) ?? 0) >= mostWaitingInChat)
      return this.#handle(event, new Error(`${mostWaitingInChat} events of this chat were waiting already.`));
    return new Promise((resolve, reject) => {
      let backlogged: Promise<boolean> | undefined;
      const timer = setTimeout(() => {
        backlogged = store.commit([addToBacklog(event)]).then(
          () => true,
          () => false,
        );
        void backlogged.then((isStored) => isStored && resolve(undefined));
      }, backlogAfterMs).unref();
      this.#enqueue(event, async () => {
        clearTimeout(timer);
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
    const chat = chatOf(event);
    const count = (change: number): void => {
      const waiting = (this.#waiting.get(chat) ?? 0) + change;
      if (waiting > 0) this.#waiting.set(chat, waiting);
      else this.#waiting.delete(chat);
    };
    count(1);
    const handling = this.#mutex.run(chat, () => this.#process(event, isBacklogged).finally(() => count(-1)));
    // What is said at a group's new address waits for the move.
    return event.type === 'inbound:move' ? this.#mutex.run(chatOf(event, event.to), () => handling) : handling;
  }

  /** The platform will not offer an event of the backlog again, so an outage of the store is waited out here. */
  async #process(event: Inbound, isBacklogged: () => Promise<boolean>): Promise<Answer> {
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

function chatOf({ address }: Inbound, chat = address.chat): string {
  return `${address.platform}:${chat}`;
}
