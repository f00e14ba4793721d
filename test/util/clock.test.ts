import scheduler from 'node-schedule';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/util/clock.ts';
import { dayMs, minuteMs } from '../../src/util/time.ts';

async function armIn(ms: number) {
  vi.useFakeTimers();
  const ring = vi.fn();
  const cancel = systemClock.at(Date.now() + ms, ring, { stored: true });
  onTestFinished(() => {
    cancel();
    vi.useRealTimers();
  });
  await vi.dynamicImportSettled();
  return { ring, cancel };
}

test('a stored time rings once and on time, even beyond the range of a plain timer', async () => {
  const { ring } = await armIn(30 * dayMs);
  expect(Object.keys(scheduler.scheduledJobs)).toHaveLength(1);
  vi.advanceTimersByTime(30 * dayMs - 1);
  expect(ring).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(ring).toHaveBeenCalledOnce();
  expect(vi.getTimerCount()).toBe(0);
});

test('a stored time that has passed rings at once', async () => {
  expect((await armIn(-1)).ring).toHaveBeenCalledOnce();
});

test.each([dayMs, -dayMs])('a stored time rings within a minute when the clock jumps by %i ms', async (jump) => {
  const { ring } = await armIn(dayMs / 2);
  vi.setSystemTime(Date.now() + jump);
  vi.advanceTimersByTime(minuteMs);
  expect(ring).toHaveBeenCalledOnce();
});

test('cancelling leaves no timer behind', async () => {
  const { cancel } = await armIn(dayMs);
  expect(vi.getTimerCount()).toBeGreaterThan(0);
  cancel();
  expect(vi.getTimerCount()).toBe(0);
});
