// How well a message answers a question, whichever database found it.
import { sum } from '../../../util/lists.ts';
import { hourMs } from '../../../util/time.ts';
import type { Match } from './text-index.ts';

/** BM25's constants. Length counts for less than in documents, since a longer message usually does say more. */
const saturation = 1.2;
const lengthShare = 0.3;
const usualLength = 25;

/** What a message gains from the ones one and two places away. An answer seldom repeats its question's words. */
const fromEarlier = [0.5, 0.25];
const fromLater = [0.3, 0.15];
const fromSitting = 0.5;
const sittingLength = 20;
const namedBoost = 2;

export const neighbourhood = fromEarlier.length;

/** The weight of a term that `count` of `total` texts hold. */
export const rarity = (count: number, total: number): number =>
  Math.log(1 + (Math.max(total - count, 0) + 0.5) / (count + 0.5));

export function wordScore(terms: readonly string[], weights: ReadonlyMap<string, number>): number {
  const damping = saturation * (1 - lengthShare + (lengthShare * terms.length) / usualLength);
  const counts = new Map<string, number>();
  for (const term of terms) if (weights.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
  return sum(
    [...counts].map(([term, count]) => ((weights.get(term) ?? 0) * count * (saturation + 1)) / (count + damping)),
  );
}

export interface Scored extends Match {
  score: number;
}

/** What a question names besides its subject. */
export interface Named {
  sender(keys: string): boolean;
  time(saidAt: number): boolean;
}

/** Takes one chat's messages by position. Adds the messages around and what the question names, and sorts best first. */
export function inContext<Item extends Scored>(messages: ReadonlyMap<number, Item>, named: Named): Item[] {
  const ranked = [...messages.values()].map((message) => {
    const { position, saidAt, sender, score } = message;
    let [around, best] = [0, score];
    for (let distance = 1; distance <= sittingLength; distance++) {
      const earlier = scoreNear(messages.get(position - distance), saidAt);
      const later = scoreNear(messages.get(position + distance), saidAt);
      if (distance <= neighbourhood)
        around += earlier * (fromEarlier[distance - 1] ?? 0) + later * (fromLater[distance - 1] ?? 0);
      best = Math.max(best, earlier, later);
    }
    const boost = (named.sender(sender) ? namedBoost : 1) * (named.time(saidAt) ? namedBoost : 1);
    return { ...message, score: score + around > 0 ? (score + around + best * fromSitting) * boost : 0 };
  });
  return ranked.filter(({ score }) => score > 0).sort(bestFirst);
}

const scoreNear = (other: Scored | undefined, saidAt: number): number =>
  other && Math.abs(other.saidAt - saidAt) <= hourMs ? other.score : 0;

export const bestFirst = (a: Scored, b: Scored): number =>
  b.score - a.score || b.saidAt - a.saidAt || b.position - a.position;
