// What a parent and people can know about a subtask without loading it: its record as work, and a row of its own.

import { defineAction } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { type Origin, unknownOrigin } from '../session/origin.ts';
import {
  announceWorkEnded,
  askWork,
  endWork,
  type StopRequest,
  selectWork,
  startWork,
  type Work,
  type WorkReport,
  type WorkRow,
  type WorkStatus,
  workFromRow,
} from '../session/work.ts';
import { type Query, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';

export const subtasksTable = `CREATE TABLE subtasks (
  id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  parent_id TEXT NOT NULL,
  root_id TEXT NOT NULL,
  task TEXT NOT NULL,
  agent TEXT NOT NULL,
  status TEXT NOT NULL,
  run INTEGER NOT NULL,
  asked INTEGER NOT NULL DEFAULT 0,
  actor TEXT NOT NULL,
  started_at BIGINT NOT NULL,
  ended_at BIGINT,
  report_to TEXT,
  polled INTEGER NOT NULL,
  report TEXT,
  label TEXT,
  worktree TEXT
);
CREATE INDEX subtasks_by_parent ON subtasks (parent_id, status);
CREATE INDEX subtasks_running ON subtasks (root_id) WHERE status = 'active'`;

export const subtasksAsWork = `INSERT INTO errand_work
  (id, kind, session_id, root_id, runs_in, actor, status, run, asked, started_at, ended_at, detail, on_stop)
SELECT id, 'subtask', parent_id, root_id, id, actor, status, run, asked, started_at, ended_at, label, 'subtask.stop'
FROM subtasks;
DROP INDEX subtasks_by_parent;
DROP INDEX subtasks_running;
${['parent_id', 'root_id', 'status', 'run', 'asked', 'actor', 'started_at', 'ended_at', 'label']
  .map((column) => `ALTER TABLE subtasks DROP COLUMN ${column}`)
  .join(';\n')}`;

/** How one run ended. */
export type Report = {
  id: string;
  name: string;
  task: string;
  run: number;
  status: Exclude<WorkStatus, 'active'>;
  result?: string;
  /** That of the context from which it was written. Absent in what 0.1.0 stored. */
  origin?: Origin;
  /** Holds the whole of a result that was too long, of which `result` is then the start. */
  file?: string;
  reason?: string;
  /** The name of the person who stopped it. */
  stoppedBy?: string;
  /** It ran out of steps, or its last reply was cut off. */
  incomplete?: boolean;
  /** The tools whose calls were refused, once for each call. */
  refused?: readonly string[];
  tokens: number;
  toolCalls: number;
  durationMs: number;
  transcript?: string;
  /** A worktree that was kept, because it has changes. */
  worktree?: { path: string; branch: string };
};

export const reportOrigin = ({ origin }: Report): Origin => origin ?? unknownOrigin;

export interface Worktree {
  /** The workspace at the top of the repository. */
  home: string;
  /** The repository's own folder, as it was when it was checked. */
  gitDir: string;
  borrowed?: string[];
  name: string;
  /** Absent for one of 0.1.0, which lies in the checkout. */
  path?: string;
  /** The commit that it starts from. */
  base: string;
}

/** Its `sessionId` is its parent's. */
export interface Subtask extends Work {
  task: string;
  agent: string;
  /** The action that brings the parent each report, in place of a notice. */
  reportTo?: string;
  /** A client asks for its results, so no notice wakes the parent. */
  polled: boolean;
  /** That of the current run, so an active subtask has none. */
  report?: Report;
  worktree?: Worktree;
}

interface Row extends WorkRow {
  task: string;
  agent: string;
  report_to: string | null;
  polled: number;
  report: string | null;
  worktree: string | null;
}

export const stopRequested = defineAction<StopRequest>('subtask.stop');

const selectSubtasks = selectWork('t.task, t.agent, t.report_to, t.polled, t.report, t.worktree', 'subtasks');

async function select(store: Store, query: Query): Promise<Subtask[]> {
  return (await store.all<Row>(query)).map((row) => ({
    ...workFromRow(row),
    task: row.task,
    agent: row.agent,
    reportTo: row.report_to ?? undefined,
    polled: row.polled === 1,
    report: row.report ? JSON.parse(row.report) : undefined,
    worktree: row.worktree ? JSON.parse(row.worktree) : undefined,
  }));
}

export async function subtaskOf(store: Store, id: string): Promise<Subtask | undefined> {
  return (await select(store, selectSubtasks`WHERE w.id = ${id}`))[0];
}

/** A missing id and someone else's get the same answer. */
export async function childOf(store: Store, parentId: string, id: string): Promise<Subtask | undefined> {
  const subtask = await subtaskOf(store, id);
  return subtask?.sessionId === parentId ? subtask : undefined;
}

export function childrenOf(store: Store, parentId: string): Promise<Subtask[]> {
  return select(store, selectSubtasks`WHERE w.session_id = ${parentId} ORDER BY own.created_at, name, w.id`);
}

/** Those that are running, and then the ones that ended last. */
export function recentChildren(store: Store, parentId: string, ended: number): Promise<Subtask[]> {
  // It is one statement, so that a child that ends meanwhile is neither missed nor listed twice.
  const query = selectSubtasks`
    WHERE w.session_id = ${parentId} AND (w.status = 'active' OR w.id IN (
      SELECT id FROM errand_work WHERE session_id = ${parentId} AND kind = 'subtask' AND status <> 'active'
      ORDER BY ended_at DESC, id LIMIT ${ended}
    )) ORDER BY w.status <> 'active', own.created_at, name, w.id`;
  return select(store, query);
}

export async function activeIds(store: Store, parentId: string): Promise<string[]> {
  const rows = await store.all<{ id: string }>(
    sql`SELECT id FROM errand_work WHERE session_id = ${parentId} AND status = 'active' AND kind = 'subtask'`,
  );
  return rows.map((row) => row.id);
}

type NewSubtask = Pick<
  Subtask,
  'id' | 'sessionId' | 'actor' | 'origin' | 'startedAt' | 'task' | 'agent' | 'reportTo' | 'polled' | 'worktree'
>;

export function insertSubtask({ task, agent, reportTo, polled, worktree, ...work }: NewSubtask): Change[] {
  return [
    startWork({ ...work, kind: 'subtask', runsIn: work.id, onStop: stopRequested }),
    sql`
      INSERT INTO subtasks (id, task, agent, report_to, polled, worktree)
      VALUES (${work.id}, ${task}, ${agent}, ${reportTo ?? null}, ${Number(polled)}, ${worktree ? JSON.stringify(worktree) : null})`,
  ];
}

/** Begins the next run, unless one is under way. */
export function recordAsked({ id, sessionId }: Pick<Subtask, 'id' | 'sessionId'>, actor: Actor, now: number): Change[] {
  return [
    askWork(id, actor, now),
    sql`UPDATE subtasks SET report = NULL WHERE id = ${id}`,
    ...announceWorkEnded(sessionId),
  ];
}

export function recordEnd(subtask: Subtask, report: Report, now: number, notice: WorkReport | undefined): Change[] {
  return [
    ...endWork(subtask, report.status, now, notice),
    sql`UPDATE subtasks SET report = ${JSON.stringify(report)} WHERE id = ${subtask.id}`,
  ];
}

export function forgetWorktree(id: string): Change {
  return sql`UPDATE subtasks SET worktree = NULL WHERE id = ${id}`;
}
