// What is stored of a run. Replay needs only the script, its arguments and the results in the order of release.
import { defineAction } from '../../session/actions.ts';
import {
  endWork,
  jsonField,
  type StopRequest,
  selectWork,
  startWork,
  type Work,
  type WorkReport,
  type WorkRow,
  workFromRow,
} from '../../session/work.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import type { EventOf } from './sandbox/protocol.ts';

export const workflowTables = `CREATE TABLE workflow_runs (
  id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  actor TEXT NOT NULL,
  resumed_from TEXT,
  description TEXT NOT NULL DEFAULT '',
  phases TEXT NOT NULL DEFAULT '[]',
  ended_at BIGINT,
  outcome TEXT,
  script TEXT NOT NULL,
  args TEXT NOT NULL
);
CREATE INDEX workflow_runs_active ON workflow_runs (id) WHERE ended_at IS NULL;
CREATE TABLE workflow_agents (
  run_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  number INTEGER NOT NULL,
  fingerprint TEXT NOT NULL,
  label TEXT NOT NULL,
  phase TEXT,
  status TEXT NOT NULL,
  child_id TEXT,
  started_at BIGINT,
  ended_at BIGINT,
  tokens BIGINT NOT NULL DEFAULT 0,
  tool_calls INTEGER NOT NULL DEFAULT 0,
  released INTEGER,
  remark TEXT,
  result TEXT,
  PRIMARY KEY (run_id, number)
);
CREATE INDEX workflow_agents_by_fingerprint ON workflow_agents (run_id, fingerprint);
CREATE INDEX workflow_agents_by_child ON workflow_agents (child_id);
CREATE TABLE workflow_notes (
  id SERIAL KEY,
  run_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  at BIGINT NOT NULL,
  kind TEXT NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX workflow_notes_by_run ON workflow_notes (run_id, kind, id)`;

export const runsAsWork = `INSERT INTO errand_work (id, kind, session_id, root_id, runs_in, actor, status, started_at, ended_at, on_stop)
SELECT id, 'workflow', parent_id, root_id, id, actor,
  CASE WHEN ended_at IS NULL THEN 'active' ELSE ${jsonField('outcome', 'status')} END, created_at, ended_at, 'workflow.stop'
FROM workflow_runs JOIN sessions USING (id);
DROP INDEX workflow_runs_active;
ALTER TABLE workflow_runs DROP COLUMN actor;
ALTER TABLE workflow_runs DROP COLUMN ended_at`;

export const stopRequested = defineAction<StopRequest>('workflow.stop');

export type ScriptOutcome =
  /** `value` is what the script returned, as JSON. */
  | { status: 'completed'; value?: string }
  | { status: 'error'; reason: string }
  /** `by` is the person's name. Absent if no person stopped it. */
  | { status: 'stopped'; by?: string };

/** Its `sessionId` is its parent's. */
export interface Run extends Work {
  resumedFrom?: string;
  /** It is decided one step before the run ends and its parent is told. */
  outcome?: ScriptOutcome;
}

const selectRuns = selectWork('t.resumed_from, t.outcome', 'workflow_runs');

export async function runOf(store: Store, id: string): Promise<Run | undefined> {
  const row = await store.get<WorkRow & Record<'resumed_from' | 'outcome', string | null>>(
    selectRuns`WHERE w.id = ${id}`,
  );
  if (!row) return undefined;
  const outcome = row.outcome ? JSON.parse(row.outcome) : undefined;
  return { ...workFromRow(row), resumedFrom: row.resumed_from ?? undefined, outcome };
}

/** Counts those of a chat and all of its subtasks. */
export async function countActiveRuns(store: Store, rootId: string): Promise<number> {
  return (
    await store.all(
      sql`SELECT 1 FROM errand_work WHERE root_id = ${rootId} AND status = 'active' AND kind = 'workflow'`,
    )
  ).length;
}

/** `args` is JSON. */
export interface Program {
  script: string;
  args: string;
}

export function programOf(store: Store, id: string): Promise<Program | undefined> {
  return store.get(sql`SELECT script, args FROM workflow_runs WHERE id = ${id}`);
}

type NewRun = Pick<Run, 'id' | 'sessionId' | 'actor' | 'startedAt' | 'resumedFrom'> & Partial<Pick<Run, 'origin'>>;

export function insertRun({ resumedFrom, ...work }: NewRun, { script, args }: Program): Change[] {
  return [
    startWork({ ...work, kind: 'workflow', runsIn: work.id, onStop: stopRequested }),
    sql`INSERT INTO workflow_runs (id, resumed_from, script, args) VALUES (${work.id}, ${resumedFrom ?? null}, ${script}, ${args})`,
  ];
}

export function recordMeta(id: string, description: string, phases: readonly string[]): Change {
  return sql`UPDATE workflow_runs SET description = ${description}, phases = ${JSON.stringify(phases)} WHERE id = ${id}`;
}

/** The first outcome stands. */
export function recordOutcome(id: string, outcome: ScriptOutcome): Change {
  return sql`UPDATE workflow_runs SET outcome = ${JSON.stringify(outcome)} WHERE id = ${id} AND outcome IS NULL`;
}

export function recordEnd(run: Run, { status }: ScriptOutcome, now: number, notice: WorkReport): Change[] {
  return [
    ...endWork(run, status, now, notice),
    sql`UPDATE workflow_agents SET status = 'cancelled', ended_at = ${now} WHERE run_id = ${run.id} AND released IS NULL`,
  ];
}

export interface Note extends Omit<EventOf<'note'>, 'type'> {
  at: number;
}

export function insertNote(runId: string, { at, kind, text }: Note): Change {
  return sql`INSERT INTO workflow_notes (run_id, at, kind, text) VALUES (${runId}, ${at}, ${kind}, ${text})`;
}

export function notesOf(store: Store, runId: string): Promise<Note[]> {
  return store.all(sql`SELECT at, kind, text FROM workflow_notes WHERE run_id = ${runId} ORDER BY id`);
}

/** How many of a run's calls there are, and its latest phase and log line. */
export type Progress = Record<'total' | 'done' | 'failed', number> & Record<'phase' | 'log', string | null>;

export async function progressOf(store: Store, runId: string): Promise<Progress> {
  return (await store.get(sql`
    SELECT COUNT(*) AS total, COUNT(released) AS done, COUNT(CASE WHEN status = 'failed' THEN 1 END) AS failed,
      (SELECT text FROM workflow_notes WHERE run_id = ${runId} AND kind = 'phase' ORDER BY id DESC LIMIT 1) AS phase,
      (SELECT text FROM workflow_notes WHERE run_id = ${runId} AND kind = 'log' ORDER BY id DESC LIMIT 1) AS log
    FROM workflow_agents WHERE run_id = ${runId}`)) as Progress;
}
