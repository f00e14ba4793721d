// Handles a run's actions, each with the script at the point that was last committed.

import type { Core } from '../../core.ts';
import type { Handler } from '../../session/actions.ts';
import { variable } from '../../session/history.ts';
import { readInbox } from '../../session/inbox.ts';
import { mergeOrigins, noOrigin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { setWorkOrigin } from '../../session/work.ts';
import { type Report, reportOrigin } from '../../subtask/records.ts';
import { randomId } from '../../util/ids.ts';
import { callAwaiting, failedWith, journalOf, recordSpending, type Settlement } from './agent-records.ts';
import { endRun, expireIfDue } from './ending.ts';
import type { LiveExecutions } from './execution.ts';
import { type Call, Execution } from './execution.ts';
import { agentDeleted, agentReported, conclude, expiry, proceed } from './mail.ts';
import { programOf, progressOf, type Run, runOf, stopRequested } from './records.ts';
import { RunStep } from './step.ts';
import { readAnswer } from './structured-output.ts';

/** What an agent's own words may leave out. */
const remarkOn = ({ worktree, refused, incomplete }: Report, failure?: string): string =>
  [
    worktree && `Its changes are in ${worktree.path}, on the branch ${worktree.branch}.`,
    refused && `Its calls of ${[...new Set(refused)].join(', ')} were refused.`,
    incomplete && 'It was cut short.',
    failure,
  ]
    .filter(Boolean)
    .join(' ');

/** Names the last committed step. Absent until the script has started. */
const stamp = variable<string>('workflow.stamp');

interface Arrival {
  number: number;
  settlementOf(call: Call): Promise<Settlement>;
}

async function settlementOf({ schema }: Call, report: Report): Promise<Settlement> {
  const { status, reason = status, result: text = '' } = report;
  if (status !== 'completed') return failedWith(remarkOn(report, reason));
  const result = schema ? await readAnswer(schema, text) : JSON.stringify(text);
  if (!result)
    return failedWith(
      remarkOn(report, `It gave no answer that fits the schema. Its last words: ${text.slice(0, 200)}`),
    );
  return { status: 'completed', result, remark: remarkOn(report) || undefined };
}

export function runHandlers(core: Core, live: LiveExecutions): Handler[] {
  const { store, clock } = core;

  async function begin(scope: Scope, step: RunStep, execution: Execution): Promise<void> {
    const { session, state, signal } = scope;
    const source = await programOf(store, session.id);
    if (!source) throw new Error('The run was deleted.');
    if (stamp.get(state)) await execution.replay(source, await journalOf(store, session.id), signal);
    else await step.record(await execution.start(source, signal));
  }

  async function takeStep(scope: Scope, run: Run, arrival?: Arrival): Promise<Effect[]> {
    // A stop interrupts the step in hand, but its mail is behind that step's. So the step gives way to it.
    const waiting = await readInbox(store, run.id, scope.now);
    if (waiting.some(({ mail }) => mail.type === 'action' && mail.handler === stopRequested.name)) return [];
    const progress = await progressOf(store, run.id);
    const kept = live.checkOut(run.id, stamp.get(scope.state));
    const execution = kept ?? new Execution(clock);
    const step = new RunStep(core, scope, run, execution, progress);
    try {
      if (!kept) await begin(scope, step, execution);
      const call = arrival && execution.running.get(arrival.number);
      if (call && !execution.outcome) await step.settle(call.number, await arrival.settlementOf(call));
      await step.launchCalls();
    } catch (error) {
      execution.close();
      throw error;
    }
    if (execution.outcome) {
      execution.close();
      return [...step.effects, ...conclude(run.id, execution.outcome)];
    }
    const next = randomId();
    live.checkIn(run.id, next, execution);
    return [...step.effects, stamp.set(next)];
  }

  /** Gives the script an agent's result, unless the outcome is already decided. */
  async function receiveResult(
    scope: Scope,
    childId: string,
    settlementOf: Arrival['settlementOf'],
    brought = noOrigin,
  ): Promise<Effect[]> {
    const run = await runOf(store, scope.session.id);
    const number = await callAwaiting(store, childId);
    if (!run || run.outcome || number === undefined) return [];
    // The script may pass any result on to any later agent, and to its own result.
    const origin = mergeOrigins([run.origin, brought]);
    return [setWorkOrigin(run.id, origin), ...(await takeStep(scope, { ...run, origin }, { number, settlementOf }))];
  }

  return [
    proceed.handledBy(async (scope) => {
      const run = await runOf(store, scope.session.id);
      if (!run || run.endedAt) return [];
      if (!run.outcome) return takeStep(scope, run);
      live.drop(run.id);
      return endRun(core, scope, run, run.outcome);
    }),
    agentReported.handledBy(async (scope, report) => [
      recordSpending(report.id, report),
      ...(await receiveResult(scope, report.id, (call) => settlementOf(call, report), reportOrigin(report))),
    ]),
    agentDeleted.handledBy((scope, { id }) => receiveResult(scope, id, async () => failedWith('It was deleted.'))),
    stopRequested.handledBy(({ session }, { by }) => conclude(session.id, { status: 'stopped', by: by?.name })),
    expiry.handledBy((scope) => expireIfDue(core, scope)),
  ];
}
