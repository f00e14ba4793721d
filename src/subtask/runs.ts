// A run ends once: its report is committed with the notice to its parent.
import { revokeGrants } from '../authority/grants.ts';
import type { Person } from '../base/chat.ts';
import type { Core } from '../core.ts';
import { subtaskPrompts } from '../prompts/subtasks.ts';
import type { Ending } from '../session/events.ts';
import { variable } from '../session/history.ts';
import { announceWorkEnded, type Effect, errandKind, type Scope, type Work } from '../session/hooks.ts';
import { interrupted, isInput, post, readInbox, reschedule } from '../session/inbox.ts';
import type { Session } from '../session/records.ts';
import type { Turn } from '../session/state.ts';
import { everythingOpen, stopEffects } from '../session/stop.ts';
import { armExpiry } from './expiry.ts';
import { activeChildren, type Report, recordReport, subtaskOf } from './records.ts';
import { gatherMs } from './settings.ts';

/** What the run has spent in its turns so far. */
const tally = variable<{ tokens: number; toolCalls: number }>('subtask.tally');

export const stopRun = errandKind<{ by?: Person }>('subtask.stop');

export async function runningChildren(core: Core, parent: Session): Promise<Work[]> {
  return (await activeChildren(core.store, parent.id)).map(({ id, name, actor, startedAt }) => ({
    id,
    kind: 'subtask',
    name,
    actor,
    startedAt,
    stop: (by) => [...stopRun.post(id, { by }), interrupted(id)],
  }));
}

/** What keeps a run open. Work is read before mail, because work that ends becomes mail. */
export async function outstanding(core: Core, { session, state, now }: Scope): Promise<string[]> {
  const work = (await core.sessions.work(session)).filter(({ kind }) => kind !== 'timer');
  const unread = (await readInbox(core.store, session.id, now))
    .filter(isInput)
    .filter(({ wakeAt }) => wakeAt !== undefined);
  return [
    ...work.map(({ kind, id }) => `${kind} ${id}`),
    ...state.calls.filter((call) => call.detached).map((call) => `call ${call.id}`),
    ...unread.map(({ mail }) => `an unread ${mail.source}`),
  ];
}

export async function afterTurn(core: Core, scope: Scope, turn: Turn, ending: Ending): Promise<Effect[]> {
  const before = tally.get(scope.state) ?? { tokens: 0, toolCalls: 0 };
  const spent = {
    tokens: before.tokens + turn.usage.input + turn.usage.output,
    toolCalls: before.toolCalls + turn.calls,
  };
  const goesOn =
    ending.outcome === 'detached' || (ending.outcome === 'done' && (await outstanding(core, scope)).length > 0);
  if (goesOn) return [tally.set(spent)];
  if (ending.outcome === 'done')
    return endRun(core, scope, { ...spent, status: 'completed', result: ending.text || turn.lastText || undefined });
  if (ending.outcome === 'failed') return endRun(core, scope, { ...spent, status: 'error', reason: ending.reason.en });
  return endRun(core, scope, { ...spent, status: 'stopped' });
}

export async function stopRunNow(core: Core, scope: Scope, by: Person | undefined): Promise<Effect[]> {
  const stopping = stopEffects(scope.state, everythingOpen(scope.state, by));
  if (scope.state.turn) return stopping;
  return [
    ...stopping,
    ...(await endRun(core, scope, { tokens: 0, toolCalls: 0, ...tally.get(scope.state), status: 'stopped' })),
  ];
}

async function endRun(
  core: Core,
  scope: Scope,
  outcome: Omit<Report, 'id' | 'name' | 'task' | 'run' | 'durationMs'>,
): Promise<Effect[]> {
  const { session, settings, now } = scope;
  const subtask = await subtaskOf(core.store, session.id);
  if (subtask?.status !== 'active' || !session.parentId) return [];
  const { id, name, task, run, actor, reportTo } = subtask;
  const report: Report = { id, name, task, run, durationMs: now - subtask.startedAt, ...outcome };
  const delivery = reportTo
    ? errandKind<Report>(reportTo).post(session.parentId, report)
    : post(
        session.parentId,
        { type: 'input', source: 'report', text: subtaskPrompts.notice(report), actor, joins: 'same', data: report },
        { key: `report:${id}:${run}`, wakeAt: now + settings.get(gatherMs) },
      );
  const stops = await Promise.all((await core.sessions.work(session)).map((work) => work.stop()));
  return [
    tally.set(undefined),
    recordReport(report),
    revokeGrants(id),
    ...stops.flat(),
    ...delivery,
    ...announceWorkEnded(session.parentId),
    ...armExpiry(scope),
  ];
}

/** Once no child is running, the notices that were waiting for the others wake the parent together. */
export async function releaseNotices(core: Core, { session, now }: Scope): Promise<Effect[]> {
  if ((await activeChildren(core.store, session.id)).length > 0) return [];
  const waiting = (await readInbox(core.store, session.id, now)).filter(({ key }) => key?.startsWith('report:'));
  return waiting.flatMap((letter) => reschedule(letter, now));
}
