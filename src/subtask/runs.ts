// Connects `transition` to the store: reads a subtask's state, and turns the effects into changes.
// It runs only in the subtask's own steps, so one event is committed before the next is looked at.

import { join } from 'node:path';
import { bannedAmong } from '../authority/bans.ts';
import type { Core } from '../core.ts';
import { keepPrivately, outputFolder, shareOutput } from '../features/output/outputs.ts';
import { branchOf } from '../features/workspace/worktrees.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import { together } from '../session/actor.ts';
import { ownNote, variable } from '../session/history.ts';
import { type Input, isInput, readInbox, withdraw } from '../session/inbox.ts';
import { mergeOrigins } from '../session/origin.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { maxSteps } from '../session/settings.ts';
import { everythingOpen, requestStop, stopEffects } from '../session/stop.ts';
import { timersAfter } from '../session/timers.ts';
import { writtenFrom } from '../session/view.ts';
import { announceWorkEnded, forgetWork, runningWork, stopAll, type Work } from '../session/work.ts';
import type { Change } from '../store/store.ts';
import { messageOf } from '../util/errors.ts';
import { shorten } from '../util/strings.ts';
import {
  blockers,
  isJob,
  type Life,
  type LifeEffect,
  type LifeEvent,
  type Pending,
  type RunEnd,
  type Tally,
  transition,
} from './life.ts';
import { noticeOf, reportOf } from './notices.ts';
import {
  type Report,
  recordAsked,
  recordEnd,
  type Subtask,
  stopRequested,
  subtaskOf,
  type Worktree,
} from './records.ts';
import { expiryDue, gatherMs, idleMs, longestWaitMs } from './settings.ts';
import { transcriptPath } from './transcript.ts';
import { abandonWorktree, dropWorktree, leaveWorktree, worktreeLeft, worktreeWanted } from './worktree/isolation.ts';
import { createWorktree, pathOf, worktreePrompts } from './worktree/worktree.ts';

const longestResult = 100_000;
const previewLength = 2000;
const jobWaitKey = 'subtask.jobs';

// Only the subtask itself needs these parts of its `Life`, so they are in its journal and not in its record.
export const tally = variable<Tally>('subtask.tally');
const carried = variable<NonNullable<Life['carried']>>('subtask.carried');

const jobWaitOver = defineAction('subtask.job-wait-over');
/** Files go only after the subtask has been given up for good, so a follow-up that wins the race finds them all. */
const expired = defineAction('subtask.expired');

export function lifeHandlers(core: Core): Handler[] {
  return [
    stopRequested.handledBy((scope, request) => advance(core, scope, { type: 'stopRequested', request })),
    jobWaitOver.handledBy((scope) => advance(core, scope, { type: 'jobWaitOver' })),
    expiryDue.handledBy((scope) => advance(core, scope, { type: 'expiryDue' })),
    expired.handledBy(({ session }) => core.sessions.remove(session.id)),
    worktreeWanted.handledBy((scope, worktree) => setUpWorktree(core, scope, worktree)),
    worktreeLeft.handledBy((scope, worktree) => dropWorktree(core, scope, worktree)),
  ];
}

/** Gives the effects of one event in a subtask's life. */
export async function advance(core: Core, scope: Scope, event: LifeEvent): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  // The record is read before the mail, so that a follow-up between the two fails the commit and is not missed.
  const subtask = await subtaskOf(core.store, session.id);
  const { status = 'gone', run = 0, asked = 0, endedAt, report } = subtask ?? {};
  const journaled = { tally: tally.get(state), carried: carried.get(state) };
  const life: Life = { status, run, asked, endedAt, incomplete: report?.incomplete, ...journaled };
  const pending = event.type === 'turnOpened' ? { work: [], unread: [], detached: [] } : await pendingOf(core, scope);
  const isOverdue = endedAt !== undefined && endedAt + idleMs(settings) <= now;

  const [after, effects] = transition(life, event, {
    ...pending,
    now,
    turn: state.turn,
    busyBelow: isOverdue && (await isBusyBelow(core, scope)),
    singleRun: subtask?.reportTo !== undefined,
    maxSteps: settings.get(maxSteps),
    idleMs: idleMs(settings),
  });

  const changes: Effect[] = [];
  if (after.tally !== life.tally) changes.push(tally.set(after.tally));
  if (after.carried !== life.carried) changes.push(carried.set(after.carried));
  for (const effect of effects) changes.push(...(await perform(core, scope, subtask, pending.work, effect)));
  return changes;
}

async function perform(
  core: Core,
  scope: Scope,
  subtask: Subtask | undefined,
  work: readonly Work[],
  effect: LifeEffect,
): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const { id, parentId = '', depth } = session;
  switch (effect.do) {
    case 'beginRun':
      return recordAsked({ id, sessionId: parentId }, effect.actor, now);
    case 'skipTurn':
      return [{ type: 'ending', ending: { outcome: 'stopped' } }];
    case 'abort':
      return stopEffects(state, everythingOpen(state, effect.by));
    case 'awaitJobs':
      return jobWaitOver.post(id, undefined, { key: jobWaitKey, dueAt: now + longestWaitMs(settings), setAt: now });
    case 'stopJobs':
      return stopAll(session, work.filter(isJob));
    case 'endRun':
      return subtask ? endRun(core, scope, subtask, work, effect) : [];
    case 'checkExpiry':
      if (effect.at === undefined) return expiryDue.post(id);
      return expiryDue.post(id, undefined, {
        key: expiryDue.name,
        dueAt: effect.at,
        setAt: effect.at - idleMs(settings),
      });
    case 'expire': {
      const worktree = subtask?.worktree ? worktreeLeft.post(id, subtask.worktree) : [];
      return subtask ? [forgetWork(subtask), ...worktree, ...expired.post(id)] : [];
    }
    case 'recheckParent':
      return depth > 1 ? announceWorkEnded(parentId) : [];
  }
}

