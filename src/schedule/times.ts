// Reads times as people and models write them, and turns a call's arguments into a schedule's rule and dates.
// The arguments are pinned to exact times first, so that what a card shows is what runs.

import { zone as zoneType } from '../config/settings/value-types.ts';
import type { Scope } from '../session/scope.ts';
import { timezone } from '../session/settings.ts';
import { durationMs, durationPattern } from '../util/duration.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { dayMs, fromWall, hourMs, localDate, localTime, minuteMs, offsetAt } from '../util/time.ts';
import { nextOccurrence, readCron } from './cron.ts';
import { lifetimeDays, lifetimeMs, type Schedule } from './records.ts';
import { zonedTime } from './texts.ts';

/** With no zone given, the machine's is named, so that workers on other machines mean the same one. */
export function readZone(given: string): string {
  const zone = zoneType.parse(given);
  if (zone === undefined)
    throw new UserError(`"${oneLine(given)}" is not a time zone. Give a name like Asia/Shanghai or America/New_York.`);
  return zone || new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

const relative = new RegExp(`^(?:in |\\+)?${durationPattern}$`, 'i');
// A weekday may lead, as it does in the times that are shown.
const datePattern = '(?:(?:[a-z]{3}|周[日一二三四五六]),? )?(?<year>\\d{4})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)';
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

function examples(field: 'at' | 'until', now: number, zone: string): string {
  const date = localDate(now + dayMs, zone);
  const forms = field === 'at' ? `"${date} 09:00", "18:30" or "in 20m"` : `"${date}", "in 30d" or "never"`;
  return `It is now ${zonedTime(now, zone).en}. Write it like ${forms}.`;
}

/** A time of day alone is its next one. A date alone, which only `until` takes, is the end of that day. */
export function readTime(field: 'at' | 'until', given: string, zone: string, now: number): number {
  const text = oneLine(given.normalize('NFKC'));
  const parts: Parts = absolute.exec(text)?.groups ?? {};
  const isAbsolute = parts.hour || (parts.year && field === 'until');
  const delay = relative.test(text) ? durationMs(text) : Number.NaN;
  const time = isAbsolute ? fromParts(parts, zone, now) : now + delay;
  if (Number.isNaN(time) || time > now + furthestMs)
    throw new UserError(
      `${field}: "${text}" cannot be read as a time, or is over 100 years away. ${examples(field, now, zone)}`,
    );
  return time;
}

/** Such as `2027-01-01 09:30:00-08:00`, which reads the same whenever and wherever it is read. */
export function exactTime(time: number, zone: string): string {
  const rounded = Math.ceil(time / 1000) * 1000;
  const offset = offsetAt(rounded, zone);
  const wall = new Date(rounded + offset).toISOString().slice(0, 19).replace('T', ' ');
  return `${wall}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

export interface When {
  at?: string;
  cron?: string;
  recurring?: boolean;
  until?: string;
  timezone?: string;
}

type Timing = Pick<Schedule, 'rule' | 'zone' | 'nextAt' | 'endsAt'>;

export function pinTime(field: 'at' | 'until', given: string, zone: string, now: number): string {
  const time = readTime(field, given, zone, now);
  if (time <= now) throw new UserError(`${field}: ${localTime(time, zone)} has passed. ${examples(field, now, zone)}`);
  return exactTime(time, zone);
}

async function pinEnd(cron: string, until: string | undefined, zone: string, now: number): Promise<string> {
  if (until) return /^never$/i.test(until) ? 'never' : pinTime('until', until, zone, now);
  const second = await nextOccurrence(cron, zone, await nextOccurrence(cron, zone, now));
  if (second > now + lifetimeMs)
    throw new UserError(
      `This would run fewer than twice in the ${lifetimeDays} days that a job lasts by default. Give until: a date, or "never". For a single run, give recurring: false.`,
    );
  return exactTime(now + lifetimeMs, zone);
}

/** Checks the arguments, and replaces all that depends on the moment or the settings. */
export async function pinWhen(when: When, { settings, now }: Scope): Promise<When> {
  const zone = readZone(when.timezone || settings.get(timezone));
  if (Boolean(when.at) === Boolean(when.cron))
    throw new UserError('Give either at, like "in 20m", or cron, like "0 9 * * 1-5", and not both.');
  if (when.at) {
    if (when.recurring)
      throw new UserError('at runs once. To repeat, give cron instead, like "0 9 * * *" for 09:00 each day.');
    return { at: pinTime('at', when.at, zone, now), timezone: zone };
  }
  const cron = await readCron(when.cron ?? '', now);
  if (when.recurring === false) return { at: exactTime(await nextOccurrence(cron, zone, now), zone), timezone: zone };
  const pinned = { cron, until: await pinEnd(cron, when.until, zone, now), timezone: zone };
  await timingOf(pinned, now);
  return pinned;
}

/** The end of a schedule whose arguments `pinWhen` has pinned. */
export function endOf({ until = 'never', timezone: zone = '' }: When, now: number): number | undefined {
  return until === 'never' ? undefined : readTime('until', until, zone, now);
}

/** The arguments must be pinned. A time that passed while its card was open is due at once. */
export async function timingOf(when: When, now: number): Promise<Timing> {
  const { at = '', cron, timezone: zone = '' } = when;
  if (!cron) return { rule: { type: 'once' }, zone, nextAt: readTime('at', at, zone, now) };
  const nextAt = await nextOccurrence(cron, zone, now);
  const endsAt = endOf(when, now);
  if (endsAt !== undefined && nextAt > endsAt)
    throw new UserError(
      `It would end before its first run, ${zonedTime(nextAt, zone).en}. Give a later until, or "never".`,
    );
  return { rule: { type: 'cron', cron }, zone, nextAt, endsAt };
}

const interval = new RegExp(`^(?:every |每隔?)?${durationPattern}$`, 'i');
const namedIntervals: Readonly<Record<string, string>> = { hourly: '1h', daily: '1d', weekly: '1w' };

export function readInterval(given: string): number {
  const typed = oneLine(given.normalize('NFKC'));
  const text = namedIntervals[typed.toLowerCase()] ?? typed;
  const everyMs = interval.test(text) ? durationMs(text) : Number.NaN;
  if (!(everyMs <= furthestMs))
    throw new UserError({
      en: `"${typed}" is not an interval. Write it like "10m", "2h" or "1d".`,
      zh: `“${typed}”不是时间间隔。请写成“10m”、“2h”或“1d”。`,
    });
  if (everyMs < minuteMs)
    throw new UserError({
      en: `"${typed}" is too often. The shortest interval is one minute, "1m".`,
      zh: `“${typed}”太频繁了。最短间隔是一分钟，即“1m”。`,
    });
  return everyMs;
}

/** The run after `now`, however many were missed. Gives nothing where the rule sets none. */
export async function runAfter({ rule, zone, createdAt }: Schedule, now: number): Promise<number | undefined> {
  if (rule.type === 'cron') return nextOccurrence(rule.cron, zone, now);
  return rule.type === 'interval' ? now + rule.everyMs - ((now - createdAt) % rule.everyMs) : undefined;
}
