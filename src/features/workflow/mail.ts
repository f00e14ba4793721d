// A run is a session that never takes a turn. It advances only by these actions, and by a stop.
import { defineAction } from '../../session/actions.ts';
import type { Change } from '../../store/store.ts';
import type { Report } from '../../subtask/records.ts';
import { recordOutcome, type ScriptOutcome } from './records.ts';

/** Starts the script, or ends a run whose outcome is decided. */
export const proceed = defineAction('workflow.proceed');
export const agentReported = defineAction<Report>('workflow.report');
export const agentDeleted = defineAction<{ id: string }>('workflow.deleted');
export const expiry = defineAction('workflow.expire');

/** The run ends in a step of its own, which then sees the agents that this step has started. */
export function conclude(runId: string, outcome: ScriptOutcome): Change[] {
  return [recordOutcome(runId, outcome), ...proceed.post(runId, undefined)];
}
