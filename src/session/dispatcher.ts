// Decides where and when a woken session runs. A wake-up is only a hint: readiness is in the store.
import { setMaxListeners } from 'node:events';
import type { Person } from '../chat.ts';
import { KeyedWorker, pause, waitAtMost } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { isChatId } from './records.ts';
import type { Runner } from './runner.ts';
import type { Sessions } from './sessions.ts';
import { SlotHolder, Slots } from './slots.ts';

export interface Dispatcher {
  /** Has the session run soon, by one runner at a time, and again if it is running now. */
  wake(sessionId: string): void;
  /** How many sessions this process has in hand. */
  readonly running: number;
  stop(): Promise<void>;
}

interface Services {
  sessions: Sessions;
  runner: Runner;
  log: Log;
  isOwner(person: Person): boolean;
}

const retryMs = 2000;
/** Lets a tool that cannot be repeated finish, and still ends the process within five seconds. */
const graceMs = 2000;

/** Runs every session in this process. */
export function localDispatcher(
  { sessions, runner, log, isOwner }: Services,
  slots: { chats: number; background: number },
): Dispatcher {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const chatSlots = new Slots(slots.chats);
  const backgroundSlots = new Slots(slots.background);
  let accepting = true;

  const worker = new KeyedWorker(async (id) => {
    try {
      const session = accepting ? await sessions.get(id) : undefined;
      const holder = new SlotHolder(isChatId(id) ? chatSlots : backgroundSlots, isOwner);
      if (session) await runner.run(session, holder, shutdown.signal);
    } catch (error) {
      if (!accepting) return;
      log.error(`A session could not run and will be tried again: ${messageOf(error)}`, { session: id });
      await pause(retryMs, shutdown.signal);
      worker.wake(id);
    }
  });

  return {
    wake(id) {
      runner.wake(id);
      worker.wake(id);
    },
    get running() {
      return worker.size;
    },
    async stop() {
      accepting = false;
      await waitAtMost(graceMs, worker.drained());
      shutdown.abort();
      await worker.drained();
    },
  };
}
