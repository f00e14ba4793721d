// The session tree, read one level at a time, with each session's details and the chart of when its children ran.
import { parseWithTables } from '../../adapters/markdown/parse.ts';
import type { Core } from '../../core.ts';
import { type AgentStatus, agentsOf } from '../../features/workflow/agent-records.ts';
import type { ScriptOutcome } from '../../features/workflow/records.ts';
import { viewRun } from '../../features/workflow/view.ts';
import type { Session } from '../../session/records.ts';
import { model } from '../../session/settings.ts';
import type { WorkStatus } from '../../session/work.ts';
import { sql, sqlAfter } from '../../store/database.ts';
import { type Report, subtaskOf } from '../../subtask/records.ts';
import { taskTexts } from '../../subtask/texts.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { demandSession, NotFound, named } from '../lookup.ts';
import { type Cursor, readCursor, rowsToRead, toPage } from '../paging.ts';
import type { Bar, Page, SessionDetail, SessionNode, State, TimeChart, Waiting } from '../shapes.ts';
import { showCard } from './cards.ts';
import { readTimeline } from './timeline.ts';

interface NodeRow extends Pick<Session, 'id' | 'kind' | 'name' | 'parentId' | 'rootId' | 'createdAt' | 'updatedAt'> {
  address: string;
  busy: number;
  status?: WorkStatus;
  label?: string;
  startedAt?: number;
  endedAt?: number;
  outcome?: string;
  anyChild?: 1;
  activeChild?: 1;
}

/** A query for `NodeRow`s, given the rest of it, in which the table is `s`. */
const selectNodes = sqlAfter(`
  SELECT s.id, s.kind, s.name, s.parent_id, s.root_id, s.busy, s.created_at, s.updated_at,
    t.status, t.detail AS label, t.started_at, t.ended_at, w.outcome,
    (SELECT address FROM sessions WHERE id = s.root_id) AS address,
    (SELECT 1 FROM sessions WHERE parent_id = s.id LIMIT 1) AS any_child,
    (SELECT 1 FROM errand_work WHERE root_id = s.root_id AND status = 'active' AND kind <> 'timer'
      AND s.id IN (session_id, root_id) LIMIT 1) AS active_child
  FROM sessions s LEFT JOIN errand_work t ON t.id = s.id LEFT JOIN workflow_runs w ON w.id = s.id`);

function stateOf({ kind, status, outcome, busy }: NodeRow): State {
  if (kind === 'workflow') return outcome ? (JSON.parse(outcome) as ScriptOutcome).status : 'active';
  return status ?? (busy ? 'active' : 'idle');
}

/** Each of these sessions that has an open card at or under it. An approval outranks a question. */
async function waitingAmong({ store, cards, sessions }: Core, rows: readonly NodeRow[]): Promise<Map<string, Waiting>> {
  const waiting = new Map<string, Waiting>();
  if (!(await store.get(sql`SELECT id FROM cards LIMIT 1`))) return waiting;
  for (const rootId of new Set(rows.map((row) => row.rootId))) {
    for (const { sessionId, kind } of await cards.ofTree(rootId)) {
      const session = await sessions.get(sessionId);
      for (const { id } of session ? await sessions.lineage(session) : [])
        if (waiting.get(id) !== 'approval') waiting.set(id, kind);
    }
  }
  return waiting;
}

async function toNodes(core: Core, rows: readonly NodeRow[]): Promise<SessionNode[]> {
  const waiting = await waitingAmong(core, rows);
  return rows.map((row) => {
    const { id, kind, name, parentId, label, createdAt, updatedAt } = row;
    const children = { hasChildren: Boolean(row.anyChild), hasActiveChildren: Boolean(row.activeChild) };
    const standing = { state: stateOf(row), label, waitingFor: waiting.get(id) };
    return {
      id,
      kind,
      name,
      parentId,
      address: JSON.parse(row.address),
      ...standing,
      ...children,
      createdAt,
      updatedAt,
    };
  });
}

/** Chats by their last activity, or one session's children by age. */
export async function listSessions(core: Core, { before, id }: Cursor, parent?: string): Promise<Page<SessionNode>> {
  const rows = await core.store.records<NodeRow>(
    parent
      ? selectNodes`
        WHERE s.parent_id = ${parent} AND (s.created_at, s.id) < (${before}, ${id})
        ORDER BY s.created_at DESC, s.id DESC LIMIT ${rowsToRead}`
      : selectNodes`
        WHERE s.depth = 0 AND s.id = s.root_id AND (s.updated_at, s.id) < (${before}, ${id})
        ORDER BY s.updated_at DESC, s.id DESC LIMIT ${rowsToRead}`,
  );
  const { items, next } = toPage(rows, (row) => [parent ? row.createdAt : row.updatedAt, row.id]);
  return { items: await toNodes(core, items), next };
}

