import { Cron } from 'croner';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextOccurrence, readCron } from '../../src/schedule/cron.ts';
import { offsetMs } from '../../src/schedule/records.ts';
import { exactTime, readTime, readZone } from '../../src/schedule/times.ts';
import { dayMs, hourMs, localTime, minuteMs, offsetAt } from '../../src/util/time.ts';

const newYork = 'America/New_York';
const zones = [
  newYork,
  'UTC',
  'Europe/London',
  'Asia/Shanghai',
  'Asia/Kathmandu',
  'Australia/Lord_Howe',
  'America/Santiago',
];
const anyZone = fc.constantFrom(...zones);
const anyTime = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2031, 0) });

async function runs(cron: string, zone: string, from: string, count: number) {
  const times = [Date.parse(from)];
  while (times.length <= count) times.push(await nextOccurrence(cron, zone, times.at(-1) as number));
  return times.slice(1).map((time) =>
    exactTime(time, zone)
      .slice(5)
      .replace(/:00(?=[+-])/, ''),
  );
}

test.each([
  ['30 1 * * *', '2027-03-13T00:00Z', ['03-13 01:30-05:00', '03-14 01:30-05:00', '03-15 01:30-04:00']],
  ['30 2 * * *', '2027-03-13T00:00Z', ['03-13 02:30-05:00', '03-14 03:30-04:00', '03-15 02:30-04:00']],
  ['30 1 * * *', '2027-11-06T00:00Z', ['11-06 01:30-04:00', '11-07 01:30-04:00', '11-08 01:30-05:00']],
  ['30 2 * * *', '2027-11-06T00:00Z', ['11-06 02:30-04:00', '11-07 02:30-05:00', '11-08 02:30-05:00']],
  ['15,45 2,3 * * *', '2027-03-14T00:00Z', ['03-14 03:15-04:00', '03-14 03:45-04:00', '03-15 02:15-04:00']],
  ['30 * * * *', '2027-11-07T04:00Z', ['11-07 00:30-04:00', '11-07 01:30-04:00', '11-07 02:30-05:00']],
])('%s in New York from %s runs once for each time on the clock', async (cron, from, expected) => {
  expect(await runs(cron, newYork, from, 3)).toEqual(expected);
});

test('a time that moves forward does not hide a later one that it passes', async () => {
  expect(await runs('20,35 2 * * *', 'Australia/Lord_Howe', '2027-10-02T12:00Z', 3)).toEqual([
    '10-03 02:35+11:00',
    '10-03 02:50+11:00',
    '10-04 02:20+11:00',
  ]);
});

function field(min: number, max: number) {
  const value = fc.integer({ min, max });
  const range = fc.tuple(value, value).map(([a, b]) => `${Math.min(a, b)}-${Math.max(a, b)}`);
  const step = fc.integer({ min: 2, max: Math.min(max, 15) });
  return fc.oneof(
    fc.constant('*'),
    fc.uniqueArray(value, { minLength: 1, maxLength: 3 }).map(String),
    range,
    step.map((by) => `*/${by}`),
    fc.tuple(range, step).map(([span, by]) => `${span}/${by}`),
  );
}

// Days stop at 27 and weekdays at 6, short of the library's two quirks that are listed below.
const anyCron = fc
  .tuple(field(0, 59), field(0, 23), field(1, 27), field(1, 12), field(0, 6))
  .map((all) => all.join(' '));

