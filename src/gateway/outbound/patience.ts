// What a chat's sender does about failures that may pass. An outage is waited out, and the order is kept. While the
// platform is up, a message that keeps failing lets a later one try: if that gets through, the first is at fault.
import { minuteMs } from '../../util/time.ts';

const firstRetryMs = 500;
const longestRetryMs = 30_000;
const beforeOvertaking = { failures: 5, ms: minuteMs };
/** About an hour of tries. */
const mostFailures = 120;

export class Patience {
  /** Messages up to this id are passed over at the next try. */
  passOver = 0;
  /** In a row. */
  failures = 0;
  #failuresWhileUp = 0;
  #failingSince?: number;
  /** Messages up to this id have been overtaken, and get one more try. */
  #overtaken = 0;

  get backOffMs(): number {
    return Math.min(firstRetryMs * 2 ** (this.failures - 1), longestRetryMs);
  }

  isSpentOn(id: number): boolean {
    return id <= this.#overtaken || this.#failuresWhileUp >= mostFailures;
  }

  /** Only a message that was sent, and not given up, shows that the platform takes others. */
  settled(wasSent: boolean): void {
    if (wasSent) this.#overtaken = Math.max(this.#overtaken, this.passOver);
    this.passOver = this.failures = this.#failuresWhileUp = 0;
    this.#failingSince = undefined;
  }

  /** The platform or the store is down, or the platform has asked for a pause. */
  failedWithAll(): void {
    this.passOver = this.#failuresWhileUp = this.#overtaken = 0;
    this.#failingSince = undefined;
  }

  failedAlone(id: number, startedAt: number, now: number): void {
    this.#failingSince ??= startedAt;
    const { failures, ms } = beforeOvertaking;
    if (++this.#failuresWhileUp >= failures || now - this.#failingSince >= ms) this.passOver = id;
  }
}
