// Lists of named things that stay small however many there are.
import { oneLine } from './strings.ts';

export interface Described {
  name: string;
  description: string;
}

/** Descriptions are cut to each of these lengths in turn. Any shorter, and they would say nothing. */
const lengths = [200, 120, 80, 50, 30];

/** One line for each, within about `bytes`. Descriptions are shortened first, and then the last entries are counted. */
export function linesWithin(entries: readonly Described[], bytes: number): string[] {
  let lines: string[] = [];
  for (const length of lengths) {
    lines = entries.map(({ name, description }) => `${oneLine(name, 120)}: ${oneLine(description, length)}`);
    if (Buffer.byteLength(lines.join('; ')) <= bytes) return lines;
  }
  const names = entries.map(({ name }) => oneLine(name));
  if (Buffer.byteLength(names.join('; ')) <= bytes) return names;
  let used = 0;
  const fitting = lines.filter((line) => {
    used += Buffer.byteLength(line) + 2;
    return used <= bytes;
  });
  return [...fitting, `${entries.length - fitting.length} more`];
}

/** Those that hold any of the query's words, best first. A word counts for more if it is rare, or in the name. */
export function bestMatches<Entry extends Described>(entries: readonly Entry[], query: string): Entry[] {
  const segments = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(query.toLowerCase())];
  const words = segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment.replace(/(?<=...)s$/, ''));
  const scored = entries.map((entry) => {
    const name = entry.name.toLowerCase();
    return { entry, name, text: `${name} ${entry.description.toLowerCase()}`, score: 0 };
  });
  for (const word of new Set(words)) {
    const holders = scored.filter(({ text }) => text.includes(word));
    for (const holder of holders) holder.score += (holder.name.includes(word) ? 2 : 1) / holders.length;
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}
