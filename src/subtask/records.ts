// What a parent and people can know about a subtask without loading it.
// Every follow-up raises `asked`, and a run ends or expires only if that has not moved, so neither can miss one.
import type { Actor } from '../session/actor.ts';
import { guarded, type Query, sql, sqlAfter } from '../store/database.ts';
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

export type Status = 'active' | 'completed' | 'error' | 'stopped';

/** How one run ended. */
export type Report = {
  id: string;
  name: string;
  task: string;
  run: number;
  status: Exclude<Status, 'active'>;
  result?: string;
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

export interface Worktree {
  /** The workspace at the top of the repository. */
  home: string;
  /** The repository's own folder, as it was when it was checked. */
  gitDir: string;
  name: string;
  /** Absent for one of 0.1.0, which lies in the checkout. */
  path?: string;
  /** The commit that it starts from. */
  base: string;
}

export interface Subtask {
  id: string;
  parentId: string;
  rootId: string;
  name: string;
  task: string;
  agent: string;
  status: Status;
  run: number;
  /** How many follow-ups it has been sent. */
  asked: number;
  /** The participants of the current run. */
  actor: Actor;
  startedAt: number;
  endedAt?: number;
  reportTo?: string;
  polled: boolean;
  /** A few words on its progress, for people only. */
  label?: string;
  worktree?: Worktree;
}

interface Row {
  id: string;
  parent_id: string;
  root_id: string;
  name: string;
  task: string;
  agent: string;
  status: Status;
  run: number;
  asked: number;
  actor: string;
  started_at: number;
  ended_at: number | null;
  report_to: string | null;
  polled: number;
  report: string | null;
  label: string | null;
  worktree: string | null;
}

/** `report` is that of the current run, so an active subtask has none. */
export type StoredSubtask = Subtask & { report?: Report };

function fromRow(row: Row): StoredSubtask {
  return {
    id: row.id,
    parentId: row.parent_id,
    rootId: row.root_id,
    name: row.name,
    task: row.task,
    agent: row.agent,
    status: row.status,
    run: row.run,
    asked: row.asked,
    actor: JSON.parse(row.actor),
    startedAt: row.started_at,
    endedAt: row.ended_at ?? undefined,
    reportTo: row.report_to ?? undefined,
    polled: row.polled === 1,
    report: row.report ? JSON.parse(row.report) : undefined,
    label: row.label ?? undefined,
    worktree: row.worktree ? JSON.parse(row.worktree) : undefined,
  };
}

const selectSubtasks = sqlAfter('SELECT t.*, name FROM subtasks t JOIN sessions USING (id)');

async function select(store: Store, query: Query): Promise<StoredSubtask[]> {
  return (await store.all<Row>(query)).map(fromRow);
}

export async function subtaskOf(store: Store, id: string): Promise<StoredSubtask | undefined> {
  return (await select(store, selectSubtasks`WHERE id = ${id}`))[0];
}

/** A missing id and someone else's get the same answer. */
export async function childOf(store: Store, parentId: string, id: string): Promise<StoredSubtask | undefined> {
  const subtask = await subtaskOf(store, id);
  return subtask?.parentId === parentId ? subtask : undefined;
}

export function childrenOf(store: Store, parentId: string): Promise<StoredSubtask[]> {
  return select(store, selectSubtasks`WHERE t.parent_id = ${parentId} ORDER BY created_at, name, id`);
}

/** Those that are running, and then the ones that ended last. */
export async function recentChildren(store: Store, parentId: string, ended: number): Promise<StoredSubtask[]> {
  // One statement, so that a child that ends meanwhile is neither missed nor listed twice.
  return select(
    store,
    selectSubtasks`
      WHERE t.parent_id = ${parentId} AND (status = 'active' OR id IN (
        SELECT id FROM subtasks WHERE parent_id = ${parentId} AND status <> 'active' ORDER BY ended_at DESC, id LIMIT ${ended}
      )) ORDER BY status <> 'active', created_at, name, id`,
  );
}

export function activeChildren(store: Store, parentId: string): Promise<StoredSubtask[]> {
  return select(
    store,
    selectSubtasks`
      WHERE t.parent_id = ${parentId} AND status = 'active' ORDER BY started_at, name, id`,
  );
}

/** A chat's running children, and the subtasks further down that were revived under a parent that has ended. */
export function topmostActive(store: Store, chatId: string): Promise<StoredSubtask[]> {
  return select(
    store,
    selectSubtasks`
      WHERE t.root_id = ${chatId} AND t.status = 'active' AND (
        t.parent_id = ${chatId} OR EXISTS (SELECT 1 FROM subtasks up WHERE up.id = t.parent_id AND up.status <> 'active')
      ) ORDER BY started_at, name, id`,
  );
}

export async function activeIds(store: Store, parentId: string): Promise<string[]> {
  const rows = await store.all<{ id: string }>(
    sql`SELECT id FROM subtasks WHERE parent_id = ${parentId} AND status = 'active'`,
  );
  return rows.map((row) => row.id);
}

export function insertSubtask(subtask: Omit<Subtask, 'name' | 'status' | 'run' | 'asked'>): Change {
  const { id, parentId, rootId, task, agent, actor, startedAt, reportTo, polled, worktree } = subtask;
  return sql`
    INSERT INTO subtasks (id, parent_id, root_id, task, agent, status, run, actor, started_at, report_to, polled, worktree)
    VALUES (
      ${id}, ${parentId}, ${rootId}, ${task}, ${agent}, 'active', 1, ${JSON.stringify(actor)}, ${startedAt},
      ${reportTo ?? null}, ${Number(polled)}, ${worktree ? JSON.stringify(worktree) : null}
    )`;
}

/** Begins the next run, unless one is under way. It is right whichever of the two it finds. */
export function recordAsked(id: string, actor: Actor, now: number): Change {
  return guarded`
    UPDATE subtasks SET
      run = CASE WHEN status = 'active' THEN run ELSE run + 1 END,
      actor = CASE WHEN status = 'active' THEN actor ELSE ${JSON.stringify(actor)} END,
      started_at = CASE WHEN status = 'active' THEN started_at ELSE ${now} END,
      status = 'active', asked = asked + 1, ended_at = NULL, report = NULL
    WHERE id = ${id}`;
}

export function recordReport({ id, asked }: Subtask, report: Report, now: number): Change {
  return guarded`
    UPDATE subtasks SET status = ${report.status}, report = ${JSON.stringify(report)}, ended_at = ${now}, label = NULL
    WHERE id = ${id} AND asked = ${asked} AND status = 'active'`;
}

/** From then on the subtask is gone for everyone, though its session is still to be deleted. */
export function recordExpired({ id, asked }: Subtask): Change {
  return guarded`DELETE FROM subtasks WHERE id = ${id} AND asked = ${asked}`;
}

export function recordLabel(id: string, label: string): Change {
  return sql`UPDATE subtasks SET label = ${label} WHERE id = ${id} AND status = 'active'`;
}

export function forgetWorktree(id: string): Change {
  return sql`UPDATE subtasks SET worktree = NULL WHERE id = ${id}`;
}
