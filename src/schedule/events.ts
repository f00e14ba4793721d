// The changes that a watch found and the requests that a hook took. Each gets one run, and they take turns.

import { defineAction } from '../session/actions.ts';
import type { Framed } from '../session/frame.ts';
import type { Origin } from '../session/origin.ts';
import { guarded, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import type { Schedule } from './records.ts';

/**
 * An event is `waiting`, `running`, or `held` until its run may be allowed again. Once it is `done` only its key
 * stays, so that a repeat is recognised.
 */
export const eventsTable = `CREATE TABLE errand_schedule_events (
  position SERIAL KEY,
  schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
  key TEXT NOT NULL,
  at BIGINT NOT NULL,
  state TEXT NOT NULL,
  event TEXT,
  UNIQUE (schedule_id, key)
)`;

export interface ScheduleEvent {
  text: Framed;
  origin: Origin;
}

/** Has the schedule with this id run for its oldest waiting event, unless a run is under way. */
export const eventsWaiting = defineAction<string>('schedule.eventsWaiting');

/** The commit fails if an event with this key is known, or the schedule has gone. */
export function addEvent({ id, sessionId }: Schedule, key: string, event: ScheduleEvent, now: number): Change[] {
  const insert = guarded`
    INSERT INTO errand_schedule_events (schedule_id, key, at, state, event)
    SELECT id, ${key}, ${now}, 'waiting', ${JSON.stringify(event)} FROM schedules WHERE id = ${id} ON CONFLICT DO NOTHING`;
  return [insert, ...eventsWaiting.post(sessionId, id)];
}

export async function hasEvent(store: Store, id: string, key: string): Promise<boolean> {
  return Boolean(await store.get(sql`SELECT 1 FROM errand_schedule_events WHERE schedule_id = ${id} AND key = ${key}`));
}

export async function countEvents(
  store: Store,
  id: string,
  { from, to }: { from: number; to: number },
): Promise<{ recent: number; unfinished: number }> {
  const row = await store.get<{ recent: number; unfinished: number }>(sql`
    SELECT COUNT(CASE WHEN at > ${from} AND at <= ${to} THEN 1 END) AS recent, COUNT(event) AS unfinished
    FROM errand_schedule_events WHERE schedule_id = ${id}`);
  return row ?? { recent: 0, unfinished: 0 };
}

export async function nextEvent(
  store: Store,
  id: string,
): Promise<{ event: ScheduleEvent; begin: Change } | undefined> {
  const row = await store.get<{ position: number; event: string }>(sql`
    SELECT position, event FROM errand_schedule_events WHERE schedule_id = ${id} AND state = 'waiting' ORDER BY position LIMIT 1`);
  if (!row) return undefined;
  const begin = sql`UPDATE errand_schedule_events SET state = 'running' WHERE position = ${row.position}`;
  return { event: JSON.parse(row.event), begin };
}

const move = (id: string, from: string, to: string): Change =>
  sql`UPDATE errand_schedule_events SET state = ${to} WHERE schedule_id = ${id} AND state = ${from}`;

const drop = (id: string, state: string): Change =>
  sql`UPDATE errand_schedule_events SET state = 'done', event = NULL WHERE schedule_id = ${id} AND state = ${state}`;

export const finishRunningEvent = (id: string): Change => drop(id, 'running');
export const holdRunningEvent = (id: string): Change => move(id, 'running', 'held');
export const releaseHeldEvents = (id: string): Change => move(id, 'held', 'waiting');
export const dropHeldEvents = (id: string): Change => drop(id, 'held');
export const dropWaitingEvents = (id: string): Change => drop(id, 'waiting');

export const forgetEventsBefore = (time: number): Change =>
  sql`DELETE FROM errand_schedule_events WHERE state = 'done' AND at < ${time}`;
