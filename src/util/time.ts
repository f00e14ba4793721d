// A zone is an IANA name, or empty for the machine's. A wall time is a zone's clock reading, held as if it were UTC.
import type { Text } from './text.ts';

export const minuteMs = 60_000;
export const hourMs = 60 * minuteMs;
export const dayMs = 24 * hourMs;

const formats = new Map<string, Intl.DateTimeFormat>();

/** Nearly every call asks for the present minute. */
const lastShown = new Map<string, { minute: number; text: string }>();

/** Such as `Fri 2027-01-01 09:30`. */
export function localTime(time: number, zone: string): string {
  const minute = Math.floor(time / minuteMs);
  const last = lastShown.get(zone);
  if (last?.minute === minute) return last.text;
  const wall = new Date(time + offsetAt(time, zone));
  const text = `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(0, 16).replace('T', ' ')}`;
  lastShown.set(zone, { minute, text });
  return text;
}

/** `localTime` for people, with the weekday in their language. */
export function shownTime(time: number, zone: string): Text {
  const en = localTime(time, zone);
  const weekday = new Date(time + offsetAt(time, zone)).getUTCDay();
  return { en, zh: `周${'日一二三四五六'[weekday]}${en.slice(3)}` };
}

/** Such as `2027-01-01`. */
export function localDate(time: number, zone: string): string {
  return localTime(time, zone).slice(4, 14);
}

/** How many milliseconds the zone's clocks are ahead of UTC at that time. */
export function offsetAt(time: number, zone: string): number {
  if (!zone) return -new Date(time).getTimezoneOffset() * minuteMs;
  const format = formats.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  formats.set(zone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * hourMs + Number(minutes) * minuteMs);
}

/** A wall time that happens twice is the first of the two. One that is skipped moves forward by the gap. */
export function fromWall(wall: number, zone: string): number {
  const byOldOffset = wall - offsetAt(wall - dayMs, zone);
  const byNewOffset = wall - offsetAt(wall + dayMs, zone);
  return [byOldOffset, byNewOffset].find((time) => time + offsetAt(time, zone) === wall) ?? byOldOffset;
}

/** Whether `then` was less than `ms` ago. It was not if the clock has been set back to before it. */
export const isWithin = (ms: number, then: number, now: number): boolean => then <= now && now - then < ms;
