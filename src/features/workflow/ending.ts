// A run ends once: its notice is committed with the stop of its agents and the date of its own deletion.

import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { runningWork, stopAll, type WorkReport } from '../../session/work.ts';
import type { Change } from '../../store/store.ts';
import { maskedJson } from '../../util/secrets.ts';
import { shorten } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { openToAll } from '../output/outputs.ts';
import { spill } from '../output/spills.ts';
import { type AgentRecord, type AgentStatus, agentsOf } from './agent-records.ts';
import { expiry } from './mail.ts';
import { type Note, notesOf, type Run, recordEnd, runOf, type ScriptOutcome } from './records.ts';

const mostListed = 20;

interface EndedRun extends Run {
  outcome: ScriptOutcome;
  endedAt: number;
  /** The return value, or a preview of what is in `file`. */
  result?: string;
  file?: string;
  agents: readonly AgentRecord[];
  notes: readonly Note[];
}

function list(of: string, lines: readonly string[]): Framed | false {
  const rest = lines.length > mostListed ? [`and ${lines.length - mostListed} more`] : [];
  return lines.length > 0 && frame('result', { of }, [...lines.slice(0, mostListed), ...rest].join('\n'));
}

/** All that a script or an agent wrote is inside a result frame, so the model takes none of it for Errand's words. */
function endNotice({ id, name, outcome, result, file, agents, notes, startedAt, endedAt }: EndedRun): Framed {
  const those = (...statuses: AgentStatus[]): AgentRecord[] => agents.filter(({ status }) => statuses.includes(status));
  const count = (...statuses: AgentStatus[]): number | undefined => those(...statuses).length || undefined;
  const remarks = (...statuses: AgentStatus[]): string[] =>
    those(...statuses).flatMap(({ label, remark }) => (remark ? `${label}: ${remark}` : []));
  const attributes = {
    type: 'workflow',
    id,
    name,
    status: outcome.status,
    by: outcome.status === 'stopped' ? (outcome.by ?? 'the model') : undefined,
    agents: agents.length,
    reused: count('reused'),
    failed: count('failed'),
    cancelled: count('queued', 'running'),
    tokens: agents.reduce((sum, { tokens }) => sum + tokens, 0),
    toolCalls: agents.reduce((sum, { toolCalls }) => sum + toolCalls, 0),
    seconds: Math.round((endedAt - startedAt) / 1000),
  };
  const throws = notes.filter(({ kind }) => kind === 'problem').map(({ text }) => text);
  const worthResuming = outcome.status === 'error' && count('completed', 'reused') !== undefined;
  return nest('notice', attributes, [
    result !== undefined && frame('result', { file }, result),
    file !== undefined && plain('That is only the start. read_output has the whole file.'),
    outcome.status === 'error' && frame('result', { of: 'error' }, outcome.reason),
    list('failed agents', remarks('failed')),
    list('throws that became null', throws),
    list('remarks on agents', remarks('completed', 'reused')),
    worthResuming && plain('To keep the finished results, run the mended script with resumeFromRunId.'),
  ]);
}

export const keepDays: Setting<number> = {
  key: 'workflow.keepDays',
  type: number({ min: 0 }),
  default: 7,
  appliesTo: 'all',
  help: { en: 'Days for which an ended workflow can be resumed', zh: '已结束的工作流保留多少天以便续跑' },
  changed: ({ id, kind }) => (kind === 'workflow' ? expiry.post(id) : []),
};

const longestResult = 100_000;
const previewLength = 4000;

/** The `data` of an input whose source is `workflow`. */
export type EndData = { id: string; name: string; stopped: boolean };

/** A long value goes to a file of the parent's, which outlasts the run. */
async function saveResult(
  core: Core,
  { state, settings, now, signal }: Scope,
  { sessionId, origin }: Run,
  outcome: ScriptOutcome,
): Promise<{ result?: string; file?: string; changes: readonly Change[] }> {
  const json = outcome.status === 'completed' ? outcome.value : undefined;
  const result = json && (json.startsWith('"') ? core.mask(JSON.parse(json)) : maskedJson(JSON.parse(json), core.mask));
  if (!result || result.length <= longestResult) return { result, changes: [] };
  const session = await core.sessions.get(sessionId);
  const saved = session && (await spill(core, { session, state, settings, now, signal }, result, openToAll, origin));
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
export async function expireIfDue({ store, sessions }: Core, scope: Scope): Promise<Change[]> {
  const endedAt = (await runOf(store, scope.session.id))?.endedAt;
  if (endedAt === undefined) return [];
  return deadline(scope, endedAt) > scope.now ? armExpiry(scope, endedAt) : sessions.remove(scope.session.id);
}

export async function endRun(core: Core, scope: Scope, run: Run, outcome: ScriptOutcome): Promise<Effect[]> {
  const { session, now } = scope;
  const { id, name, actor, origin } = run;
  const { changes, ...value } = await saveResult(core, scope, run, outcome);
  const [agents, notes] = await Promise.all([agentsOf(core.store, id), notesOf(core.store, id)]);
  const text = endNotice({ ...run, ...value, outcome, agents, notes, endedAt: now });
  const data: EndData = { id, name, stopped: outcome.status === 'stopped' };
  // Whoever stopped it knows, so that is not worth a turn of its own.
  const notice: WorkReport = {
    source: 'workflow',
    text,
    origin,
    actor,
    data,
    wakeAt: data.stopped ? 'never' : undefined,
  };
  return [
    ...recordEnd(run, outcome, now, notice),
    ...stopAll(session, await runningWork(core.store, session)),
    ...changes,
    ...armExpiry(scope, now),
  ];
}
