// The times that people and models give to schedules.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextOccurrence, readCron } from '../../src/schedule/cron.ts';
import { exactTime, readTime } from '../../src/schedule/times.ts';
import { damaged, runs, soup, Verdicts } from './kit.ts';

const now = Date.UTC(2030, 2, 9, 12);
const zones = fc.constantFrom('UTC', 'America/New_York', 'Asia/Kathmandu', 'Australia/Lord_Howe');

test('a time is refused, or is pinned to a text that reads the same in any zone', async () => {
  const words = [
    'in',
    '20',
    '1.5',
    '999999999',
    'm',
    'h',
    'weeks',
    '天',
    '2030-03-10',
    '0001-01-01',
    '02:30',
    'Z',
    '+19:59',
  ];
  const typed = fc.oneof(soup(words, 4), damaged('2030-03-10T02:30:00+08:00', [...'0123456789']));
  const verdicts = new Verdicts();
  const property = fc.asyncProperty(
    typed,
    fc.constantFrom('at', 'until'),
    zones,
    zones,
    async (text, field, zone, other) => {
      const time = await verdicts.of(() => readTime(field, text, zone, now));
      if (time === undefined) return;
      expect(Number.isSafeInteger(time)).toBe(true);
      if (time > now) expect(readTime('at', exactTime(time, zone), other, now)).toBe(Math.ceil(time / 1000) * 1000);
    },
  );
  await fc.assert(property, runs(3000));
  expect(verdicts.areMixed).toBe(true);
});

test('a cron expression is refused, or keeps coming', async () => {
  const common = fc.constantFrom('*', '*', '*', '1', '2', '29', '31', '*/7', '1-5', '1,2');
  const odd = soup(['*', '0', '7', '60', '-', '/', 'L', '#', '5', 'W', '?', 'sun', 'feb'], 3).map((field) =>
    field.replaceAll(' ', ''),
  );
  const field = fc.oneof({ weight: 4, arbitrary: common }, { weight: 1, arbitrary: odd });
  const verdicts = new Verdicts();
  const property = fc.asyncProperty(fc.array(field, { minLength: 5, maxLength: 5 }), zones, async (fields, zone) => {
    const cron = await verdicts.of(() => readCron(fields.join(' '), now));
    if (cron === undefined) return;
    const first = await nextOccurrence(cron, zone, now);
    expect(first).toBeGreaterThan(now);
    expect(await nextOccurrence(cron, zone, first)).toBeGreaterThan(first);
  });
  await fc.assert(property, runs(300));
  expect(verdicts.areMixed).toBe(true);
});
