// When a run begins, goes on and ends. All of this happens in the subtask's own order.
import type { Core } from '../core.ts';
import type { Ending } from '../session/events.ts';
import { announceWorkEnded, defineAction, type Effect, type Scope, type Work } from '../session/hooks.ts';
import type { Input } from '../session/inbox.ts';
import { maxSteps } from '../session/settings.ts';
import type { Turn } from '../session/state.ts';
import { type Pending, pendingOf } from './pending.ts';
import { subtaskPrompts } from './prompts.ts';
import { recordAsked, type StoredSubtask, subtaskOf } from './records.ts';
import { endRun, jobWaitKey, type Outcome } from './run-end.ts';
import { expiryDue, longestWaitMs } from './settings.ts';
import { emptyTally, type Tally, tally, withTurn } from './tally.ts';

export const jobWaitOver = defineAction('subtask.job-wait-over');

const isJob = ({ kind }: Work): boolean => kind === 'job';

function blockers({ state }: Scope, { work, unread }: Pending): string[] {
  return [
    ...work.filter((each) => each.kind !== 'timer' && !isJob(each)).map(({ kind, id }) => `${kind} ${id}`),
    ...state.calls.filter((call) => call.detached).map((call) => `call ${call.id}`),
    ...unread.filter(({ joins }) => joins !== 'none').map(({ source }) => `an unread ${source}`),
  ];
}

/** What forbids a report. Jobs do not: they die with it. */
export async function outstanding(core: Core, scope: Scope): Promise<string[]> {
  return blockers(scope, await pendingOf(core, scope));
}

/** A timer starts a run, and so does a child's word, unless that child was stopped along with the last run. */
function revives({ report }: StoredSubtask, { source, joins }: Input): boolean {
  const endedWell = report?.status === 'completed' && !report.incomplete;
  return joins === 'none' || (endedWell && (source === 'report' || source === 'note'));
}

/** Mail that was meant for a run that has ended goes into the history, and costs no model call. */
export async function beforeTurn(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, now } = scope;
  if (tally.get(state)) return [];
  const subtask = await subtaskOf(core.store, session.id);
  if (subtask?.status === 'active') return [tally.set(emptyTally)];
  const actor = inputs.find((input) => subtask && !subtask.reportTo && revives(subtask, input))?.actor;
  if (!subtask || !actor) return [{ type: 'ending', ending: { outcome: 'stopped' } }];
  return [tally.set(emptyTally), recordAsked(session.id, actor, now), ...announceWorkEnded(subtask.parentId)];
}

/** The steps of all of a run's turns count together. */
export function endIfOutOfSteps({ state, settings }: Scope): Effect[] {
  const steps = (tally.get(state)?.steps ?? 0) + (state.turn?.steps ?? 0);
  if (steps < settings.get(maxSteps)) return [];
  return [{ type: 'ending', ending: { outcome: 'done', text: '', incomplete: true } }];
}

function outcomeOf(ending: Exclude<Ending, { outcome: 'detached' }>, { lastText }: Tally): Outcome {
  if (ending.outcome === 'stopped') return stopped(ending.by);
  if (ending.outcome === 'failed') return { status: 'error', reason: ending.reason.en };
  return { status: 'completed', result: ending.text.trim() || lastText || undefined, incomplete: ending.incomplete };
}

export function stopped(by: string | undefined): Outcome {
  return { status: 'stopped', reason: subtaskPrompts.stoppedBy(by), stoppedBy: by };
}

export async function afterTurn(core: Core, scope: Scope, turn: Turn, ending: Ending): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const before = tally.get(state);
  // In a step of its own: until this one is committed, the mail that the turn took still looks unread.
  if (!before && ending.outcome !== 'failed') return expiryDue.post(session.id);
  const spent = withTurn(before ?? emptyTally, turn);
  if (ending.outcome === 'detached') return [tally.set(spent)];
  const subtask = await subtaskOf(core.store, session.id);
  if (subtask?.status !== 'active') return [tally.set(undefined)];

  const pending = await pendingOf(core, scope);
  const { work, unread } = pending;
  const outOfSteps = ending.outcome === 'done' && ending.incomplete && spent.steps >= settings.get(maxSteps);
  if (ending.outcome === 'done' && !outOfSteps) {
    const reported = state.history.findLast((message) => message.role === 'assistant')?.calls.length;
    const awaitsJob = !reported && work.some(isJob);
    const patience = { key: jobWaitKey, dueAt: now + longestWaitMs(settings), setAt: now };
    if (awaitsJob) return [tally.set(spent), ...jobWaitOver.post(session.id, undefined, patience)];
    if (blockers(scope, pending).length > 0) return [tally.set(spent)];
  }
  const next = unread.find(({ source }) => source === 'follow-up')?.actor;
  return endRun(core, scope, { subtask, spent, work, next, outcome: outcomeOf(ending, spent) });
}

/** Ends a run that rests, if what it was waiting for has gone without a word. Its last reply is then the result. */
export async function finishIfFree(core: Core, scope: Scope, jobsToo: boolean): Promise<Effect[]> {
  const spent = tally.get(scope.state);
  const subtask = spent && !scope.state.turn ? await subtaskOf(core.store, scope.session.id) : undefined;
  if (!spent || subtask?.status !== 'active') return [];
  const pending = await pendingOf(core, scope);
  const { work } = pending;
  const jobs = work.filter(isJob);
  if (blockers(scope, pending).length > 0)
    return jobsToo ? (await Promise.all(jobs.map((job) => job.stop()))).flat() : [];
  if (jobs.length > 0 && !jobsToo) return [];
  return endRun(core, scope, { subtask, spent, work, outcome: outcomeOf({ outcome: 'done', text: '' }, spent) });
}
