// Compares what a watch sees with what it saw before.

import { hash } from 'node:crypto';
import { diffArrays } from 'diff';
import { oneLine, shorten } from '../../util/strings.ts';

export interface FeedEntry {
  id: string;
  title: string;
  link: string;
  summary: string;
}

export type Content = { text: string } | { entries: FeedEntry[] };

/** A page's or a command's lines, or the hashed ids of the entries that a feed has had. */
export type Snapshot = { lines: string[] } | { seen: string[] };

/** A feed may bring back an entry that it had dropped, so this many of those are remembered. */
const mostDropped = 2000;
const mostEntries = 20;
const longestLine = 400;
const leadIn = 80;
/** Past these, the lines are compared without regard to their order, so that a huge page holds nothing up. */
const diffLimits = { maxEditLength: 500, timeout: 200 };

const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean);

/** A long line is shown from just before the place where it departs from the line that it replaces. */
function excerpt(line: string, other = ''): string {
  if (line.length <= longestLine) return line;
  const characters = [...line];
  const others = [...other];
  const same = characters.findIndex((character, index) => character !== others[index]);
  const start = Math.max(0, (same < 0 ? characters.length : same) - leadIn);
  return (start > 0 ? '…' : '') + shorten(characters.slice(start).join(''), longestLine);
}

function changedLines(before: string[], after: string[]): string[] {
  const [had, has] = [new Set(before), new Set(after)];
  const parts = diffArrays(before, after, diffLimits) ?? [
    { removed: true, added: false, value: before.filter((line) => !has.has(line)) },
    { removed: false, added: true, value: after.filter((line) => !had.has(line)) },
  ];
  return parts.flatMap(({ added, removed, value }, index) => {
    if (!added && !removed) return [];
    const counterpart = parts[added ? index - 1 : index + 1];
    const others = counterpart?.added || counterpart?.removed ? counterpart.value : [];
    // The line above often says what has changed, as a product's name does for its price.
    const above = parts[index - 1];
    const context = above && !above.added && !above.removed ? above.value.slice(-1) : [];
    return [
      ...context.map((line) => `  ${shorten(line, leadIn)}`),
      ...value.map((line, nth) => `${added ? '+' : '-'} ${excerpt(line, others[nth])}`),
    ];
  });
}

const keyOf = ({ id }: FeedEntry): string => hash('sha256', id, 'base64url').slice(0, 16);

function describe(entries: readonly FeedEntry[]): string {
  const shown = entries
    .slice(0, mostEntries)
    .map(({ title, link, summary }) => [oneLine(title, 200), link, oneLine(summary, 300)].filter(Boolean).join('\n'));
  return [...shown, ...(entries.length > mostEntries ? [`… +${entries.length - mostEntries}`] : [])].join('\n\n');
}

/** `change` is empty on the first look, and if only spacing or a feed's old entries differ. */
export function compare(before: Snapshot | undefined, content: Content): { snapshot: Snapshot; change: string } {
  if ('text' in content) {
    const lines = linesOf(content.text);
    return {
      snapshot: { lines },
      change: before && 'lines' in before ? changedLines(before.lines, lines).join('\n') : '',
    };
  }
  const present = new Map(content.entries.map((entry) => [keyOf(entry), entry]));
  const known = new Set(before && 'seen' in before ? before.seen : []);
  const dropped = [...known].filter((key) => !present.has(key)).slice(0, mostDropped);
  const added = [...present].flatMap(([key, entry]) => (known.has(key) ? [] : entry));
  return { snapshot: { seen: [...present.keys(), ...dropped] }, change: before ? describe(added) : '' };
}
