// Background work is whatever a session starts that outlasts its turn. Each piece has one row here, whatever its kind.
// A feature keeps what is special to its kind in a table of its own, under the same id.
// Work is stopped by mail to the feature's handler, and its end is committed together with its report.

import type { Person } from '../chat.ts';
import { guarded, type Query, sql, sqlAfter } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import { type Change, type Store, topic } from '../store/store.ts';
import { type ActionKind, defineAction } from './actions.ts';
import type { Actor } from './actor.ts';
import { type Action, type Input, interrupted, type PostOptions, post } from './inbox.ts';
import { type Origin, storedOrigin, unknownOrigin } from './origin.ts';
import type { Session } from './records.ts';

export const workSchema: Schema = {
  name: 'errand_work',
  steps: [
    `CREATE TABLE errand_work (
      id TEXT PRIMARY KEY,
      kind TEXT NOT NULL,
      session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
      root_id TEXT NOT NULL,
      runs_in TEXT REFERENCES sessions ON DELETE CASCADE,
      title TEXT,
      actor TEXT NOT NULL,
      status TEXT NOT NULL DEFAULT 'active',
      run INTEGER NOT NULL DEFAULT 1,
      asked INTEGER NOT NULL DEFAULT 0,
      started_at BIGINT NOT NULL,
      ended_at BIGINT,
      detail TEXT,
      on_stop TEXT NOT NULL,
      pinned INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX errand_work_by_session ON errand_work (session_id, status);
    CREATE INDEX errand_work_by_own_session ON errand_work (runs_in);
    CREATE INDEX errand_work_running ON errand_work (root_id) WHERE status = 'active'`,
    'ALTER TABLE errand_work ADD COLUMN origin TEXT',
  ],
};

export type WorkStatus = 'active' | 'completed' | 'error' | 'stopped';

export interface Work {
  id: string;
  /** Such as `subtask`, `job`, `timer` or `workflow`. */
  kind: string;
  /** The session that started it, and that gets its report. */
  sessionId: string;
  rootId: string;
  /** Its own session, if it has one. It then bears that session's name, and its record goes with that session. */
  runsIn?: string;
  name: string;
  /** On whose behalf the current run is done. */
  actor: Actor;
  /** Whose words it was started with. */
  origin: Origin;
  status: WorkStatus;
  /** Counts from 1, and rises whenever ended work is reopened. */
  run: number;
  /** How often it has been asked for more. It ends only if this has not moved, so no request is missed. */
  asked: number;
  startedAt: number;
  endedAt?: number;
  /** A few words on its progress, for people only. */
  detail?: string;
  /** The name of the action that stops it. */
  onStop: string;
}

export interface WorkRow {
  id: string;
  kind: string;
  session_id: string;
  root_id: string;
  runs_in: string | null;
  name: string;
  actor: string;
  origin: string | null;
  status: WorkStatus;
  run: number;
  asked: number;
  started_at: number;
  ended_at: number | null;
  detail: string | null;
  on_stop: string;
}

/** A query for `WorkRow`s, given the rest of it, in which the table is `w`. A feature may add a table of its own. */
export function selectWork(columns = '', table = ''): typeof sql {
  return sqlAfter(`
    SELECT w.*, COALESCE(own.name, w.title) AS name ${columns && `, ${columns}`}
    FROM errand_work w LEFT JOIN sessions own ON own.id = w.runs_in ${table && `JOIN ${table} t ON t.id = w.id`}`);
}

export function workFromRow(row: WorkRow): Work {
  return {
    id: row.id,
    kind: row.kind,
    sessionId: row.session_id,
    rootId: row.root_id,
    runsIn: row.runs_in ?? undefined,
    name: row.name,
    actor: JSON.parse(row.actor),
    origin: storedOrigin(row.origin),
    status: row.status,
    run: row.run,
    asked: row.asked,
    startedAt: row.started_at,
    endedAt: row.ended_at ?? undefined,
    detail: row.detail ?? undefined,
    onStop: row.on_stop,
  };
}

const select = selectWork();

/** What a session has running. A chat also answers for the sessions in its tree that outlive the work above them. */
export async function runningWork(store: Store, { id, rootId }: Session): Promise<Work[]> {
  const rows = await store.all<WorkRow>(select`
    WHERE w.root_id = ${rootId} AND w.status = 'active' AND (w.session_id = ${id} OR (
      w.root_id = ${id} AND w.runs_in IS NOT NULL
      AND EXISTS (SELECT 1 FROM errand_work up WHERE up.runs_in = w.session_id AND up.status <> 'active')
    )) ORDER BY w.runs_in IS NULL, w.started_at, name, w.id`);
  return rows.map(workFromRow);
}

/** Whether the session has work that lives in one process, so that it should stay in that process. */
export async function isPinned(store: Pick<Store, 'all'>, sessionId: string): Promise<boolean> {
  const query = sql`SELECT 1 FROM errand_work WHERE session_id = ${sessionId} AND status = 'active' AND pinned = 1`;
  return (await store.all(query)).length > 0;
}

interface NewWork extends Pick<Work, 'id' | 'kind' | 'sessionId' | 'runsIn' | 'actor' | 'startedAt'> {
  /** For work without a session of its own. */
  name?: string;
  /** Default: unknown words from outside. */
  origin?: Origin;
  onStop: ActionKind<StopRequest>;
  /** It lives in the process that commits this. */
  pinned?: boolean;
}

