// A schedule that fired while the clock ran ahead has its next run after that date. This brings it back.

import { defineAction, type Handler } from '../session/actions.ts';
import type { Timer } from '../session/timers.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { slackMs } from '../util/clock.ts';
import { dueKey, getSchedule, type Schedule, updateSchedule } from './records.ts';
import { runAfter } from './times.ts';

const correction = defineAction<string>('schedule.recall');

/** Has each recurring schedule that waits for one of these timers checked, by its own session. */
export async function correctSchedules(store: Store, timers: readonly Timer[]): Promise<Change[]> {
  const keys = new Set(timers.map(({ key }) => key));
  if (![...keys].some((key) => key.startsWith(dueKey('')))) return [];
  const recurring = await store.all<{ id: string; session_id: string }>(
    sql`SELECT id, session_id FROM schedules WHERE schedule NOT LIKE '%"rule":{"type":"once"}%'`,
  );
  return recurring
    .filter(({ id }) => keys.has(dueKey(id)))
    .flatMap(({ id, session_id }) => correction.post(session_id, id, { key: `${correction.name}:${id}` }));
}

/** A loop's life is counted from its start, so one that began in the future begins now. */
function startedByNow(schedule: Schedule, now: number): Schedule {
  const { kind, createdAt, endsAt } = schedule;
  if (kind !== 'loop' || createdAt <= now + slackMs) return schedule;
  return { ...schedule, createdAt: now, endsAt: endsAt && endsAt - (createdAt - now) };
}

async function corrected(stored: Schedule, now: number): Promise<Schedule> {
  const schedule = startedByNow(stored.keptUntil ? { ...stored, keptUntil: undefined } : stored, now);
  const { nextAt, rule } = schedule;
  if (nextAt === undefined || rule.type === 'once') return schedule;
  // A paced loop has no rule to compute its next run from, but it never waits as long as `slackMs`.
  const latest = (await runAfter(schedule, now + slackMs)) ?? now + slackMs;
  return nextAt > latest ? { ...schedule, nextAt: (await runAfter(schedule, now)) ?? now } : schedule;
}

export function correctionHandler(store: Store): Handler {
  return correction.handledBy(async ({ now }, id) => {
    const stored = await getSchedule(store, id);
    const schedule = stored && (await corrected(stored, now));
    return schedule && schedule !== stored ? updateSchedule(schedule) : undefined;
  });
}
