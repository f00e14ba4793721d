// How well a message answers a question, whichever database found it. Scores are in units of a term's rarity, where
// a word that one message in a hundred holds is worth about 4.
import { sum } from '../../../util/lists.ts';
import { hourMs } from '../../../util/time.ts';
import type { Match } from './text-index.ts';

/** BM25's constants. Length counts for less than in documents, since a longer message usually does say more. */
const saturation = 1.2;
const lengthShare = 0.3;
const usualLength = 25;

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

/** How many messages on each side are a message's neighbours, and how many within an hour are its sitting. */
export const neighbourhood = 2;
const sittingLength = 20;

const worth = {
  ownWords: 0.25,
  sittingWords: 0.5,
  meaning: 8,
  /** By distance, from two messages earlier to two later. An answer follows its question, so earlier counts more. */
  neighbourMeaning: [1, 2, 0, 2, 1],
  sittingMeaning: 4,
  namedSpeaker: 8,
  namedTime: 12,
  tellsWhen: 8,
  asksBack: -2,
};

/** Chooses the passage that stands for a long message. */
export const passageFit = (words: number, closeness: number): number => words + closeness * worth.meaning;

/** What is known of a message that may answer a question. */
export interface Clues extends Match {
  /** A bit for each of the question's terms that it holds. */
  held: number;
  /** From 0 to 1. */
  closeness: number;
  /** These are known once it has been read. */
  wordScore?: number;
  tellsWhen?: boolean;
  isQuestion?: boolean;
}

export interface Asked {
  /** Of each term, in the order of the bits. */
  weights: readonly number[];
  isQuestion?: boolean;
  asksWhen?: boolean;
  namesSender(keys: string): boolean;
  /** Counts how many of the periods that the question names hold this time. */
  namesTime(saidAt: number): number;
}

export interface Scored extends Match {
  score: number;
}

function weightOf(held: number, { weights }: Asked): number {
  let total = 0;
  for (let rest = held; rest !== 0; rest &= rest - 1) total += weights[31 - Math.clz32(rest & -rest)] ?? 0;
  return total;
}

/**
 * A term counts once, by the nearest message that holds it. So an exchange that covers the whole question beats one
 * that repeats a part of it. Gives 0 unless the message or a neighbour has something in common with the question.
 */
function relevance(messages: readonly Clues[], index: number, asked: Asked): number {
  const { position, saidAt, held, closeness, wordScore = weightOf(held, asked) } = messages[index] as Clues;
  let [answered, beside, around, sitting] = [held, held, held, held];
  let [meaning, sittingMeaning] = [closeness * worth.meaning, closeness];
  const end = Math.min(index + sittingLength + 1, messages.length);
  for (let at = Math.max(index - sittingLength, 0); at < end; at++) {
    const other = messages[at] as Clues;
    const distance = other.position - position;
    if (Math.abs(distance) > sittingLength || Math.abs(other.saidAt - saidAt) > hourMs) continue;
    sitting |= other.held;
    sittingMeaning = Math.max(sittingMeaning, other.closeness);
    if (Math.abs(distance) > neighbourhood) continue;
    meaning += other.closeness * (worth.neighbourMeaning[distance + neighbourhood] ?? 0);
    around |= other.held;
    if (distance < neighbourhood) beside |= other.held;
    if (distance === -1) answered |= other.held;
  }
  if (around === 0 && meaning === 0) return 0;
  const words = weightOf(around, asked) / 2 + weightOf(beside, asked) / 4 + weightOf(answered, asked) / 4;
  const inSitting = weightOf(sitting, asked) * worth.sittingWords + sittingMeaning * worth.sittingMeaning;
  return wordScore * worth.ownWords + words + meaning + inSitting;
}

/** What a message gains from who said it, when, and in what form. */
function fitness({ sender, saidAt, tellsWhen, isQuestion }: Clues, asked: Asked): number {
  return (
    (asked.namesSender(sender) ? worth.namedSpeaker : 0) +
    asked.namesTime(saidAt) * worth.namedTime +
    (asked.asksWhen && tellsWhen ? worth.tellsWhen : 0) +
    (asked.isQuestion && isQuestion ? worth.asksBack : 0)
  );
}

/** Takes messages of one chat, and gives the relevant ones with the best first. */
export function rank(clues: Iterable<Clues>, asked: Asked): Scored[] {
  const messages = [...clues].sort((a, b) => a.position - b.position);
  const ranked: Scored[] = [];
  for (const [index, message] of messages.entries()) {
    const { position, saidAt, sender } = message;
    const score = relevance(messages, index, asked);
    if (score > 0) ranked.push({ position, saidAt, sender, score: score + fitness(message, asked) });
  }
  return ranked.sort(bestFirst);
}

export const bestFirst = (a: Scored, b: Scored): number =>
  b.score - a.score || b.saidAt - a.saidAt || b.position - a.position;
