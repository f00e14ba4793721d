// Wakes the sessions that are ready. However much mail is due later, one timer is armed, for the earliest.

import { sql } from '../store/database.ts';
import type { Store } from '../store/store.ts';
import { KeyedWorker } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import { alarmSet, woken } from './inbox.ts';
import type { Kernel } from './kernel.ts';

const retryMs = 2000;

/** The sessions that were left in mid-step, or have mail that should have woken them. */
export async function readySessions(store: Store, now: number): Promise<string[]> {
  const rows = await store.all<{ id: string }>(sql`
    SELECT id FROM sessions WHERE busy = 1 UNION SELECT session_id FROM inbox WHERE wake_at <= ${now}`);
  return rows.map((row) => row.id);
}

/** Resolves to the function that stops it. */
export async function startAlarms(
  { store, clock, log }: Pick<Kernel, 'store' | 'clock' | 'log'>,
  wake: (sessionId: string) => void,
): Promise<() => Promise<void>> {
  /** Mail that wakes before this time has been seen to. */
  let from = clock.now();
  let armed: { time: number; cancel(): void } | undefined;

  const arm = (time: number): void => {
    from = Math.min(from, time);
    if (armed && armed.time <= time) return;
    armed?.cancel();
    armed = { time, cancel: clock.at(time, () => ringing.wake(''), { stored: true }) };
  };

  const ringing = new KeyedWorker(async () => {
    const since = from;
    const now = clock.now();
    armed?.cancel();
    armed = undefined;
    from = now + 1;
    try {
      const due = await store.all<{ session_id: string }>(sql`
        SELECT DISTINCT session_id FROM inbox WHERE wake_at >= ${since} AND wake_at <= ${now}`);
      for (const row of due) wake(row.session_id);
      const later = await store.get<{ time: number | null }>(
        sql`SELECT MIN(wake_at) AS time FROM inbox WHERE wake_at > ${now}`,
      );
      if (later?.time) arm(later.time);
    } catch (error) {
      log.warn(`Timers could not be read and will be tried again: ${messageOf(error)}`);
      from = Math.min(from, since);
      arm(now + retryMs);
    }
  });

  const subscriptions = [store.on(woken, wake), store.on(alarmSet, arm)];
  for (const id of await readySessions(store, from)) wake(id);
  ringing.wake('');
  return async () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    await ringing.drained();
    armed?.cancel();
  };
}
