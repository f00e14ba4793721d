// Keeps scripts running between results, so that a run is not replayed for each. It is only a cache.
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../util/clock.ts';
import { minuteMs } from '../../util/time.ts';
import type { Execution } from './execution.ts';

const mostKept = 8;
const idleMs = minuteMs;

interface Kept {
  execution: Execution;
  stamp: string;
  disarm(): void;
}

export class LiveExecutions {
  readonly #clock: Clock;
  readonly #kept = new LRUCache<string, Kept>({
    max: mostKept,
    dispose({ execution, disarm }, _runId, reason) {
      disarm();
      if (reason === 'evict') execution.close();
    },
  });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Each step commits a new stamp. An execution with another has run ahead of a failed commit, or fallen behind. */
  checkOut(runId: string, stamp: string | undefined): Execution | undefined {
    const kept = this.#kept.get(runId);
    this.#kept.delete(runId);
    if (kept?.stamp === stamp) return kept?.execution;
    kept?.execution.close();
    return undefined;
  }

  checkIn(runId: string, stamp: string, execution: Execution): void {
    this.drop(runId);
    const disarm = this.#clock.at(this.#clock.now() + idleMs, () => this.drop(runId));
    this.#kept.set(runId, { execution, stamp, disarm });
  }

  drop(runId: string): void {
    this.#kept.get(runId)?.execution.close();
    this.#kept.delete(runId);
  }

  clear(): void {
    for (const runId of [...this.#kept.keys()]) this.drop(runId);
  }
}