/** Reports to the parent, and stops whatever the run leaves behind. */
async function endRun(
  core: Core,
  scope: Scope,
  subtask: Subtask,
  work: readonly Work[],
  end: RunEnd,
): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const { spent, outcome, by, quiet, next } = end;
  const { result = '' } = outcome;
  const worktree = subtask.worktree && (await leaveWorktree(core, session, subtask.worktree));
  const origin = mergeOrigins([subtask.origin, writtenFrom(state, state.history)]);
  const report: Report = {
    ...reportOf(subtask, spent, outcome, now),
    origin,
    ...(result.length > longestResult && !subtask.reportTo && (await spill(core, subtask, result))),
    transcript: transcriptPath(core, session),
    worktree: worktree?.kept,
  };
  const wake = quiet ? undefined : { at: now + settings.get(gatherMs), actor: together([subtask.actor, spent.actor]) };
  // A banned person's result is told to no model. A workflow or a client still has to hear that the run is over.
  const isSilenced =
    !subtask.reportTo && !subtask.polled && (await bannedAmong(core, subtask.actor, session.address)).length > 0;
  // A timer that was set by a run that went well is meant to outlast it.
  const leftovers = work.filter(({ kind }) => kind !== 'timer' || outcome.status !== 'completed');
  const calls = detachedCalls(scope);
  const readable = { capability: 'tool:report_to_parent', risk: 'safe' } as const;
  return [
    ...recordEnd(subtask, report, now, isSilenced ? undefined : noticeOf(subtask, report, wake)),
    ...(report.file ? [shareOutput(subtask.sessionId, report.file, readable, origin)] : []),
    withdraw(session.id, jobWaitKey),
    ...stopAll(session, leftovers, by),
    ...(calls.length > 0 ? requestStop(session.id, { calls, by }) : []),
    ...(next ? [] : (worktree?.changes ?? [])),
  ];
}

/** The file goes in the parent's own folder, so it outlives the subtask. */
async function spill(core: Core, subtask: Subtask, result: string): Promise<Pick<Report, 'result' | 'file'>> {
  const { id, run, rootId, sessionId } = subtask;
  const file = join(outputFolder(core.config.values.dataDir, { rootId, id: sessionId }), `report-${id}-${run}.txt`);
  try {
    await keepPrivately(file, core.mask(result));
    return { result: shorten(core.mask(result), previewLength), file };
  } catch (error) {
    core.log.warn(`A long report could not be saved, so it is passed on whole: ${messageOf(error)}`);
    return { result };
  }
}

/** A subtask's first step. If it fails, so does the run: the subtask must not work in its parent's files instead. */
async function setUpWorktree(core: Core, scope: Scope, worktree: Worktree): Promise<Effect[]> {
  const problem = await createWorktree(core.config, worktree).then(() => undefined, messageOf);
  if (!(await subtaskOf(core.store, scope.session.id))) {
    await abandonWorktree(core, worktree);
    return [];
  }
  if (problem !== undefined)
    return advance(core, scope, { type: 'setupFailed', reason: worktreePrompts.failed(problem) });
  return [ownNote(worktreePrompts.inside(pathOf(worktree), branchOf(worktree)))];
}

export async function unreadInputs({ store }: Core, { session, now }: Scope): Promise<Input[]> {
  const envelopes = (await readInbox(store, session.id, now)).filter(isInput);
  return envelopes.filter(({ wakeAt }) => wakeAt !== undefined).map(({ mail }) => mail);
}

const detachedCalls = ({ state }: Scope): string[] => state.calls.filter((call) => call.detached).map(({ id }) => id);

/** Work is read before mail, because work that ends becomes mail. */
async function pendingOf(core: Core, scope: Scope): Promise<Pending & { work: Work[] }> {
  const work = await runningWork(core.store, scope.session);
  return { work, detached: detachedCalls(scope), unread: await unreadInputs(core, scope) };
}

async function isBusyBelow({ sessions, store }: Core, { session }: Scope): Promise<boolean> {
  for (const descendant of (await sessions.subtree(session.id)).slice(1)) {
    if ((await runningWork(store, descendant)).length > 0) return true;
  }
  return false;
}

/** What the subtask must wait for before it may report. */
export async function outstanding(core: Core, scope: Scope): Promise<string[]> {
  return blockers(await pendingOf(core, scope));
}

/** The steps of all of a run's turns count together. */
export function endIfOutOfSteps({ state, settings }: Scope): Effect[] {
  const steps = (tally.get(state)?.steps ?? 0) + (state.turn?.steps ?? 0);
  if (steps < settings.get(maxSteps)) return [];
  return [{ type: 'ending', ending: { outcome: 'done', text: '', incomplete: true } }];
}

/** An edit of the config file sends no mail, so this looks for the expiry times that it has brought forward. */
export async function recheckExpiries({ store, sessions, settings }: Core, now: number): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { sessionId, key, wakeAt } of await timersAfter(store, now)) {
    if (key !== expiryDue.name) continue;
    const [session, subtask] = await Promise.all([sessions.get(sessionId), subtaskOf(store, sessionId)]);
    if (!session || subtask?.endedAt === undefined) continue;
    if (Math.ceil(subtask.endedAt + idleMs(await settings.of(session))) < wakeAt)
      changes.push(...expiryDue.post(sessionId));
  }
  return changes;
}
