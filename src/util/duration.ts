// Lengths of time as people type them.
import { sum } from './lists.ts';
import { dayMs, hourMs, minuteMs } from './time.ts';

const units: readonly [names: string, ms: number][] = [
  ['seconds?|secs?|s|秒钟?', 1000],
  ['minutes?|mins?|m|分钟?', minuteMs],
  ['hours?|hrs?|h|个?小时', hourMs],
  ['days?|d|天', dayMs],
  ['weeks?|w|周', 7 * dayMs],
];
const amount = `(\\d{1,9}(?:\\.\\d{1,3})?) ?(?:${units.map(([names]) => `(${names})`).join('|')})(?![a-z])`;

/** The source of a pattern for such as `90s`, `1h30m` or `2 hours`. */
export const durationPattern = `${amount}(?: ?${amount}){0,3}`;

export function durationMs(text: string): number {
  const parts = [...text.matchAll(new RegExp(amount, 'gi'))].map(([, count, ...named]) => {
    return Number(count) * (units[named.findIndex(Boolean)]?.[1] ?? 0);
  });
  return Math.round(sum(parts));
}
