// A run ends once: its notice is committed with the stop of its agents and the date of its own deletion.

import type { Core } from '../../core.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { runningWork, stopAll, type WorkReport } from '../../session/work.ts';
import type { Change } from '../../store/store.ts';
import { maskedJson } from '../../util/secrets.ts';
import { shorten } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { openToAll } from '../output/outputs.ts';
import { spill } from '../output/spills.ts';
import { agentsOf } from './agent-records.ts';
import { expiry } from './mail.ts';
import { endNotice } from './notice.ts';
import { notesOf, type Outcome, type Run, recordEnd, runOf } from './records.ts';
import { keepDays } from './settings.ts';

const longestResult = 100_000;
const previewLength = 4000;

/** The `data` of an input whose source is `workflow`. */
export type EndData = { id: string; name: string; stopped: boolean };

/** A long value goes to a file of the parent's, which outlasts the run. */
async function handOver(
  core: Core,
  { state, settings, now, signal }: Scope,
  { sessionId }: Run,
  outcome: Outcome,
): Promise<{ result?: string; file?: string; changes: readonly Change[] }> {
  const json = outcome.status === 'completed' ? outcome.value : undefined;
  const result = json && (json.startsWith('"') ? core.mask(JSON.parse(json)) : maskedJson(JSON.parse(json), core.mask));
  if (!result || result.length <= longestResult) return { result, changes: [] };
  const session = await core.sessions.get(sessionId);
  const saved = session && (await spill(core, { session, state, settings, now, signal }, result, openToAll));
  return saved
    ? { result: shorten(result, previewLength), file: saved.path, changes: saved.changes }
    : { result, changes: [] };
}

const deadline = ({ settings }: Scope, endedAt: number): number => endedAt + settings.get(keepDays) * dayMs;

function armExpiry(scope: Scope, endedAt: number): Change[] {
  return expiry.post(scope.session.id, undefined, {
    key: expiry.name,
    dueAt: deadline(scope, endedAt),
    setAt: endedAt,
  });
}

/** The setting may have changed since the deadline was set. */
export async function judgeExpiry({ store, sessions }: Core, scope: Scope): Promise<Change[]> {
  const endedAt = (await runOf(store, scope.session.id))?.endedAt;
  if (endedAt === undefined) return [];
  return deadline(scope, endedAt) > scope.now ? armExpiry(scope, endedAt) : sessions.remove(scope.session.id);
}

export async function endRun(core: Core, scope: Scope, run: Run, outcome: Outcome): Promise<Effect[]> {
  const { session, now } = scope;
  const { id, name, actor } = run;
  const { changes, ...value } = await handOver(core, scope, run, outcome);
  const [agents, notes] = await Promise.all([agentsOf(core.store, id), notesOf(core.store, id)]);
  const text = endNotice({ ...run, ...value, outcome, agents, notes, endedAt: now });
  const data: EndData = { id, name, stopped: outcome.status === 'stopped' };
  // Whoever stopped it knows, so that is not worth a turn of its own.
  const notice: WorkReport = { source: 'workflow', text, actor, data, wakeAt: data.stopped ? 'never' : undefined };
  return [
    ...recordEnd(run, outcome, now, notice),
    ...stopAll(session, await runningWork(core.store, session)),
    ...changes,
    ...armExpiry(scope, now),
  ];
}
