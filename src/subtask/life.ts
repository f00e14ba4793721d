// A subtask's life, as one pure function. `runs.ts` reads its arguments from the store and carries out its effects.
//
//   created ─▶ active ─▶ completed, error or stopped ─▶ gone
//                ▲──────────────┘ a follow-up, a timer or a child's word begins the next run
//
// Every run ends exactly once, and a follow-up is either answered by the run that it joins or begins the next one.

import type { Person } from '../chat.ts';
import { type Actor, together } from '../session/actor.ts';
import type { Input } from '../session/inbox.ts';
import type { Ending, Turn } from '../session/state.ts';
import type { StopRequest, Work, WorkStatus } from '../session/work.ts';
import { oneLine } from '../util/strings.ts';
import type { Report } from './records.ts';

/** What a run has done in its turns so far. */
export interface Tally {
  tokens: number;
  toolCalls: number;
  steps: number;
  refused: readonly string[];
  /** Everyone whose messages it has taken. */
  actor: Actor;
  /** Its last reply that had any text. */
  lastText: string;
}

export const emptyTally: Tally = {
  tokens: 0,
  toolCalls: 0,
  steps: 0,
  refused: [],
  actor: { people: [] },
  lastText: '',
};

export interface Life extends Pick<Work, 'run' | 'asked' | 'endedAt'> {
  status: WorkStatus | 'gone';
  /** Its last run hit a limit. */
  incomplete?: boolean;
  /** Present from a run's first turn to its end. */
  tally?: Tally;
  /** The last run that ended with a follow-up unanswered, and so began the next one by itself. */
  carried?: Pick<Work, 'run' | 'asked'>;
}

/** What will give a subtask more to do. */
export interface Pending {
  work: readonly Pick<Work, 'id' | 'kind'>[];
  /** The inputs that will open a turn. */
  unread: readonly Pick<Input, 'source' | 'joins' | 'actor'>[];
  /** The ids of the calls that have outlasted their turn. */
  detached: readonly string[];
}

/** The subtask's surroundings at the moment of an event. */
export interface Situation extends Pending {
  now: number;
  turn?: Turn;
  /** A session further down has work running. */
  busyBelow?: boolean;
  /** It does one job for a workflow, so nothing begins a second run. */
  singleRun?: boolean;
  maxSteps: number;
  idleMs: number;
}

export type LifeEvent =
  | { type: 'turnOpened'; inputs: Pending['unread'] }
  /** `reported` says that the turn was ended by a tool, and not by a plain reply. */
  | { type: 'turnEnded'; turn: Turn; ending: Ending; reported: boolean }
  | { type: 'stopRequested'; request: Omit<StopRequest, 'id'> }
  | { type: 'setupFailed'; reason: string }
  | { type: 'workEnded' | 'jobWaitOver' | 'expiryDue' };

export type RunOutcome = Pick<Report, 'status' | 'result' | 'reason' | 'stoppedBy' | 'incomplete'>;

export interface RunEnd {
  do: 'endRun';
  outcome: RunOutcome;
  spent: Tally;
  by?: Person;
  /** The notice is to wake nobody. */
  quiet?: boolean;
  /** Who sent a follow-up that is still unanswered, and so begins the next run at once. */
  next?: Actor;
}

export type LifeEffect =
  | RunEnd
  | { do: 'beginRun'; actor: Actor }
  /** Ends the open turn and its calls. */
  | { do: 'abort'; by?: Person }
  /** Without `at`, the check is the subtask's next step. */
  | { do: 'checkExpiry'; at?: number }
  | { do: 'skipTurn' | 'awaitJobs' | 'stopJobs' | 'expire' | 'recheckParent' };

type Transition = [Life, LifeEffect[]];

export function transition(life: Life, event: LifeEvent, situation: Situation): Transition {
  switch (event.type) {
    case 'turnOpened':
      return turnOpened(life, event.inputs, situation);
    case 'turnEnded':
      return turnEnded(life, event, situation);
    case 'stopRequested':
      return stopRequested(life, event.request, situation);
    case 'setupFailed':
      return endRun(life, { outcome: { status: 'error', reason: event.reason }, spent: emptyTally }, situation);
    case 'jobWaitOver':
      return endIfFree(life, situation, true);
    case 'expiryDue':
      return expireIfIdle(life, situation);
    case 'workEnded': {
      if (life.tally) return endIfFree(life, situation, false);
      // That work may be all that kept this subtask, or an idle one above it, alive.
      const [after, effects] = expireIfIdle(life, situation);
      return [after, [...effects, { do: 'recheckParent' }]];
    }
  }
}

/** A follow-up is recorded by its sender, with `askWork`. This is what that does to a life. */
export function askedForMore(life: Life): Life {
  const run = life.status === 'active' ? life.run : life.run + 1;
  return { ...life, status: 'active', run, asked: life.asked + 1, endedAt: undefined, incomplete: undefined };
}

function turnOpened(life: Life, inputs: Pending['unread'], { singleRun }: Situation): Transition {
  if (life.tally) return [life, []];
  if (life.status === 'active') return [{ ...life, tally: emptyTally }, []];
  // A timer begins a run. So does a child's word, unless that child was stopped along with the last run.
  const endedWell = life.status === 'completed' && !life.incomplete;
  const actor = inputs.find(
    ({ source, joins }) => joins === 'none' || (endedWell && (source === 'report' || source === 'note')),
  )?.actor;
  // Other mail was meant for a run that has ended. It goes into the history, and costs no model call.
  if (!actor || singleRun || life.status === 'gone') return [life, [{ do: 'skipTurn' }]];
  return [{ ...askedForMore(life), tally: emptyTally }, [{ do: 'beginRun', actor }]];
}

