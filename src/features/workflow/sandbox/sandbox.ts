// One script in a thread of its own. QuickJS cannot be interrupted inside a built-in, but a thread can be ended.
import { type Clock, within } from '../../../util/clock.ts';
import { messageOf } from '../../../util/errors.ts';
import { askThread, startThread } from '../../../util/isolation.ts';
import { type Failure, limits, type Request, type ScriptEvent, scriptEvent } from './protocol.ts';

/** Far more than QuickJS's own stack can use up, so that recursion ends as an error with a line. */
const stackSizeMb = 32;

const failed = (failure: Failure): ScriptEvent => ({ type: 'failed', failure });
const tampered = failed({ kind: 'threw', message: 'The script changed how JSON is written.' });

class OutOfTime extends Error {}

export class Sandbox {
  readonly #clock: Clock;
  readonly #worker = startThread(new URL('./worker.js', import.meta.url), {
    workerData: limits,
    resourceLimits: { stackSizeMb },
  });

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#worker.unref();
  }

  /** Runs the script until it waits or ends. After a `failed` event, or a throw, it is good only for `close`. */
  async pass(request: Request, signal: AbortSignal): Promise<ScriptEvent[]> {
    const limit = { clock: this.#clock, ms: limits.passSeconds * 1000, signal, late: () => new OutOfTime() };
    try {
      const events = await within(limit, (cutOff) => askThread<unknown[]>(this.#worker, request, cutOff));
      return events.map((event) => scriptEvent.safeParse(event).data ?? tampered);
    } catch (error) {
      signal.throwIfAborted();
      return [failed(error instanceof OutOfTime ? { kind: 'time' } : { kind: 'threw', message: messageOf(error) })];
    }
  }

  close(): void {
    void this.#worker.terminate();
  }
}
