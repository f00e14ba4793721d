import { afterEach, expect, test, vi } from 'vitest';
import { keepConnected } from '../../src/adapters/reconnect.ts';

const pauses = vi.hoisted(() => [] as number[]);
vi.mock('node:timers/promises', () => ({ setTimeout: async (ms: number) => void pauses.push(ms) }));
afterEach(() => void vi.useRealTimers());

/** Each attempt stays up for `upMs`, if at all, and then fails. Gives the pauses that followed. */
async function pausesAfter(attempts: { upMs?: number; afterMs?: number }[]) {
  vi.useFakeTimers({ toFake: ['Date'] });
  const stopper = new AbortController();
  await keepConnected({ reportHealth() {} }, stopper.signal, {
    async connect(up) {
      const attempt = attempts.shift();
      if (!attempt) return stopper.abort();
      if (attempt.upMs !== undefined) up();
      vi.advanceTimersByTime(attempt.upMs ?? 0);
      throw attempt;
    },
    explain: (error) => ({ detail: 'down', ...(error as object) }),
  });
  return pauses.splice(0);
}

test('minutes of trouble back off to half a minute, even if each attempt connects for a moment', async () => {
  const attempts = Array.from({ length: 9 }, () => ({ upMs: 100 }));
  expect(await pausesAfter(attempts)).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
});

test('a steady connection resets the back-off, and a time that the platform names is obeyed', async () => {
  expect(await pausesAfter([{}, {}, { upMs: 60_000 }, { afterMs: 90_000 }])).toEqual([250, 500, 250, 90_000]);
});
