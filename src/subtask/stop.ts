// Stopping a run. The stop names the run, so one that comes after the report hits nothing.
import type { Person } from '../chat.ts';
import type { Core } from '../core.ts';
import { defineAction, type Effect, type Scope, type Work } from '../session/hooks.ts';
import { interrupted } from '../session/inbox.ts';
import type { Session } from '../session/records.ts';
import { everythingOpen, stopEffects } from '../session/stop.ts';
import type { Change } from '../store/store.ts';
import { pendingOf } from './pending.ts';
import { activeChildren, type Subtask, subtaskOf, topmostActive } from './records.ts';
import { carriedOver, endRun } from './run-end.ts';
import { stopped } from './runs.ts';
import { emptyTally, tally, withTurn } from './tally.ts';

interface StopRequest {
  run: number;
  /** Follow-ups beyond this many were sent after the stop, and are still to be answered. */
  asked: number;
  by?: Person;
  quiet?: boolean;
}

export const stopRequested = defineAction<StopRequest>('subtask.stop');

/** With `quiet`, the parent hears of it in its next turn instead of being woken. */
export function stopRun({ id, run, asked }: Subtask, how: Pick<StopRequest, 'by' | 'quiet'> = {}): Change[] {
  return [...stopRequested.post(id, { run, asked, ...how }), interrupted(id)];
}

/** A chat that is told to stop everything must not start talking about it. A subtask has to be woken to go on. */
export async function runningChildren(core: Core, parent: Session): Promise<Work[]> {
  const running = await (parent.parentId ? activeChildren : topmostActive)(core.store, parent.id);
  return running.map((subtask) => ({
    id: subtask.id,
    kind: 'subtask',
    name: subtask.name,
    actor: subtask.actor,
    startedAt: subtask.startedAt,
    detail: subtask.label,
    stop: (by) => stopRun(subtask, { by, quiet: !parent.parentId }),
  }));
}

/** A stop that knew of a follow-up also covers the run that this follow-up has begun since. */
function asOfNow({ state }: Scope, request: StopRequest): StopRequest {
  const { run, asked } = request;
  const carried = carriedOver.get(state);
  return carried?.run === run && carried.asked <= asked ? { ...request, run: run + 1, asked: asked + 1 } : request;
}

export async function stopNow(core: Core, scope: Scope, request: StopRequest): Promise<Effect[]> {
  const { session, state } = scope;
  const { run, asked, by, quiet } = asOfNow(scope, request);
  const subtask = await subtaskOf(core.store, session.id);
  if (subtask?.status !== 'active' || subtask.run !== run) return [];
  const before = tally.get(state) ?? emptyTally;
  const spent = state.turn ? withTurn(before, state.turn) : before;
  const { work, unread } = await pendingOf(core, scope);
  const next = subtask.asked > asked ? unread.findLast(({ source }) => source === 'follow-up')?.actor : undefined;
  return [
    ...stopEffects(state, everythingOpen(state, by)),
    ...(await endRun(core, scope, { subtask, spent, work, by, quiet, next, outcome: stopped(by?.name) })),
  ];
}
