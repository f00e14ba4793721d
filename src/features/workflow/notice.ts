// How a workflow's end is told to the model. All that a script or an agent wrote is inside a result frame.
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import type { AgentRecord, AgentStatus } from './agent-records.ts';
import type { Note, Outcome, Run } from './records.ts';

const mostListed = 20;

interface EndedRun extends Run {
  outcome: Outcome;
  endedAt: number;
  /** The return value, or a preview of what is in `file`. */
  result?: string;
  file?: string;
  agents: readonly AgentRecord[];
  notes: readonly Note[];
}

function list(of: string, lines: readonly string[]): Framed | false {
  const rest = lines.length > mostListed ? [`and ${lines.length - mostListed} more`] : [];
  return lines.length > 0 && frame('result', { of }, [...lines.slice(0, mostListed), ...rest].join('\n'));
}

export function endNotice({ id, name, outcome, result, file, agents, notes, startedAt, endedAt }: EndedRun): Framed {
  const those = (...statuses: AgentStatus[]): AgentRecord[] => agents.filter(({ status }) => statuses.includes(status));
  const count = (...statuses: AgentStatus[]): number | undefined => those(...statuses).length || undefined;
  const remarks = (...statuses: AgentStatus[]): string[] =>
    those(...statuses).flatMap(({ label, remark }) => (remark ? `${label}: ${remark}` : []));
  const attributes = {
    type: 'workflow',
    id,
    name,
    status: outcome.status,
    by: outcome.status === 'stopped' ? (outcome.by ?? 'the model') : undefined,
    agents: agents.length,
    reused: count('reused'),
    failed: count('failed'),
    cancelled: count('queued', 'running'),
    tokens: agents.reduce((sum, { tokens }) => sum + tokens, 0),
    toolCalls: agents.reduce((sum, { toolCalls }) => sum + toolCalls, 0),
    seconds: Math.round((endedAt - startedAt) / 1000),
  };
  const throws = notes.filter(({ kind }) => kind === 'problem').map(({ text }) => text);
  const worthResuming = outcome.status === 'error' && count('completed', 'reused') !== undefined;
  return nest('notice', attributes, [
    result !== undefined && frame('result', { file }, result),
    file !== undefined && plain('That is only the start. read_output has the whole file.'),
    outcome.status === 'error' && frame('result', { of: 'error' }, outcome.reason),
    list('failed agents', remarks('failed')),
    list('throws that became null', throws),
    list('remarks on agents', remarks('completed', 'reused')),
    worthResuming && plain('To keep the finished results, run the mended script with resumeFromRunId.'),
  ]);
}
