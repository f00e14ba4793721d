// A row for each `agent()` call of a run. `released` is the place of its result in the order that the script saw.
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';

export type AgentStatus = 'queued' | 'running' | 'completed' | 'reused' | 'failed' | 'cancelled';

export interface AgentRecord {
  number: number;
  label: string;
  phase?: string;
  status: AgentStatus;
  /** Its subtask, which may have been deleted since. */
  childId?: string;
  startedAt?: number;
  endedAt?: number;
  tokens: number;
  toolCalls: number;
  /** Why it failed, or what else the run's parent should know about it. */
  remark?: string;
}

/** What a call comes to. `result` is JSON, and null for a failure. */
export interface Settlement {
  status: 'completed' | 'reused' | 'failed';
  result: string;
  remark?: string;
}

export const failedWith = (remark: string): Settlement => ({ status: 'failed', result: 'null', remark });

export function insertAgent(
  runId: string,
  { number, fingerprint, label, phase }: Pick<AgentRecord, 'number' | 'label' | 'phase'> & { fingerprint: string },
): Change {
  return sql`
    INSERT INTO workflow_agents (run_id, number, fingerprint, label, phase, status)
    VALUES (${runId}, ${number}, ${fingerprint}, ${label}, ${phase ?? null}, 'queued')`;
}

export function recordLaunch(runId: string, number: number, childId: string, now: number): Change {
  return sql`
    UPDATE workflow_agents SET status = 'running', child_id = ${childId}, started_at = ${now}
    WHERE run_id = ${runId} AND number = ${number}`;
}

export function recordSettlement(
  runId: string,
  number: number,
  { status, result, remark, released, at }: Settlement & { released: number; at: number },
): Change {
  return sql`
    UPDATE workflow_agents
    SET status = ${status}, result = ${result}, remark = ${remark ?? null}, released = ${released}, ended_at = ${at}
    WHERE run_id = ${runId} AND number = ${number}`;
}

export function recordSpending(
  childId: string,
  { tokens, toolCalls }: Pick<AgentRecord, 'tokens' | 'toolCalls'>,
): Change {
  return sql`
    UPDATE workflow_agents SET tokens = tokens + ${tokens}, tool_calls = tool_calls + ${toolCalls} WHERE child_id = ${childId}`;
}

/** The number of the call that is waiting for this child. */
export async function callAwaiting(store: Store, childId: string): Promise<number | undefined> {
  const query = sql`SELECT number FROM workflow_agents WHERE child_id = ${childId} AND status = 'running'`;
  return (await store.get<{ number: number }>(query))?.number;
}

export interface Reusable {
  released: number;
  result: string;
  remark: string | null;
}

export function reusableResult(store: Store, runId: string, fingerprint: string): Promise<Reusable | undefined> {
  return store.get(sql`
    SELECT released, result, remark FROM workflow_agents
    WHERE run_id = ${runId} AND fingerprint = ${fingerprint} AND status IN ('completed', 'reused')`);
}

export interface Journaled {
  number: number;
  fingerprint: string;
  status: AgentStatus;
  result: string | null;
}

/** Those that have a result are in the order of its release. */
export function journalOf(store: Store, runId: string): Promise<Journaled[]> {
  return store.all(sql`
    SELECT number, fingerprint, status, result FROM workflow_agents WHERE run_id = ${runId} ORDER BY released`);
}

export function agentsOf(store: Store, runId: string): Promise<AgentRecord[]> {
  return store.records(sql`
    SELECT number, label, phase, status, child_id, started_at, ended_at, tokens, tool_calls, remark
    FROM workflow_agents WHERE run_id = ${runId} ORDER BY number`);
}
