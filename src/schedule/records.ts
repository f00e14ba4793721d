// A schedule is a row and a timer, which is due at its next run or else at its end. Both change together.

import { hash } from 'node:crypto';
import { dropGrants } from '../authority/grants/grants.ts';
import { withdrawOffer } from '../authority/unattended.ts';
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
import { dayMs, minuteMs } from '../util/time.ts';

export const schedulesTable = `CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  created_at BIGINT NOT NULL,
  schedule TEXT NOT NULL
);
CREATE INDEX schedules_by_session ON schedules (session_id);
CREATE INDEX schedules_by_age ON schedules (created_at, id)`;

export const schedulesAsWork = `INSERT INTO errand_work (id, kind, session_id, root_id, title, actor, started_at, on_stop)
SELECT s.id, 'timer', session_id, root_id, ${jsonField('schedule', 'kind')},
  '{"people":[' || ${jsonField('schedule', 'person')} || '],"unattended":true}', s.created_at, 'schedule.stop'
FROM schedules s JOIN sessions ON sessions.id = session_id`;

/** A `note` is what a schedule remembers from one run to the next. */
export const revisionsAndNotes = `ALTER TABLE schedules ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE TABLE errand_schedule_notes (
  schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
  name TEXT NOT NULL,
  note TEXT NOT NULL,
  PRIMARY KEY (schedule_id, name)
)`;

export const lifetimeDays = 7;
export const lifetimeMs = lifetimeDays * dayMs;

/** What a watch looks at. With `only`, the address may be redirected to no other hosts. */
export type Source = { url: string; only?: string[] } | { command: string; sandboxed?: boolean };

export type Rule =
  | { type: 'once' }
  | { type: 'cron'; cron: string }
  | { type: 'interval'; everyMs: number }
  /** It has no times, and runs when a request comes. */
  | { type: 'called' }
  /** The model sets each run. `forgot` says that it did not, and the next one is the fallback. */
  | { type: 'paced'; forgot?: boolean };

export interface Schedule {
  id: string;
  sessionId: string;
  /** A reminder is posted. A cron job, stored as `job`, and a loop open a turn. A watch and a hook wait for an event. */
  kind: 'job' | 'loop' | 'reminder' | 'watch' | 'hook';
  /** Empty for a watch that has no prompt. */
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
  /** Each run has a session of its own, and only its result is posted. */
  fresh?: boolean;
  /** The chat that gets its results, if that is not its own. */
  to?: Pick<Session, 'id' | 'name'>;
  source?: Source;
  /** How many of a watch's checks in a row have failed. */
  failures?: number;
  paused?: boolean;
  /** A one-off that has fired stays, with its grants, until that run is over and cannot be allowed again. */
  spent?: boolean;
  /** Its creator has been asked whether to keep it past its end. */
  keepOffered?: boolean;
  /** Rises with each update. */
  revision?: number;
}

export const due = defineAction<string>('schedule.due');
export const endingSoon = defineAction<string>('schedule.endingSoon');
/** The schedule with this id was deleted, or has passed to someone else, so what was under way for it ends. */
export const cancelled = defineAction<string>('schedule.cancelled');
export const runRequested = defineAction<string>('schedule.run');
export const stopRequested = defineAction<StopRequest>('schedule.stop');

export const dueKey = (id: string): string => `schedule.due:${id}`;
const endingKey = (id: string): string => `schedule.endingSoon:${id}`;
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

/** Gives nothing if it is paused, or has no run left before its end. */
export function nextRun({ nextAt, endsAt = Infinity, paused }: Schedule): number | undefined {
  return !paused && nextAt !== undefined && nextAt <= endsAt ? nextAt : undefined;
}

/** Cron jobs are spread out so that they do not all start at once, but within the minute that people were told. */
const spreadMs = 30_000;

