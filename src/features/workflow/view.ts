// A run as people see it: a line in `/tasks`, and all that the console draws.

import type { Core } from '../../core.ts';
import type { Work } from '../../session/hooks.ts';
import { interrupted } from '../../session/inbox.ts';
import type { Session } from '../../session/records.ts';
import { language } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Store } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';
import type { Language } from '../../util/text.ts';
import { type AgentRecord, agentsOf } from './agent-records.ts';
import { decide } from './mail.ts';
import { activeRuns, type Note, notesOf, type Outcome, type Run, runOf, type Source } from './records.ts';
import { workflowTexts } from './texts.ts';

interface Phase {
  title: string;
  /** Absent until it is reached. */
  startedAt?: number;
}

interface RunView extends Run, Source {
  status: 'active' | Outcome['status'];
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
    store.get<Source & { description: string; phases: string }>(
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

/** Such as `Verify · 12/30 agents, 1 failed · 4 claims left`. */
async function progressOf(store: Store, id: string, tongue: Language): Promise<string> {
  const latest = async (kind: Note['kind']): Promise<string> => {
    const query = sql`SELECT text FROM workflow_notes WHERE run_id = ${id} AND kind = ${kind} ORDER BY id DESC LIMIT 1`;
    return oneLine((await store.get<{ text: string }>(query))?.text ?? '', 80);
  };
  const counts = await store.get<{ total: number; done: number; failed: number }>(sql`
    SELECT COUNT(*) AS total, COUNT(released) AS done, COUNT(CASE WHEN status = 'failed' THEN 1 END) AS failed
    FROM workflow_agents WHERE run_id = ${id}`);
  const agents = counts && workflowTexts.agentsDone(counts.done, counts.total, counts.failed)[tongue];
  return [await latest('phase'), agents, await latest('log')].filter(Boolean).join(' · ');
}

export async function runningWorkflows({ store, settings }: Core, session: Session): Promise<Work[]> {
  const runs = (await activeRuns(store, session.rootId)).filter(({ parentId }) => parentId === session.id);
  return Promise.all(
    runs.map(
      async ({ id, name, actor, startedAt }): Promise<Work> => ({
        id,
        kind: 'workflow',
        name,
        actor,
        startedAt,
        detail: await progressOf(store, id, (await settings.of(session)).get(language)),
        stop: (by) => [...decide(id, { status: 'stopped', by: by?.name }), interrupted(id)],
      }),
    ),
  );
}
