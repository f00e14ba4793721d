// Decides when one chat's failed sends are retried. An outage is waited out, and the order is kept. While the platform
// is up, a message that keeps failing lets a later one try. If that one is sent, the first gets one last try.
import { minuteMs } from '../../util/time.ts';

const firstRetryMs = 500;
const longestRetryMs = 30_000;
const beforeOvertaking = { failures: 5, ms: minuteMs };
/** With the back-off, this many tries take about an hour. */
const mostFailures = 120;

export class RetryPolicy {
  /** Messages up to this id are passed over at the next try. */
  skipThrough = 0;
  /** How many tries in a row have failed. */
  failures = 0;
  #failuresWhileUp = 0;
  #failingSince?: number;
  /** Messages up to this id have been overtaken, and get one more try. */
  #overtaken = 0;

  get backOffMs(): number {
    return Math.min(firstRetryMs * 2 ** (this.failures - 1), longestRetryMs);
  }

  shouldGiveUp(id: number): boolean {
    return id <= this.#overtaken || this.#failuresWhileUp >= mostFailures;
  }

  /** Only a message that was sent, and not given up, shows that the platform takes others. */
  settled(wasSent: boolean): void {
    if (wasSent) this.#overtaken = Math.max(this.#overtaken, this.skipThrough);
    this.skipThrough = this.failures = this.#failuresWhileUp = 0;
    this.#failingSince = undefined;
  }

  /** The platform or the store is down, or the platform has asked for a pause. */
  recordOutage(): void {
    this.skipThrough = this.#failuresWhileUp = this.#overtaken = 0;
    this.#failingSince = undefined;
  }

  recordFailure(id: number, startedAt: number, now: number): void {
    this.#failingSince ??= startedAt;
    const { failures, ms } = beforeOvertaking;
    if (++this.#failuresWhileUp >= failures || now - this.#failingSince >= ms) this.skipThrough = id;
  }
}
