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

/** What happened on a day is mostly told within this time. */
const toldWithinMs = 8 * dayMs;
const anyDay = new RegExp(
  `\\b(\\d\\d?)(?:st|nd|rd|th)? (?:of )?(?:${months.join('|')})|(?:(?:${months.join('|')}) |月\\s?|\\d{4}-\\d\\d-)(\\d\\d?)(?!\\d)`,
);

export interface Period {
  since: number;
  until: number;
}

/**
 * `namesTime` gives 1 for a time in the month or year that a question names, and 1 more in the week from the day that
 * it names. `period` is the latest in which it gives the most.
 */
export function namedPeriods(
  query: string,
  zone: string,
  now: number,
): { namesTime(time: number): number; period?: Period } {
  const text = query.toLowerCase();
  const year = Number(/\b(?:19|20)\d\d\b/.exec(text)?.[0]);
  const month =
    months.indexOf(anyMonth.exec(text)?.[0] ?? '') + 1 || Number(/\d\d?(?=\s?月)|(?<=\d{4}-)\d\d/.exec(text)?.[0]);
  if (!year && !month) return { namesTime: () => 0 };
  const [, before, after] = anyDay.exec(text) ?? [];
  const day = Number(before ?? after);
  const offset = offsetAt(now, zone);
  const namesTime = (time: number): number => {
    const date = new Date(time + offset);
    const isInPeriod = (!year || date.getUTCFullYear() === year) && (!month || date.getUTCMonth() + 1 === month);
    const sinceDay = date.getTime() - Date.UTC(year || date.getUTCFullYear(), month - 1, day);
    return Number(isInPeriod) + Number(sinceDay >= 0 && sinceDay < toldWithinMs);
  };
  const today = new Date(now + offset);
  const inYear = year || today.getUTCFullYear() - Number(month > today.getUTCMonth() + 1);
  const start = Date.UTC(inYear, (month || 1) - 1, day || 1);
  const end = day ? start + toldWithinMs : Date.UTC(inYear, month || 12);
  return { namesTime, period: { since: start - offset, until: end - offset - 1 } };
}
