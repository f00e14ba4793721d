// A run is a session that never takes a turn. These errands are all that moves it.
import { errandKind } from '../../session/hooks.ts';
import type { Change } from '../../store/store.ts';
import type { Report } from '../../subtask/records.ts';
import { type Outcome, recordOutcome } from './records.ts';

/** Starts the script, or ends a run whose outcome is decided. */
export const proceed = errandKind('workflow.proceed');
export const agentReported = errandKind<Report>('workflow.report');
export const agentDeleted = errandKind<{ id: string }>('workflow.deleted');
export const expiry = errandKind('workflow.expire');

/** The outcome is stored and not mailed, so that a stop does not queue behind the errand that it interrupts. */
export function decide(runId: string, outcome: Outcome): Change[] {
  return [recordOutcome(runId, outcome), ...proceed.post(runId, undefined)];
}
