// Decides where and when a woken session runs. A wake-up is only a hint: readiness is in the store.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Pumps, pause, waitAtMost } from '../base/async.ts';
import { messageOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { isChatId } from './records.ts';
import type { Runner } from './runner.ts';
import type { Sessions } from './sessions.ts';

export interface Dispatcher {
  /** Has the session run soon, by one runner at a time, and again if it is running now. */
  wake(sessionId: string): void;
  /** How many sessions this process has in hand. */
  readonly running: number;
  stop(): Promise<void>;
}

const retryMs = 2000;
/** Lets a tool that cannot be repeated finish, and still ends the process within five seconds. */
const graceMs = 2000;

/** Runs every session in this process. */
export function localDispatcher(
  { sessions, runner, log }: { sessions: Sessions; runner: Runner; log: Log },
  slots: { chats: number; background: number },
): Dispatcher {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const chatSlots = pLimit(slots.chats);
  const backgroundSlots = pLimit(slots.background);
  let accepting = true;

  const pumps = new Pumps(async (id) => {
    try {
      await (isChatId(id) ? chatSlots : backgroundSlots)(async () => {
        const session = accepting ? await sessions.get(id) : undefined;
        if (session) await runner.run(session, shutdown.signal);
      });
    } catch (error) {
      if (!accepting) return;
      log.error(`A session could not run and will be tried again: ${messageOf(error)}`, { session: id });
      await pause(retryMs, shutdown.signal);
      pumps.nudge(id);
    }
  });

  return {
    wake: (id) => pumps.nudge(id),
    get running() {
      return pumps.size;
    },
    async stop() {
      accepting = false;
      await waitAtMost(graceMs, pumps.drained());
      shutdown.abort();
      await pumps.drained();
    },
  };
}