function turnEnded(life: Life, event: LifeEvent & { type: 'turnEnded' }, situation: Situation): Transition {
  const { turn, ending, reported } = event;
  // The check is a step of its own, because until this one is committed the mail that the turn took looks unread.
  if (!life.tally && ending.outcome !== 'failed') return [life, [{ do: 'checkExpiry' }]];
  if (life.status !== 'active') return [{ ...life, tally: undefined }, []];
  const spent = withTurn(life.tally ?? emptyTally, turn);
  const resting = { ...life, tally: spent };
  if (ending.outcome === 'detached') return [resting, []];
  if (ending.outcome === 'done' && !(ending.incomplete && spent.steps >= situation.maxSteps)) {
    if (!reported && situation.work.some(isJob)) return [resting, [{ do: 'awaitJobs' }]];
    if (blockers(situation).length > 0) return [resting, []];
  }
  const next = situation.unread.find(isFollowUp)?.actor;
  return endRun(life, { outcome: outcomeOf(ending, spent), spent, next }, situation);
}

function stopRequested(life: Life, request: Omit<StopRequest, 'id'>, situation: Situation): Transition {
  const { carried, tally = emptyTally } = life;
  const { by, quiet } = request;
  // A stop that knew of a follow-up also covers the run that this follow-up has begun since.
  const ahead = carried?.run === request.run && carried.asked <= request.asked ? 1 : 0;
  if (life.status !== 'active' || life.run !== request.run + ahead) return [life, []];
  const spent = situation.turn ? withTurn(tally, situation.turn) : tally;
  // A follow-up that was sent after the stop is still to be answered.
  const next = life.asked > request.asked + ahead ? situation.unread.findLast(isFollowUp)?.actor : undefined;
  const [after, effects] = endRun(life, { outcome: stopped(by?.name), spent, by, quiet, next }, situation);
  return [after, [{ do: 'abort', by }, ...effects]];
}

/** Ends a run that rests, if what it was waiting for has gone without a word. Its last reply is then the result. */
function endIfFree(life: Life, situation: Situation, jobWaitOver: boolean): Transition {
  const spent = life.tally;
  if (!spent || situation.turn || life.status !== 'active') return [life, []];
  if (blockers(situation).length > 0) return [life, jobWaitOver ? [{ do: 'stopJobs' }] : []];
  if (situation.work.some(isJob) && !jobWaitOver) return [life, []];
  return endRun(life, { outcome: outcomeOf({ outcome: 'done', text: '' }, spent), spent }, situation);
}

function endRun(life: Life, end: Omit<RunEnd, 'do'>, { now, idleMs }: Situation): Transition {
  if (life.status !== 'active') return [life, []];
  const { status, incomplete } = end.outcome;
  const ended: Life = { ...life, status, incomplete, endedAt: now, tally: undefined };
  const report: RunEnd = { do: 'endRun', ...end };
  if (!end.next) return [ended, [report, { do: 'checkExpiry', at: now + idleMs }]];
  const carried = { run: life.run, asked: life.asked };
  return [{ ...askedForMore(ended), carried }, [report, { do: 'beginRun', actor: end.next }]];
}

function expireIfIdle(life: Life, { now, idleMs, turn, work, unread, detached, busyBelow }: Situation): Transition {
  if (life.endedAt === undefined || life.status === 'gone' || turn) return [life, []];
  if (life.endedAt + idleMs > now) return [life, [{ do: 'checkExpiry', at: life.endedAt + idleMs }]];
  if (busyBelow || work.length + unread.length + detached.length > 0) return [life, []];
  return [{ ...life, status: 'gone' }, [{ do: 'expire' }]];
}

export const isJob = ({ kind }: Pick<Work, 'kind'>): boolean => kind === 'job';
const isFollowUp = ({ source }: Pick<Input, 'source'>): boolean => source === 'follow-up';

/** What forbids a report, in words for the model. Jobs do not, since they are stopped with the run. */
export function blockers({ work, unread, detached }: Pending): string[] {
  return [
    ...work.filter((each) => each.kind !== 'timer' && !isJob(each)).map(({ kind, id }) => `${kind} ${id}`),
    ...detached.map((id) => `call ${id}`),
    ...unread.filter(({ joins }) => joins !== 'none').map(({ source }) => `an unread ${source}`),
  ];
}

function outcomeOf(ending: Exclude<Ending, { outcome: 'detached' }>, { lastText }: Tally): RunOutcome {
  if (ending.outcome === 'stopped') return stopped(ending.by);
  if (ending.outcome === 'failed') return { status: 'error', reason: ending.reason.en };
  return { status: 'completed', result: ending.text.trim() || lastText || undefined, incomplete: ending.incomplete };
}

export function stopped(by: string | undefined): RunOutcome {
  const reason =
    by === undefined ? 'stopped by the model' : `stopped by a person, ${oneLine(by)}; do not restart it unasked`;
  return { status: 'stopped', reason, stoppedBy: by };
}

function withTurn(before: Tally, turn: Turn): Tally {
  const refusedLater = turn.inputs.flatMap(({ source, data }) => {
    const outcome = source === 'outcome' ? (data as { tool: string; refused?: boolean }) : undefined;
    return outcome?.refused ? [outcome.tool] : [];
  });
  return {
    tokens: before.tokens + turn.usage.input + turn.usage.output,
    toolCalls: before.toolCalls + turn.calls,
    steps: before.steps + turn.steps,
    refused: [...before.refused, ...refusedLater, ...turn.refused],
    actor: together([before.actor, turn.actor]),
    lastText: turn.lastText || before.lastText,
  };
}
