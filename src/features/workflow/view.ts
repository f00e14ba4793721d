// All that the console draws of a run.

import { sql } from '../../store/database.ts';
import type { Store } from '../../store/store.ts';
import { type AgentRecord, agentsOf } from './agent-records.ts';
import { type Note, notesOf, type Program, type Run, runOf } from './records.ts';

interface Phase {
  title: string;
  /** Absent until it is reached. */
  startedAt?: number;
}

interface RunView extends Run, Program {
  description: string;
  /** Those that `meta` declares, and then any others in the order reached. */
  phases: Phase[];
  agents: AgentRecord[];
  notes: Note[];
}

/** `sessionChanged` announces the run's id whenever this changes. */
export async function viewRun(store: Store, id: string): Promise<RunView | undefined> {
  const [run, row, agents, notes] = await Promise.all([
    runOf(store, id),
    store.get<Program & { description: string; phases: string }>(
      sql`SELECT description, phases, script, args FROM workflow_runs WHERE id = ${id}`,
    ),
    agentsOf(store, id),
    notesOf(store, id),
  ]);
  if (!run || !row) return undefined;
  const starts = new Map<string, number | undefined>(JSON.parse(row.phases).map((title: string) => [title, undefined]));
  for (const { kind, text, at } of notes) if (kind === 'phase') starts.set(text, starts.get(text) ?? at);
  for (const { phase, startedAt } of agents) if (phase) starts.set(phase, starts.get(phase) ?? startedAt);
  const phases = [...starts].map(([title, startedAt]) => ({ title, startedAt }));
  return { ...run, ...row, status: run.outcome?.status ?? 'active', phases, agents, notes };
}
