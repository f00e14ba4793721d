// How often one person may set the model going. One process at a time holds a platform, so its memory sees them all.
import { LRUCache } from 'lru-cache';
import { minuteMs } from '../base/time.ts';
import type { Handled, Incoming } from '../feature.ts';
import { usageTexts } from '../texts/usage.ts';
import { turnsPerMinute } from './settings.ts';

interface Recent {
  /** When each message was let in, oldest first. One that is handled again counts once. */
  admitted: Map<string, number>;
  warned?: { key: string; at: number };
}

export class FloodGuard {
  readonly #people = new LRUCache<string, Recent>({ max: 2000 });

  /** Someone who goes on is told once a minute, so that the bot does not join the flood. */
  decline({ message: { key }, person, settings, now }: Incoming): Handled | undefined {
    const limit = settings.get(turnsPerMinute);
    if (limit === 0) return undefined;
    const recent: Recent = this.#people.get(person.id) ?? { admitted: new Map() };
    this.#people.set(person.id, recent);
    const { admitted, warned } = recent;
    for (const [earlier, at] of admitted) {
      if (now - at < minuteMs) break;
      admitted.delete(earlier);
    }
    if (admitted.has(key) || admitted.size < limit) {
      admitted.set(key, now);
      return undefined;
    }
    if (warned && warned.key !== key && now - warned.at < minuteMs) return {};
    recent.warned = { key, at: now };
    return { reply: usageTexts.tooFast(limit) };
  }
}
