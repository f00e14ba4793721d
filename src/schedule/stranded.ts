// A schedule that fired while the clock ran ahead has its next run after that date. This brings it back.

import { defineAction, type Handler } from '../session/hooks.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { slackMs } from '../util/clock.ts';
import { getSchedule, type Schedule, stillThere, updateSchedule } from './records.ts';
import { runAfter } from './timing.ts';

const recall = defineAction<string>('schedule.recall');

/** Has each schedule that waits until after `time` looked at, by its own session. */
export async function recallStranded(store: Store, time: number): Promise<Change[]> {
  const rows = await store.all<{ id: string; session_id: string }>(sql`
    SELECT schedules.id, schedules.session_id FROM inbox
    JOIN schedules ON schedules.session_id = inbox.session_id AND inbox.key = 'schedule.due:' || schedules.id
    WHERE wake_at > ${time} AND schedule NOT LIKE '%"rule":{"type":"once"}%'`);
  return rows.flatMap(({ id, session_id }) => recall.post(session_id, id, { key: `${recall.name}:${id}` }));
}

/** A loop's life is counted from its start, so one that began in the future begins now. */
function begunByNow(schedule: Schedule, now: number): Schedule {
  const { kind, createdAt, endsAt } = schedule;
  if (kind !== 'loop' || createdAt <= now + slackMs) return schedule;
  return { ...schedule, createdAt: now, endsAt: endsAt && endsAt - (createdAt - now) };
}

async function corrected(stored: Schedule, now: number): Promise<Schedule> {
  const schedule = begunByNow(stored.keptUntil ? { ...stored, keptUntil: undefined } : stored, now);
  const { nextAt, rule } = schedule;
  if (nextAt === undefined || rule.type === 'once') return schedule;
  // A paced loop has no run to compute, and never waits as long as the slack.
  const latest = (await runAfter(schedule, now + slackMs)) ?? now + slackMs;
  return nextAt > latest ? { ...schedule, nextAt: (await runAfter(schedule, now)) ?? now } : schedule;
}

export function recallHandler(store: Store): Handler {
  return recall.handledBy(async ({ now }, id) => {
    const stored = await getSchedule(store, id);
    const schedule = stored && (await corrected(stored, now));
    return schedule && schedule !== stored ? [stillThere(schedule), ...updateSchedule(schedule)] : undefined;
  });
}
