// What a parent and people can know about a subtask without loading it.
import type { Actor } from '../session/actor.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';

export const subtasksTable = `CREATE TABLE subtasks (
  id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  task TEXT NOT NULL,
  status TEXT NOT NULL,
  run INTEGER NOT NULL,
  actor TEXT NOT NULL,
  started_at BIGINT NOT NULL,
  report_to TEXT,
  report TEXT
)`;

export type Status = 'active' | 'completed' | 'error' | 'stopped';

/** How one run ended. */
export type Report = {
  id: string;
  name: string;
  task: string;
  run: number;
  status: Exclude<Status, 'active'>;
  result?: string;
  reason?: string;
  tokens: number;
  toolCalls: number;
  durationMs: number;
};

export interface Subtask {
  id: string;
  name: string;
  task: string;
  status: Status;
  run: number;
  /** The participants of the current run. */
  actor: Actor;
  startedAt: number;
  reportTo?: string;
}

interface Row {
  id: string;
  name: string;
  task: string;
  status: Status;
  run: number;
  actor: string;
  started_at: number;
  report_to: string | null;
}

function fromRow({ id, name, task, status, run, actor, started_at, report_to }: Row): Subtask {
  return {
    id,
    name,
    task,
    status,
    run,
    actor: JSON.parse(actor),
    startedAt: started_at,
    reportTo: report_to ?? undefined,
  };
}

export async function subtaskOf(store: Store, id: string): Promise<Subtask | undefined> {
  const row = await store.get<Row>(
    sql`SELECT subtasks.*, name FROM subtasks JOIN sessions USING (id) WHERE id = ${id}`,
  );
  return row && fromRow(row);
}

export async function activeChildren(store: Store, parentId: string): Promise<Subtask[]> {
  const rows = await store.all<Row>(sql`
    SELECT subtasks.*, name FROM subtasks JOIN sessions USING (id) WHERE parent_id = ${parentId} AND status = 'active'`);
  return rows.map(fromRow);
}

export function insertSubtask({ id, task, status, run, actor, startedAt, reportTo }: Subtask): Change {
  return sql`
    INSERT INTO subtasks (id, task, status, run, actor, started_at, report_to)
    VALUES (${id}, ${task}, ${status}, ${run}, ${JSON.stringify(actor)}, ${startedAt}, ${reportTo ?? null})`;
}

export function recordReport(report: Report): Change {
  return sql`UPDATE subtasks SET status = ${report.status}, report = ${JSON.stringify(report)} WHERE id = ${report.id}`;
}
