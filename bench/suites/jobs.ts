// What everyday jobs cost in cards, model calls, messages and tokens. The jobs are tests, since they need a clock
// that can jump, and each test leaves its counts in its report.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { amount, type Figure } from '../figures.ts';

interface Counts {
  job?: string;
  cards?: number;
  limit: number;
  modelCalls: number;
  messages: number;
  inputTokens: number;
  followUp?: number;
  again?: number;
}

interface Played {
  fullName: string;
  status: string;
  meta: Counts;
}

function figuresOf({ fullName, status, meta }: Played): Figure[] {
  const { job, cards, limit, modelCalls, messages, inputTokens, followUp, again } = meta;
  if (again !== undefined) return [amount(`${job}: after Always allow`, again, 'cards', { atMost: 0 })];
  if (!job || cards === undefined) return [{ name: fullName, value: status, met: false }];
  const first = amount(job, cards, 'cards', { atMost: limit });
  const value = `${first.value}, ${modelCalls} model calls, ${messages} messages, ${inputTokens} input tokens`;
  const later = followUp === undefined ? [] : [amount(`${job}: a follow-up`, followUp, 'cards', { atMost: 1 })];
  return [{ ...first, value }, ...later];
}

export async function run(): Promise<Figure[]> {
  const { stdout } = spawnSync('npx', ['vitest', 'run', 'test/authority/jobs.test.ts', '--reporter=json'], {
    cwd: join(import.meta.dirname, '../..'),
    encoding: 'utf8',
  });
  const report = JSON.parse(stdout.slice(stdout.indexOf('{"num')));
  return (report.testResults[0].assertionResults as Played[]).flatMap(figuresOf);
}
