// Times as people and models write them.

import { zone as zoneType } from '../config/settings/value-types.ts';
import { durationMs, durationPattern } from '../util/duration.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { dayMs, fromWall, hourMs, minuteMs, offsetAt } from '../util/time.ts';
import { schedulePrompts as prompts } from './prompts.ts';

/** Names the zone, the machine's if none is given, so that every worker means the same one. */
export function readZone(given: string): string {
  const zone = zoneType.parse(given);
  if (zone === undefined) throw new UserError(prompts.badZone(oneLine(given)));
  return zone || new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

const relative = new RegExp(`^(?:in |\\+)?${durationPattern}$`, 'i');
// A weekday may lead, as it does in the times that the model is shown.
const datePattern = '(?:[a-z]{3},? )?(?<year>\\d{4})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)';
const clockPattern = '(?<hour>[01]?\\d|2[0-3]):(?<minute>[0-5]\\d)(?::(?<second>[0-5]\\d)(?:\\.\\d+)?)?';
const offsetPattern = '(?<utc>z|utc)|(?<sign>[+-])(?<hours>[01]\\d):?(?<minutes>[0-5]\\d)';
const absolute = new RegExp(`^(?:${datePattern})?[t ]?(?:${clockPattern} ?(?:${offsetPattern})?)?$`, 'i');
const furthestMs = 100 * 365 * dayMs;

type Parts = Partial<Record<string, string>>;

function midnightOf({ year, month, day }: Parts): number {
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  return date.getUTCMonth() + 1 === Number(month) ? date.getTime() : Number.NaN;
}

function statedOffset({ utc, sign, hours, minutes }: Parts): number | undefined {
  if (sign) return Number(`${sign}1`) * (Number(hours) * hourMs + Number(minutes) * minuteMs);
  return utc ? 0 : undefined;
}

function fromParts(parts: Parts, zone: string, now: number): number {
  const { hour = 23, minute = 59, second = parts.hour ? 0 : 59 } = parts;
  const sinceMidnight = Number(hour) * hourMs + Number(minute) * minuteMs + Number(second) * 1000;
  const offset = statedOffset(parts);
  const on = (midnight: number): number =>
    offset === undefined ? fromWall(midnight + sinceMidnight, zone) : midnight + sinceMidnight - offset;
  if (parts.year) return Number.isNaN(midnightOf(parts)) ? Number.NaN : on(midnightOf(parts));
  const today = Math.floor((now + (offset ?? offsetAt(now, zone))) / dayMs) * dayMs;
  return on(today) > now ? on(today) : on(today + dayMs);
}

/** A time of day alone is its next one. A date alone, which only `until` takes, is the end of that day. */
export function readTime(field: 'at' | 'until', given: string, zone: string, now: number): number {
  const text = oneLine(given.normalize('NFKC'));
  const parts: Parts = absolute.exec(text)?.groups ?? {};
  const isAbsolute = parts.hour || (parts.year && field === 'until');
  const delay = relative.test(text) ? durationMs(text) : Number.NaN;
  const time = isAbsolute ? fromParts(parts, zone, now) : now + delay;
  if (Number.isNaN(time) || time > now + furthestMs) throw new UserError(prompts.badTime(field, text, now, zone));
  return time;
}

/** Such as `2027-01-01 09:30:00-08:00`, which reads the same whenever and wherever it is read. */
export function exactTime(time: number, zone: string): string {
  const rounded = Math.ceil(time / 1000) * 1000;
  const offset = offsetAt(rounded, zone);
  const wall = new Date(rounded + offset).toISOString().slice(0, 19).replace('T', ' ');
  return `${wall}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}
