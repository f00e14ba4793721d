// Turns a monitor's output into events. Each costs a model call, so they are merged and rationed.
import { StringDecoder } from 'node:string_decoder';
import type { Clock } from '../../util/clock.ts';
import { isWithin, minuteMs } from '../../util/time.ts';
import { jobEnds } from './prompts.ts';
import type { JobEnd } from './records.ts';

const mergeMs = 200;
const eventsPerMinute = 100;
const charsPerMinute = 50_000;

interface Listener {
  event(lines: string): void;
  flood(end: JobEnd): void;
}

export class LineEvents {
  readonly #clock: Clock;
  readonly #listener: Listener;
  readonly #decoder = new StringDecoder();
  #pending = '';
  #minute = { since: 0, events: 0, chars: 0 };
  #flooded = false;
  #cancelTimer?: () => void;

  constructor(clock: Clock, listener: Listener) {
    this.#clock = clock;
    this.#listener = listener;
  }

  write(chunk: Buffer): void {
    const text = this.#decoder.write(chunk);
    if (!this.#spend(0, text.length)) return;
    this.#pending += text;
    if (!text.includes('\n')) return;
    this.#cancelTimer ??= this.#clock.at(this.#clock.now() + mergeMs, () =>
      this.#flush(this.#pending.lastIndexOf('\n') + 1),
    );
  }

  /** Delivers what is left, even a line without its end. */
  close(): void {
    this.#cancelTimer?.();
    this.#flush(this.#pending.length);
  }

  #flush(length: number): void {
    const lines = this.#pending.slice(0, length).trimEnd();
    this.#pending = this.#pending.slice(length);
    this.#cancelTimer = undefined;
    if (lines && this.#spend(1, 0)) this.#listener.event(lines);
  }

  #spend(events: number, chars: number): boolean {
    if (this.#flooded) return false;
    const now = this.#clock.now();
    if (!isWithin(minuteMs, this.#minute.since, now))
      this.#minute = { since: now, events: 0, chars: this.#pending.length };
    this.#minute.events += events;
    this.#minute.chars += chars;
    this.#flooded = this.#minute.events > eventsPerMinute || this.#minute.chars > charsPerMinute;
    if (this.#flooded) this.#listener.flood({ summary: jobEnds.flooded(eventsPerMinute, charsPerMinute) });
    return !this.#flooded;
  }
}
