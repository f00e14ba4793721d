// Finds and moves mail that is due later, in every session at once. It is needed when the clock has been set back.

import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { reschedule } from './inbox.ts';

export interface Timer {
  id: number;
  sessionId: string;
  key: string;
  wakeAt: number;
  /** When its wait began, if it waits for a length of time. */
  setAt?: number;
}

export async function timersAfter(store: Store, time: number): Promise<Timer[]> {
  type Row = { id: number; session_id: string; key: string | null; wake_at: number; set_at: number | null };
  const rows = await store.all<Row>(
    sql`SELECT id, session_id, key, wake_at, set_at FROM inbox WHERE wake_at > ${time}`,
  );
  return rows.map((row) => ({
    id: row.id,
    sessionId: row.session_id,
    key: row.key ?? '',
    wakeAt: row.wake_at,
    setAt: row.set_at ?? undefined,
  }));
}

/** Begins the timer's wait again at `now`. One that has no known length is due at once. */
export function restartTimer({ id, wakeAt, setAt = wakeAt }: Timer, now: number): Change[] {
  return reschedule({ id }, now + Math.max(wakeAt - setAt, 0), now);
}
