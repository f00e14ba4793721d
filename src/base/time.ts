const formats = new Map<string, Intl.DateTimeFormat>();

/** Nearly every call asks for the present minute. */
const lastShown = new Map<string, { minute: number; text: string }>();

/** Such as `Fri 2027-01-01 09:30`, in `zone`, or in the machine's zone if that is empty. */
export function localTime(time: number, zone: string): string {
  const minute = Math.floor(time / minuteMs);
  const last = lastShown.get(zone);
  if (last?.minute === minute) return last.text;
  const text = show(time, zone);
  lastShown.set(zone, { minute, text });
  return text;
}

function show(time: number, zone: string): string {
  const date = new Date(time);
  const shift = zone ? zoneOffsetMinutes(date, zone) : -date.getTimezoneOffset();
  const local = new Date(time + shift * 60_000);
  return `${local.toUTCString().slice(0, 3)} ${local.toISOString().slice(0, 16).replace('T', ' ')}`;
}

export function zoneOffsetMinutes(date: Date, zone: string): number {
  const format = formats.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  formats.set(zone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(date)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

export const minuteMs = 60_000;
export const hourMs = 60 * minuteMs;
export const dayMs = 24 * hourMs;
