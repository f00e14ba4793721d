import type { Core } from '../../core.ts';
import type { Asker, Handled } from '../../feature.ts';
import { type Control, controlSchedule, type Edit, editSchedule } from '../../schedule/editing.ts';
import { deleteSchedules } from '../../schedule/operations.ts';
import { getSchedule, nextRun, type Schedule } from '../../schedule/records.ts';
import { nameOfSource, scheduleTexts } from '../../schedule/texts.ts';
import { exactTime } from '../../schedule/times.ts';
import { sql } from '../../store/database.ts';
import { minuteMs } from '../../util/time.ts';
import { NotFound, named, ownerInRootChat, sessionNamed } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import type { Page, ScheduleLine } from '../shapes.ts';

function timesOf({ rule, zone, nextAt, endsAt }: Schedule): Pick<ScheduleLine, 'when' | 'until'> {
  if (rule.type === 'once') return { when: nextAt === undefined ? undefined : exactTime(nextAt, zone) };
  const until = endsAt === undefined ? 'never' : exactTime(endsAt, zone);
  if (rule.type === 'interval') return { when: `${Number((rule.everyMs / minuteMs).toFixed(3))}m`, until };
  return { when: rule.type === 'cron' ? rule.cron : undefined, until };
}

export async function listSchedules(core: Core, { before, id }: Cursor): Promise<Page<ScheduleLine>> {
  const rows = await core.store.all<{ schedule: string }>(sql`
    SELECT schedule FROM schedules WHERE (created_at, id) < (${before}, ${id})
    ORDER BY created_at DESC, id DESC LIMIT ${rowsToRead}`);
  const schedules = rows.map((row): Schedule => JSON.parse(row.schedule));
  const { items, next } = toPage(schedules, (schedule) => [schedule.createdAt, schedule.id]);
  const lines = items.map(async (schedule) => ({
    id: schedule.id,
    kind: schedule.kind,
    session: await sessionNamed(core, schedule.sessionId),
    text: schedule.text,
    source: schedule.source && nameOfSource(schedule.source),
    ...timesOf(schedule),
    paused: schedule.paused === true,
    timing: scheduleTexts.timing(schedule),
    person: named(schedule.person),
    nextAt: nextRun(schedule),
  }));
  return { items: await Promise.all(lines), next };
}

async function ownerAt(core: Core, id: string): Promise<Asker> {
  const schedule = await getSchedule(core.store, id);
  if (!schedule) throw new NotFound(id);
  return ownerInRootChat(core, schedule.sessionId);
}

export async function deleteSchedule(core: Core, id: string): Promise<Handled> {
  return deleteSchedules(core, await ownerAt(core, id), [id]);
}

export async function steerSchedule(core: Core, id: string, control: Control): Promise<Handled> {
  return controlSchedule(core, await ownerAt(core, id), id, control);
}

export async function changeSchedule(core: Core, id: string, edit: Edit): Promise<Handled> {
  return editSchedule(core, await ownerAt(core, id), id, edit);
}