/** A report's reason is written for the parent's model. The journal has a failure's cause in every language. */
async function whyEnded(core: Core, { id, status, reason, stoppedBy }: Report): Promise<Text | undefined> {
  if (status === 'stopped') return taskTexts.stoppedBy(stoppedBy);
  if (!reason) return undefined;
  const { items } = await readTimeline(core, id, readCursor());
  const causes = items.flatMap((item) => (item.type === 'failed' ? item.reason : []));
  return causes.find(({ en }) => en === reason) ?? inBoth(reason);
}

async function subtaskDetail(core: Core, { id }: Session): Promise<SessionDetail['subtask']> {
  const subtask = await subtaskOf(core.store, id);
  if (!subtask) return undefined;
  const { task, agent, report, reportTo } = subtask;
  const result = report?.result ? parseWithTables(core.mask(report.result)) : undefined;
  const why = report && (await whyEnded(core, report));
  return { task, agent, result, reason: report?.reason, why, takesFollowUps: !reportTo };
}

async function workflowDetail({ store }: Core, { id, kind }: Session): Promise<SessionDetail['workflow']> {
  const run = kind === 'workflow' ? await viewRun(store, id) : undefined;
  if (!run) return undefined;
  const { description, script, notes, outcome } = run;
  const failure = outcome?.status === 'error' ? outcome.reason : undefined;
  return { description, script, notes, result: outcome?.status === 'completed' ? outcome.value : failure };
}

export async function showSession(core: Core, id: string): Promise<SessionDetail> {
  const session = await demandSession(core, id);
  const [node] = await toNodes(core, await core.store.records<NodeRow>(selectNodes`WHERE s.id = ${id}`));
  if (!node) throw new NotFound(id);
  const cards = await (session.parentId ? core.cards.ofSession(id) : core.cards.ofTree(id));
  return {
    ...node,
    ancestors: (await core.sessions.lineage(session)).slice(1).reverse().map(named),
    model: (await core.settings.of(session)).get(model),
    cards: await Promise.all(cards.map((card) => showCard(core, card))),
    subtask: await subtaskDetail(core, session),
    workflow: await workflowDetail(core, session),
  };
}

const mostChildren = 40;
const mostBars = 300;

const stateOfAgent: Readonly<Record<AgentStatus, State>> = {
  queued: 'idle',
  running: 'active',
  completed: 'completed',
  reused: 'completed',
  failed: 'error',
  cancelled: 'stopped',
};

/** A run remembers its agents after their subtasks have deleted themselves. */
async function agentBars({ store, sessions }: Core, runId: string, depth: number): Promise<Bar[]> {
  const living = new Set((await sessions.children(runId)).map(({ id }) => id));
  return (await agentsOf(store, runId)).flatMap(({ number, label, phase, status, childId, startedAt, endedAt }) => {
    if (startedAt === undefined) return [];
    const sessionId = childId && living.has(childId) ? childId : undefined;
    const key = `${runId}.${number}`;
    return {
      key,
      name: label,
      kind: 'subtask',
      sessionId,
      phase,
      depth,
      state: stateOfAgent[status],
      startedAt,
      endedAt,
    };
  });
}

async function barsUnder(core: Core, { id, kind }: { id: string; kind: string }, depth: number): Promise<Bar[]> {
  if (kind === 'workflow') return agentBars(core, id, depth);
  const children = await core.store.records<NodeRow>(
    selectNodes`WHERE s.parent_id = ${id} ORDER BY s.created_at DESC, s.id DESC LIMIT ${mostChildren}`,
  );
  const bars: Bar[] = [];
  for (const child of children) {
    if (bars.length >= mostBars) break;
    const below = child.anyChild || child.kind === 'workflow' ? await barsUnder(core, child, depth + 1) : [];
    const { id: key, name, createdAt, startedAt = createdAt, endedAt } = child;
    const bar = { key, sessionId: key, name, kind: child.kind, depth, state: stateOf(child), startedAt, endedAt };
    bars.unshift(bar, ...below);
  }
  return bars;
}

export async function readChart(core: Core, id: string): Promise<TimeChart> {
  return { now: core.clock.now(), bars: await barsUnder(core, await demandSession(core, id), 0) };
}
