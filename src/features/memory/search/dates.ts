// Reads the times that a search is given, on the chat's clocks.
import * as z from 'zod';
import { UserError } from '../../../util/errors.ts';
import { dayMs, fromWall, minuteMs, offsetAt } from '../../../util/time.ts';

/** A date, perhaps with a time and an offset. As `until` it means the end of that day or minute. */
export function parseTime(text: string, zone: string, name: 'since' | 'until' = 'since'): number {
  const [, date = '', time, offset] =
    /^(?:[a-z]{3} )?(\d{4}[-/]\d\d?[-/]\d\d?)(?:[T ](\d\d:\d\d[\d:.]*)\s?(Z|[+-]\d\d:\d\d)?)?$/i.exec(text) ?? [];
  const day = date.replace(/[-/](\d+)/g, (_, digits: string) => `-${digits.padStart(2, '0')}`);
  const start = Date.parse(`${day}T${time ?? '00:00'}${offset ?? 'Z'}`);
  if (Number.isNaN(start) || !z.iso.date().safeParse(day).success)
    throw new UserError(`Give "${name}" as YYYY-MM-DD, or with a time as YYYY-MM-DD HH:MM.`);
  const length = time ? (time.length === 'HH:MM'.length ? minuteMs : 1) : dayMs;
  const onClock = (shown: number): number => (offset ? shown : fromWall(shown, zone));
  return name === 'since' ? onClock(start) : onClock(start + length) - 1;
}

const months = 'january february march april may june july august september october november december'.split(' ');
/** "May" is a month only beside a number or after a preposition. */
const anyMonth = new RegExp(
  `\\b(?:${months.filter((name) => name !== 'may').join('|')}|may(?=,? \\d)|(?<=(?:in|of|\\d) )may)\\b`,
);

/** Tells whether a time lies in the month or year that a question names. */
export function namedPeriod(query: string, zone: string, now: number): (time: number) => boolean {
  const text = query.toLowerCase();
  const year = Number(/\b(?:19|20)\d\d\b/.exec(text)?.[0]);
  const month =
    months.indexOf(anyMonth.exec(text)?.[0] ?? '') + 1 || Number(/\d\d?(?=\s?月)|(?<=\d{4}-)\d\d/.exec(text)?.[0]);
  if (!year && !month) return () => false;
  const offset = offsetAt(now, zone);
  return (time) => {
    const date = new Date(time + offset);
    return (!year || date.getUTCFullYear() === year) && (!month || date.getUTCMonth() + 1 === month);
  };
}
