import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { deleteSchedules } from '../../schedule/operations.ts';
import { getSchedule, nextRun, type Schedule } from '../../schedule/records.ts';
import { scheduleTexts } from '../../schedule/texts.ts';
import { sql } from '../../store/database.ts';
import { NotFound, named, ownerInRootChat, sessionNamed } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import type { Page, ScheduleLine } from '../shapes.ts';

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
    timing: scheduleTexts.timing(schedule),
    person: named(schedule.person),
    nextAt: nextRun(schedule),
  }));
  return { items: await Promise.all(lines), next };
}

export async function deleteSchedule(core: Core, id: string): Promise<Handled> {
  const schedule = await getSchedule(core.store, id);
  if (!schedule) throw new NotFound(id);
  return deleteSchedules(core, await ownerInRootChat(core, schedule.sessionId), [id]);
}