export function startWork(work: NewWork): Change {
  const { id, kind, sessionId, runsIn, name, actor, origin = unknownOrigin, startedAt, onStop, pinned } = work;
  return sql`
    INSERT INTO errand_work (id, kind, session_id, root_id, runs_in, title, actor, origin, started_at, on_stop, pinned)
    VALUES (
      ${id}, ${kind}, ${sessionId}, (SELECT root_id FROM sessions WHERE id = ${sessionId}), ${runsIn ?? null},
      ${name ?? null}, ${JSON.stringify(actor)}, ${JSON.stringify(origin)}, ${startedAt}, ${onStop.name}, ${pinned ? 1 : 0}
    )`;
}

/** For work that has no history of its own to keep track of the words that it takes in. */
export function setWorkOrigin(id: string, origin: Origin): Change {
  return sql`UPDATE errand_work SET origin = ${JSON.stringify(origin)} WHERE id = ${id}`;
}

export function describeWork(id: string, detail: string): Change {
  return sql`UPDATE errand_work SET detail = ${detail} WHERE id = ${id} AND status = 'active'`;
}

/** Records a request for more. It joins the run that is under way, or else begins the next one as `actor`. */
export function askWork(id: string, actor: Actor, now: number): Change {
  return guarded`
    UPDATE errand_work SET
      run = CASE WHEN status = 'active' THEN run ELSE run + 1 END,
      actor = CASE WHEN status = 'active' THEN actor ELSE ${JSON.stringify(actor)} END,
      started_at = CASE WHEN status = 'active' THEN started_at ELSE ${now} END,
      status = 'active', asked = asked + 1, ended_at = NULL
    WHERE id = ${id}`;
}

/** It names the run and the requests that the stopper saw, so that a late stop hits nothing that began after it. */
export interface StopRequest extends Pick<Work, 'id' | 'run' | 'asked'> {
  /** Absent if the model or Errand itself stopped it. */
  by?: Person;
  /** The report is to wait for the next turn, and not open one. */
  quiet?: boolean;
}

/** The work with this id is no longer wanted, so whichever process has something alive for it can end that at once. */
export const workHalted = topic<string>('work.halted', 'shared');

export function stopWork(work: Work, how: Pick<StopRequest, 'by' | 'quiet'> = {}): Change[] {
  const { id, run, asked, sessionId, runsIn, onStop } = work;
  return [
    // The rows that were made for work of 0.1.0 lack the prefix, which `defineAction` adds.
    ...defineAction<StopRequest>(onStop).post(runsIn ?? sessionId, { id, run, asked, ...how }),
    runsIn ? interrupted(runsIn) : workHalted(id),
  ];
}

/** Stops work that `session` has running. A chat must not start talking about that, but a child has to wake to go on. */
export function stopAll(session: Session, work: readonly Work[], by?: Person): Change[] {
  return work.flatMap((each) => stopWork(each, { by, quiet: !session.parentId }));
}

/** What a session is told when its work ends: a notice for the model, or an action for the feature that started it. */
export type WorkReport =
  Action | (Pick<Input, 'source' | 'text' | 'origin' | 'actor' | 'data'> & Omit<PostOptions, 'key'>);

type Reporter = Pick<Work, 'id' | 'sessionId'> & Partial<Pick<Work, 'run'>>;

/** A notice's key. Its source is the key's group, so a feature can find the notices that are still unread. */
export const reportKey = (source: string, { id, run = 1 }: Pick<Reporter, 'id' | 'run'>): string =>
  `${source}:${id}:${run}`;

export function postReport(work: Reporter, report: WorkReport): Change[] {
  if ('handler' in report) return post(work.sessionId, report);
  const { dueAt, wakeAt, setAt, ...notice } = report;
  const key = reportKey(notice.source, work);
  return post(work.sessionId, { type: 'input', joins: 'same', ...notice }, { key, dueAt, wakeAt, setAt });
}

export const workEnded = defineAction('work.ended');

/** Has a session look again at whatever depends on its work, such as a call that waits for it. */
export function announceWorkEnded(sessionId: string): Change[] {
  return workEnded.post(sessionId, undefined, { key: workEnded.name });
}

function settle(record: Query, work: Reporter, report: WorkReport | undefined): Change[] {
  return [record, ...(report ? postReport(work, report) : []), ...announceWorkEnded(work.sessionId)];
}

/** Ends the current run and keeps its record. The commit fails if it has ended, or been asked for more, meanwhile. */
export function endWork(work: Work, status: Exclude<WorkStatus, 'active'>, now: number, report?: WorkReport): Change[] {
  const record = guarded`
    UPDATE errand_work SET status = ${status}, ended_at = ${now}, detail = NULL
    WHERE id = ${work.id} AND asked = ${work.asked} AND status = 'active'`;
  return settle(record, work, report);
}

/** Ends work that cannot be reopened, and so needs no record afterwards. */
export function dropWork(work: Reporter, report?: WorkReport): Change[] {
  return settle(sql`DELETE FROM errand_work WHERE id = ${work.id}`, work, report);
}

/** Deletes the record of ended work. The commit fails if it has been asked for more meanwhile. */
export function forgetWork({ id, asked }: Work): Change {
  return guarded`DELETE FROM errand_work WHERE id = ${id} AND asked = ${asked}`;
}

/**
 * SQL for one field of a JSON column, for schema steps that fill this table. PostgreSQL refuses to parse a NUL or half
 * of a surrogate pair, so those become other characters.
 */
export const jsonField = (column: string, field: string): string =>
  `(json(REPLACE(REPLACE(${column}, '\\u0000', '\\ufffd'), '\\ud', '\\u0')) ->> '${field}')`;