test('next runs agree with croner, away from clock changes', async () => {
  let compared = 0;
  await fc.assert(
    fc.asyncProperty(anyCron, anyZone, anyTime, async (cron, zone, after) => {
      const ours = await nextOccurrence(cron, zone, after);
      const theirs = new Cron(cron, { timezone: zone }).nextRun(new Date(after))?.getTime() as number;
      // Skipped and repeated times differ on purpose, and are checked below.
      const nearChange = (time: number) => offsetAt(time - 2 * hourMs, zone) !== offsetAt(time + 2 * hourMs, zone);
      if ([after, ours, theirs].some(nearChange)) return;
      compared++;
      expect(localTime(ours, zone)).toBe(localTime(theirs, zone));
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(compared).toBeGreaterThan(950);
});

test.each([
  [
    'a skipped time keeps its minutes; croner runs as the gap ends',
    '30 2 * * *',
    '03-14T00:00',
    '03-14T07:30',
    '03-14T07:00',
  ],
  [
    'a repeated time runs once; croner repeats it for hourly jobs',
    '30 * * * *',
    '11-07T05:30',
    '11-07T07:30',
    '11-07T06:30',
  ],
  ['cron-parser takes days that fill the month for *', '0 9 1-30 * 1', '04-05T14:00', '04-12T13:00', '04-06T13:00'],
  [
    'cron-parser counts Sunday into any range that ends at 7',
    '0 9 * * 2-7/2',
    '04-03T14:00',
    '04-04T13:00',
    '04-06T13:00',
  ],
])('a difference from croner: %s', async (_, cron, after, ours, theirs) => {
  const at = (time: string) => new Date(`2027-${time}Z`);
  expect(new Date(await nextOccurrence(cron, newYork, at(after).getTime()))).toEqual(at(ours));
  expect(new Cron(cron, { timezone: newYork }).nextRun(at(after))).toEqual(at(theirs));
});

test('across a clock change, the runs are those found by watching the clock minute by minute', async () => {
  const changes = [
    [newYork, '2027-03-14T07:00Z'],
    [newYork, '2027-11-07T06:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
    ['America/Santiago', '2027-04-04T03:00Z'],
    ['America/Santiago', '2027-09-05T04:00Z'],
  ] as const;
  const some = (values: fc.Arbitrary<number>) => fc.uniqueArray(values, { minLength: 1, maxLength: 4 });
  const times = [some(fc.nat(59)), some(fc.constantFrom(23, 0, 1, 2, 3))] as const;
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...changes), ...times, async ([zone, change], minutes, hours) => {
      const [start, end] = [Date.parse(change) - 5 * hourMs, Date.parse(change) + 5 * hourMs];
      const [before, after] = [offsetAt(start, zone), offsetAt(end, zone)];
      expect(before).not.toBe(after);
      const matches = (wall: number) =>
        minutes.includes(new Date(wall).getUTCMinutes()) && hours.includes(new Date(wall).getUTCHours());
      const expected = [];
      for (let time = start + minuteMs; time <= end; time += minuteMs) {
        const since = time - Date.parse(change);
        const repeated = since >= 0 && since < before - after;
        const standsInForSkipped = since >= 0 && since < after - before && matches(time + before);
        if (standsInForSkipped || (!repeated && matches(time + (since < 0 ? before : after)))) expected.push(time);
      }
      const next = (time: number) => nextOccurrence(`${minutes} ${hours} * * *`, zone, time);
      const found = [];
      for (let time = await next(start); time <= end; time = await next(time)) found.push(time);
      expect(found).toEqual(expected);
    }),
    { seed: 2, numRuns: 100 },
  );
});

const now = Date.parse('2027-01-15T20:00:00Z');

test.each([
  ['2027-03-01 09:00', '2027-03-01 09:00:00-05:00'],
  ['Mon 2027-03-01 09:00', '2027-03-01 09:00:00-05:00'],
  ['2027/7/1 9:00', '2027-07-01 09:00:00-04:00'],
  ['2027-03-01T09:00:30.000Z', '2027-03-01 04:00:30-05:00'],
  ['2027-03-01t09:00+0800', '2027-02-28 20:00:00-05:00'],
  ['2027-03-14 02:30', '2027-03-14 03:30:00-04:00'],
  [' １８：３０\r\n', '2027-01-15 18:30:00-05:00'],
  ['9:00', '2027-01-16 09:00:00-05:00'],
  ['In 20 Minutes', '2027-01-15 15:20:00-05:00'],
  ['+1h30m', '2027-01-15 16:30:00-05:00'],
  ['1.5d', '2027-01-17 03:00:00-05:00'],
  ['10分钟', '2027-01-15 15:10:00-05:00'],
])('at: %j is %s', (given, expected) => {
  expect(exactTime(readTime('at', given, newYork, now), newYork)).toBe(expected);
});

test.each([
  '',
  'soon',
  '20',
  '2027-03-01',
  '2027-02-30 09:00',
  '2027-13-01 09:00',
  '24:00',
  'in 3 months',
  '999999999w',
])('at: %j is refused with an example', (given) =>
  expect(() => readTime('at', given, newYork, now)).toThrow('like "2027-01-16 09:00"'),
);

test('a date alone ends a job at the end of that day', () => {
  expect(exactTime(readTime('until', '2027-03-01', newYork, now), newYork)).toBe('2027-03-01 23:59:59-05:00');
});

test('an exact time reads the same in any zone, on any day', () => {
  fc.assert(
    fc.property(anyTime, anyZone, anyZone, (time, written, read) => {
      expect(readTime('at', exactTime(time, written), read, time + dayMs)).toBe(Math.ceil(time / 1000) * 1000);
    }),
    { seed: 3 },
  );
});

test.each([
  ['  0  9 * * mon-fri\r\n', '0 9 * * MON-FRI'],
  ['"0, 30 9 * * *"', '0,30 9 * * *'],
  ['０　９ ＊ ＊ ＊', '0 9 * * *'],
  ['@Daily', '@daily'],
  ['0 9 * * sat-sun', '0 9 * * SAT-7'],
  ['0 0 29 2 *', '0 0 29 2 *'],
  ['0 9 L * ?', '0 9 L * ?'],
])('the expression %j is %j', async (given, cron) => expect(await readCron(given, now)).toBe(cron));

test.each([
  'daily',
  '* * * *',
  '* * * * * *',
  '61 * * * *',
  '*/0 * * * *',
  '0 0 30 2 *',
  '0 0 31 2,4 *',
  '@reboot',
  '0 9 * * x',
])('the expression %j is refused with an example', (given) =>
  expect(readCron(given, now)).rejects.toThrow('"0 9 * * 1-5" is 09:00 on weekdays'),
);

test('a zone is named in full, and a wrong one is refused with an example', () => {
  expect(readZone('asia/shanghai')).toBe('Asia/Shanghai');
  expect(readZone('')).toBe(new Intl.DateTimeFormat().resolvedOptions().timeZone);
  expect(() => readZone('Mars/Olympus')).toThrow('like Asia/Shanghai');
});

test('recurring jobs are spread within their minute, and reminders are not', () => {
  const rule = { type: 'cron', cron: '0 9 * * *' } as const;
  const offsets = Array.from({ length: 100 }, (_, index) => offsetMs({ id: `t_${index}`, kind: 'job', rule }));
  expect(new Set(offsets.map((ms) => Math.floor(ms / 1000))).size).toBeGreaterThan(20);
  expect(Math.max(...offsets)).toBeLessThan(minuteMs);
  expect(offsetMs({ id: 't_1', kind: 'reminder', rule })).toBe(0);
});