export function offsetMs({ id, kind, rule }: Pick<Schedule, 'id' | 'kind' | 'rule'>): number {
  return kind === 'job' && rule.type === 'cron' ? Number.parseInt(hash('sha256', id).slice(0, 8), 16) % spreadMs : 0;
}

/** When its timer is due, if it has one. */
export function timerOf(schedule: Schedule): number | undefined {
  const { endsAt, keptUntil = endsAt } = schedule;
  const next = nextRun(schedule);
  return next === undefined ? keptUntil : next + offsetMs(schedule);
}

/** A job with the default lifetime can be kept on its last day. That lifetime began before its card was answered. */
export function isKeepable({ kind, createdAt, endsAt = Infinity, keepOffered }: Schedule): boolean {
  const shortByMs = lifetimeMs - (endsAt - createdAt);
  return kind === 'job' && !keepOffered && shortByMs > -minuteMs && shortByMs < dayMs;
}

export function armAt({ id, sessionId }: Pick<Schedule, 'id' | 'sessionId'>, dueAt: number | undefined): Change[] {
  return dueAt === undefined ? [withdraw(sessionId, dueKey(id))] : due.post(sessionId, id, { key: dueKey(id), dueAt });
}

function arm(schedule: Schedule): Change[] {
  const { id, sessionId, endsAt = 0 } = schedule;
  const lastDay = { key: endingKey(id), dueAt: endsAt - dayMs };
  return [
    ...armAt(schedule, timerOf(schedule)),
    ...(isKeepable(schedule) ? endingSoon.post(sessionId, id, lastDay) : []),
  ];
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

/** Fails the commit if the schedule has been changed or deleted since it was read. */
export function updateSchedule(schedule: Schedule): Change[] {
  const { id, revision: read = 0 } = schedule;
  const revision = read + 1;
  const update = guarded`
    UPDATE schedules SET schedule = ${JSON.stringify({ ...schedule, revision })}, revision = ${revision}
    WHERE id = ${id} AND revision = ${read}`;
  return [update, ...arm(schedule)];
}

export function guardUnchanged({ id, revision = 0 }: Schedule): Change {
  return guarded`UPDATE schedules SET id = id WHERE id = ${id} AND revision = ${revision}`;
}

/** Unlike `cancelSchedule`, this leaves a run that has fired and still waits for its turn. */
export function finishSchedule({ id, sessionId }: Pick<Schedule, 'id' | 'sessionId'>): Change[] {
  return [
    sql`DELETE FROM schedules WHERE id = ${id}`,
    withdraw(sessionId, dueKey(id)),
    withdraw(sessionId, endingKey(id)),
    dropGrants({ sessionId, task: id }),
    ...withdrawOffer.post(sessionId, id),
    ...dropWork({ id, sessionId }),
  ];
}

export function cancelSchedule(schedule: Pick<Schedule, 'id' | 'sessionId'>): Change[] {
  const { id, sessionId } = schedule;
  return [...finishSchedule(schedule), withdraw(sessionId, firedKey(id)), ...cancelled.post(sessionId, id)];
}

/** Something that each schedule may remember. It is kept beside the row, which every list reads. */
export function scheduleNote<Note>(name: string): {
  get(store: Store, id: string): Promise<Note | undefined>;
  set(id: string, note: Note): Change;
  drop(id: string): Change;
} {
  return {
    async get(store, id) {
      const query = sql`SELECT note FROM errand_schedule_notes WHERE schedule_id = ${id} AND name = ${name}`;
      const row = await store.get<{ note: string }>(query);
      return row && JSON.parse(row.note);
    },
    set: (id, note) => sql`
      INSERT INTO errand_schedule_notes (schedule_id, name, note) SELECT id, ${name}, ${JSON.stringify(note)} FROM schedules
      WHERE id = ${id} ON CONFLICT (schedule_id, name) DO UPDATE SET note = excluded.note`,
    drop: (id) => sql`DELETE FROM errand_schedule_notes WHERE schedule_id = ${id} AND name = ${name}`,
  };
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
