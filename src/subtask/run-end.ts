import { join } from 'node:path';
import { bannedAmong } from '../authority/bans.ts';
import { revokeGrants } from '../authority/grants.ts';
import type { Person } from '../chat.ts';
import type { Core } from '../core.ts';
import { keepPrivately, outputFolder, shareOutput } from '../features/output/outputs.ts';
import { together } from '../session/actor.ts';
import { eachFeature } from '../session/each-feature.ts';
import { variable } from '../session/history.ts';
import { announceWorkEnded, type Effect, type Scope, type Work } from '../session/hooks.ts';
import { withdraw } from '../session/inbox.ts';
import { requestStop } from '../session/stop.ts';
import type { Change } from '../store/store.ts';
import { messageOf } from '../util/errors.ts';
import { shorten } from '../util/strings.ts';
import { armExpiry } from './expiry.ts';
import { deliver } from './notices.ts';
import { type Report, recordAsked, recordReport, type Subtask } from './records.ts';
import { gatherMs } from './settings.ts';
import { type Tally, tally } from './tally.ts';
import { transcriptPath } from './transcript.ts';
import { leaveWorktree } from './worktree/isolation.ts';

const longestResult = 100_000;
const previewLength = 2000;

export const jobWaitKey = 'subtask.jobs';

/** The last run that ended with a follow-up unanswered, and so began the next one by itself. */
export const carriedOver = variable<Pick<Subtask, 'run' | 'asked'>>('subtask.carried');

export type Outcome = Pick<Report, 'status' | 'result' | 'reason' | 'stoppedBy' | 'incomplete'>;

interface RunEnd {
  subtask: Subtask;
  spent: Tally;
  outcome: Outcome;
  /** What it still has running, timers included. */
  work: readonly Work[];
  by?: Person;
  /** The notice is to wake nobody. */
  quiet?: boolean;
  /** Who sent a follow-up that is still unanswered, and so begins the next run at once. */
  next?: Subtask['actor'];
}

/** The file goes in the parent's own folder, so it outlives the subtask. */
async function spill(core: Core, subtask: Subtask, result: string): Promise<Pick<Report, 'result' | 'file'>> {
  const { id, run, rootId, parentId } = subtask;
  const file = join(outputFolder(core.config.values.dataDir, { rootId, id: parentId }), `report-${id}-${run}.txt`);
  try {
    await keepPrivately(file, core.mask(result));
    return { result: shorten(core.mask(result), previewLength), file };
  } catch (error) {
    core.log.warn(`A long report could not be saved, so it is passed on whole: ${messageOf(error)}`);
    return { result };
  }
}

export function reportOf(
  { id, name, task, run, startedAt }: Subtask,
  spent: Tally,
  outcome: Outcome,
  now: number,
): Report {
  const { tokens, toolCalls, refused } = spent;
  const costs = { tokens, toolCalls, durationMs: now - startedAt };
  return { id, name, task, run, ...outcome, ...costs, refused: refused.length > 0 ? refused : undefined };
}

async function stopLeftovers(core: Core, { session, state }: Scope, { work, outcome, by }: RunEnd): Promise<Change[]> {
  // A timer that was set by a run that went well is meant to outlast it.
  const doomed = work.filter(({ kind }) => kind !== 'timer' || outcome.status !== 'completed');
  const calls = state.calls.filter((call) => call.detached).map((call) => call.id);
  const stops: Change[] = [];
  // Work that cannot be stopped must not keep the run from ending.
  await eachFeature({ features: doomed, log: core.log }, 'to stop its work', async (each) =>
    stops.push(...(await each.stop(by))),
  );
  return [...stops, ...(calls.length > 0 ? requestStop(session.id, { calls, by }) : [])];
}

export async function endRun(core: Core, scope: Scope, end: RunEnd): Promise<Effect[]> {
  const { session, settings, now } = scope;
  const { subtask, spent, outcome, quiet, next } = end;
  const { result = '' } = outcome;
  const worktree = subtask.worktree && (await leaveWorktree(core, session, subtask.worktree));
  const report: Report = {
    ...reportOf(subtask, spent, outcome, now),
    ...(result.length > longestResult && !subtask.reportTo && (await spill(core, subtask, result))),
    transcript: transcriptPath(core, session),
    worktree: worktree?.kept,
  };
  const wake = { at: now + settings.get(gatherMs), actor: together([subtask.actor, spent.actor]) };
  // A workflow or a client still has to hear that the run is over.
  const isSilenced =
    !subtask.reportTo && !subtask.polled && (await bannedAmong(core, subtask.actor, session.address)).length > 0;
  const readable = { capability: 'tool:report_to_parent', risk: 'safe' } as const;
  return [
    tally.set(undefined),
    ...(next ? [carriedOver.set({ run: subtask.run, asked: subtask.asked })] : []),
    recordReport(subtask, report, now),
    revokeGrants(session.id),
    withdraw(session.id, jobWaitKey),
    ...(await stopLeftovers(core, scope, end)),
    ...(report.file ? [shareOutput(subtask.parentId, report.file, readable)] : []),
    ...(isSilenced ? [] : deliver(subtask, report, quiet ? undefined : wake)),
    ...announceWorkEnded(subtask.parentId),
    ...(next ? [recordAsked(session.id, next, now)] : [...(worktree?.changes ?? []), ...armExpiry(scope, now)]),
  ];
}
