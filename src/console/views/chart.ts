// When each subtask and workflow under a session ran.
import type { Core } from '../../core.ts';
import { type AgentStatus, agentsOf } from '../../features/workflow/agent-records.ts';
import { demandSession } from '../lookup.ts';
import type { Bar, State, TimeChart } from '../shapes.ts';
import { type NodeRow, selectNodes, stateOf } from './sessions.ts';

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
    const state = stateOfAgent[status];
    return {
      key: `${runId}.${number}`,
      name: label,
      kind: 'subtask',
      sessionId,
      phase,
      depth,
      state,
      startedAt,
      endedAt,
    };
  });
}

async function barsUnder(core: Core, { id, kind }: { id: string; kind: string }, depth: number): Promise<Bar[]> {
  if (kind === 'workflow') return agentBars(core, id, depth);
  const children = await core.store.all<NodeRow>(
    selectNodes`WHERE s.parent_id = ${id} ORDER BY s.created_at DESC, s.id DESC LIMIT ${mostChildren}`,
  );
  const bars: Bar[] = [];
  for (const child of children) {
    if (bars.length >= mostBars) break;
    const below = child.any_child || child.kind === 'workflow' ? await barsUnder(core, child, depth + 1) : [];
    const times = { startedAt: child.started_at ?? child.created_at, endedAt: child.ended_at ?? undefined };
    const { id: key, name } = child;
    bars.unshift({ key, sessionId: key, name, kind: child.kind, depth, state: stateOf(child), ...times }, ...below);
  }
  return bars;
}

export async function readChart(core: Core, id: string): Promise<TimeChart> {
  return { now: core.clock.now(), bars: await barsUnder(core, await demandSession(core, id), 0) };
}
