import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a slip for, whatever its letter case. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const allowedEdits = Math.min(4, Math.max(2, Math.floor(word.length / 3)));
  const typed = word.toLowerCase();
  return [...candidates]
    .filter((candidate) => Math.abs(candidate.length - word.length) <= allowedEdits)
    .map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= allowedEdits && edits < word.length)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}
