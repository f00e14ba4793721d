import { type Clock, systemClock } from '../../src/util/clock.ts';

interface Timer {
  time: number;
  fire(): void;
  cancel(): void;
}

/** Runs in real time, and can jump ahead. */
export class TestClock implements Clock {
  #offset = 0;
  readonly #timers = new Set<Timer>();

  now(): number {
    return Date.now() + this.#offset;
  }

  at(time: number, callback: () => void): () => void {
    const cancel = () => {
      timer.cancel();
      this.#timers.delete(timer);
    };
    const fire = () => {
      cancel();
      callback();
    };
    const timer = { time, fire, cancel: systemClock.at(time - this.#offset, fire) };
    this.#timers.add(timer);
    return cancel;
  }

  jump(ms: number): void {
    this.#offset += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.time - b.time)) {
      if (!this.#timers.has(timer)) continue;
      timer.cancel();
      if (timer.time <= this.now()) timer.fire();
      else timer.cancel = systemClock.at(timer.time - this.#offset, timer.fire);
    }
  }

  cancelAll(): void {
    for (const timer of this.#timers) timer.cancel();
    this.#timers.clear();
  }
}
