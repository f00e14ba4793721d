// What is stored of a run. Replay needs only the script, its arguments and the results in the order of release.
import type { Actor } from '../../session/actor.ts';
import { type Query, sql } from '../../store/database.ts';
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

export type Outcome =
  /** `value` is what the script returned, as JSON. */
  | { status: 'completed'; value?: string }
  | { status: 'error'; reason: string }
  /** `by` is the person's name. Absent if no person stopped it. */
  | { status: 'stopped'; by?: string };

export interface Run {
  id: string;
  name: string;
  parentId: string;
  rootId: string;
  actor: Actor;
  resumedFrom?: string;
  startedAt: number;
  /** Set when its parent is told, which is a step after the outcome is decided. */
  endedAt?: number;
  outcome?: Outcome;
}

interface RunRow {
  id: string;
  name: string;
  parent_id: string;
  root_id: string;
  actor: string;
  resumed_from: string | null;
  created_at: number;
  ended_at: number | null;
  outcome: string | null;
}

async function selectRuns(store: Store, query: Query): Promise<Run[]> {
  return (await store.all<RunRow>(query)).map((row) => ({
    id: row.id,
    name: row.name,
    parentId: row.parent_id,
    rootId: row.root_id,
    actor: JSON.parse(row.actor),
    resumedFrom: row.resumed_from ?? undefined,
    startedAt: row.created_at,
    endedAt: row.ended_at ?? undefined,
    outcome: row.outcome ? JSON.parse(row.outcome) : undefined,
  }));
}

export async function runOf(store: Store, id: string): Promise<Run | undefined> {
  const query = sql`
    SELECT id, name, parent_id, root_id, actor, resumed_from, created_at, ended_at, outcome
    FROM workflow_runs JOIN sessions USING (id) WHERE id = ${id}`;
  return (await selectRuns(store, query))[0];
}

/** Those of a chat and all of its subtasks. The cross join makes SQLite start from the few active runs. */
export function activeRuns(store: Store, rootId: string): Promise<Run[]> {
  const query = sql`
    SELECT s.id, name, parent_id, root_id, actor, resumed_from, created_at, ended_at, outcome
    FROM workflow_runs r CROSS JOIN sessions s
    WHERE ended_at IS NULL AND s.id = r.id AND root_id = ${rootId} ORDER BY created_at`;
  return selectRuns(store, query);
}

/** `args` is JSON. */
export interface Source {
  script: string;
  args: string;
}

export function sourceOf(store: Store, id: string): Promise<Source | undefined> {
  return store.get(sql`SELECT script, args FROM workflow_runs WHERE id = ${id}`);
}

export function insertRun(run: Pick<Run, 'id' | 'actor' | 'resumedFrom'>, { script, args }: Source): Change {
  return sql`
    INSERT INTO workflow_runs (id, actor, resumed_from, script, args)
    VALUES (${run.id}, ${JSON.stringify(run.actor)}, ${run.resumedFrom ?? null}, ${script}, ${args})`;
}

export function recordMeta(id: string, description: string, phases: readonly string[]): Change {
  return sql`UPDATE workflow_runs SET description = ${description}, phases = ${JSON.stringify(phases)} WHERE id = ${id}`;
}

/** The first outcome stands. */
export function recordOutcome(id: string, outcome: Outcome): Change {
  return sql`UPDATE workflow_runs SET outcome = ${JSON.stringify(outcome)} WHERE id = ${id} AND outcome IS NULL`;
}

export function recordEnd(id: string, now: number): Change[] {
  return [
    sql`UPDATE workflow_runs SET ended_at = ${now} WHERE id = ${id}`,
    sql`UPDATE workflow_agents SET status = 'cancelled', ended_at = ${now} WHERE run_id = ${id} AND released IS NULL`,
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
