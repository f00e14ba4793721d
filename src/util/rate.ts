import { LRUCache } from 'lru-cache';
import { isWithin, minuteMs } from './time.ts';

interface Mark {
  at: number;
  /** A second clock's time for it, where there is one. */
  sentAt: number;
}

/** Counts what each person has done in the last minute. */
export class RateWindow {
  /** The marks of each person's events, oldest first. */
  readonly #people = new LRUCache<string, Map<string, Mark>>({ max: 2000 });

  /** An event that is handled again counts once. With `sentAt`, a backlog is judged by the pace it was written at. */
  admits(personId: string, key: string, limit: number, now: number, sentAt = now): boolean {
    const marks = this.#people.get(personId) ?? new Map<string, Mark>();
    this.#people.set(personId, marks);
    for (const [earlier, mark] of marks) {
      if (isWithin(minuteMs, mark.at, now) && Math.abs(sentAt - mark.sentAt) < minuteMs) break;
      marks.delete(earlier);
    }
    if (marks.has(key)) return true;
    if (marks.size >= limit) return false;
    marks.set(key, { at: now, sentAt });
    return true;
  }
}
