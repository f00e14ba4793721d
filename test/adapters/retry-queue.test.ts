import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Inbound } from '../../src/adapters/adapter.ts';
import { createRetryQueue, maxKeptEvents } from '../../src/adapters/retry-queue.ts';
import { createFakeHost } from './fake-host.ts';

vi.mock('node:timers/promises', () => ({
  setTimeout: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const event = (chat: number, key: number): Inbound => ({
  type: 'inbound:join',
  key: String(key),
  address: { platform: 'test', type: 'group', chat: String(chat) },
});

test('however the store fails and recovers, every event is stored, in its chat’s order', async () => {
  const step = fc.record({ chat: fc.nat(2), broken: fc.boolean(), pauseMs: fc.nat(700) });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (steps) => {
    const { host, store, events } = createFakeHost();
    const queue = createRetryQueue(host, new AbortController().signal);
    const sent = steps.map(({ chat }, key) => event(chat, key));
    for (const [key, { chat, broken, pauseMs }] of steps.entries()) {
      store.broken = broken;
      queue.post(event(chat, key));
      await vi.advanceTimersByTimeAsync(pauseMs);
    }
    store.broken = false;
    await vi.runAllTimersAsync();
    const byChat = (list: Inbound[]) => list.toSorted((a, b) => a.address.chat.localeCompare(b.address.chat));
    expect(byChat(events())).toEqual(byChat(sent));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('what is kept is bounded, and each loss is logged', async () => {
  const { host, store, events, logs } = createFakeHost();
  const queue = createRetryQueue(host, new AbortController().signal);
  store.broken = true;
  for (let key = 0; key < maxKeptEvents + 2; key++) queue.post(event(1, key));
  await vi.advanceTimersByTimeAsync(0);
  store.broken = false;
  await vi.runAllTimersAsync();
  expect(events()).toHaveLength(maxKeptEvents);
  expect(logs).toHaveLength(2);
});

test('an event that can never be stored is given up after an hour', async () => {
  const { host, store } = createFakeHost();
  store.broken = true;
  const outcome = expect(createRetryQueue(host, new AbortController().signal).emit(event(1, 1))).rejects.toThrow(
    'disk is full',
  );
  await vi.advanceTimersByTimeAsync(3_610_000);
  await outcome;
});
