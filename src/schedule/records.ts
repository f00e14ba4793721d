// A schedule is a row and exactly one timer, which is due at its next run or else at its end. Both change together.

import { hash } from 'node:crypto';
import { dropGrants } from '../authority/grants/grants.ts';
import type { Person } from '../chat.ts';
import { defineAction } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { withdraw } from '../session/inbox.ts';
import { type Origin, saidBy } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import { dropWork, jsonField, type StopRequest, startWork } from '../session/work.ts';
import { guarded, type Query, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { stableId } from '../util/ids.ts';

export const schedulesTable = `CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  created_at BIGINT NOT NULL,
  schedule TEXT NOT NULL
);
CREATE INDEX schedules_by_session ON schedules (session_id);
CREATE INDEX schedules_by_age ON schedules (created_at, id)`;

export const schedulesAsWork = `INSERT INTO work (id, kind, session_id, root_id, title, actor, started_at, on_stop)
SELECT s.id, 'timer', session_id, root_id, ${jsonField('schedule', 'kind')},
  '{"people":[' || ${jsonField('schedule', 'person')} || '],"unattended":true}', s.created_at, 'schedule.stop'
FROM schedules s JOIN sessions ON sessions.id = session_id`;

export type Rule =
  | { type: 'once' }
  | { type: 'cron'; cron: string }
  | { type: 'interval'; everyMs: number }
  /** The model sets each run. `forgot` says that it did not, and the next one is the fallback. */
  | { type: 'paced'; forgot?: boolean };

export interface Schedule {
  id: string;
  sessionId: string;
  /** A reminder is posted. A cron job, stored as `job`, and a loop open a turn. */
  kind: 'job' | 'loop' | 'reminder';
  text: string;
  /** Whose words `text` holds. Absent in what 0.1.0 stored. */
  origin?: Origin;
  rule: Rule;
  /** As it was when the schedule was made, so that a later change of the setting moves nothing that was approved. */
  zone: string;
  /** Whom it acts as, or who asked for the reminder. */
  person: Person;
  /** Whom it reminds, if that is someone else. */
  target?: Person;
  createdAt: number;
  /** Absent while a paced loop's turn has yet to set it. It may lie after the end. */
  nextAt?: number;
  endsAt?: number;
  /** Its end seemed to be long past, so it is kept until this time in case the clock is corrected. */
  keptUntil?: number;
  /** The ids of the work that its last turn left running. */
  started?: string[];
}

export const due = defineAction<string>('schedule.due');
export const stopRequested = defineAction<StopRequest>('schedule.stop');

export const dueKey = (id: string): string => `schedule.due:${id}`;
export const firedKey = (id: string): string => `schedule.fired:${id}`;

/** `key` is unique within the session, and the same after a crash. */
export const scheduleId = (session: Session, key: string): string =>
  stableId('t', session.id, String(session.createdAt), key);

export const scheduleOrigin = ({ origin, person }: Schedule): Origin => origin ?? { ...saidBy(person), byModel: true };

export const actorOf = ({ id, sessionId, person }: Schedule): Actor => ({
  people: [person],
  unattended: true,
  routine: { sessionId, id },
});

/** Gives nothing if it has no run left before its end. */
export function nextRun({ nextAt, endsAt = Infinity }: Pick<Schedule, 'nextAt' | 'endsAt'>): number | undefined {
  return nextAt !== undefined && nextAt <= endsAt ? nextAt : undefined;
}

/** Cron jobs are spread out so that they do not all start at once, but within the minute that people were told. */
const spreadMs = 30_000;

export function offsetMs({ id, kind, rule }: Pick<Schedule, 'id' | 'kind' | 'rule'>): number {
  return kind === 'job' && rule.type === 'cron' ? Number.parseInt(hash('sha256', id).slice(0, 8), 16) % spreadMs : 0;
}

function arm(schedule: Schedule): Change[] {
  const { id, sessionId, endsAt, keptUntil = endsAt } = schedule;
  const next = nextRun(schedule);
  return due.post(sessionId, id, {
    key: dueKey(id),
    dueAt: next === undefined ? keptUntil : next + offsetMs(schedule),
  });
}

export function insertSchedule(schedule: Schedule): Change[] {
  const { id, sessionId, createdAt } = schedule;
  const insert = sql`
    INSERT INTO schedules (id, session_id, created_at, schedule)
    VALUES (${id}, ${sessionId}, ${createdAt}, ${JSON.stringify(schedule)})`;
  const work = {
    id,
    sessionId,
    name: schedule.kind,
    actor: actorOf(schedule),
    origin: scheduleOrigin(schedule),
    startedAt: createdAt,
  };
  return [insert, startWork({ ...work, kind: 'timer', onStop: stopRequested }), ...arm(schedule)];
}

/** Only the schedule's own session may update it. If it has been deleted meanwhile, the new timer does nothing. */
export function updateSchedule(schedule: Schedule): Change[] {
  return [sql`UPDATE schedules SET schedule = ${JSON.stringify(schedule)} WHERE id = ${schedule.id}`, ...arm(schedule)];
}

/** Fails the commit if the schedule has been deleted since it was read. */
export function guardExists({ id }: Schedule): Change {
  return guarded`UPDATE schedules SET id = id WHERE id = ${id}`;
}

/** Unlike `cancelSchedule`, this leaves a run that has fired and still waits for its turn. */
export function finishSchedule({ id, sessionId }: Pick<Schedule, 'id' | 'sessionId'>): Change[] {
  return [sql`DELETE FROM schedules WHERE id = ${id}`, withdraw(sessionId, dueKey(id)), ...dropWork({ id, sessionId })];
}

export function cancelSchedule(schedule: Pick<Schedule, 'id' | 'sessionId'>): Change[] {
  return [
    ...finishSchedule(schedule),
    withdraw(schedule.sessionId, firedKey(schedule.id)),
    dropGrants({ sessionId: schedule.sessionId, task: schedule.id }),
  ];
}

async function select(store: Store, query: Query): Promise<Schedule[]> {
  return (await store.all<{ schedule: string }>(query)).map((row) => JSON.parse(row.schedule));
}

export async function getSchedule(store: Store, id: string): Promise<Schedule | undefined> {
  return (await select(store, sql`SELECT schedule FROM schedules WHERE id = ${id}`))[0];
}

export function schedulesOf(store: Store, sessionId: string): Promise<Schedule[]> {
  return select(store, sql`SELECT schedule FROM schedules WHERE session_id = ${sessionId} ORDER BY created_at, id`);
}

/** A chat sees those of its whole tree, and a subtask its own. */
export function visibleFrom(store: Store, { id }: Session): Promise<Schedule[]> {
  return select(
    store,
    sql`
      SELECT schedule FROM schedules
      WHERE session_id IN (SELECT id FROM sessions WHERE id = ${id} OR root_id = ${id}) ORDER BY created_at, id`,
  );
}
