// Checks an agent's answer against a script's JSON Schema. A pattern can backtrack for ever, so that happens in a
// thread that can be ended.

import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { UserError } from '../../util/errors.ts';
import { askThread, startThread } from '../../util/isolation.ts';
import type { Json } from '../../util/json.ts';

const longestSchema = 20_000;
const longestCheckMs = 3000;
const longestIdleMs = 60_000;

/** Both are JSON. Without an answer, the schema itself is judged. */
export interface Question {
  schema: string;
  answer?: string;
}

/** What is wrong, if anything. */
export type Verdict = string | undefined;

const oneAtATime = pLimit(1);
let checker: Worker | undefined;
let idle: NodeJS.Timeout | undefined;

/** Its `$schema` is left out, because scripts name any draft and providers refuse the keyword. */
export function parseSchema(json: string): { required?: string[] } & Record<string, Json> {
  const { $schema: _draft, $async: _async, ...schema } = JSON.parse(json);
  return schema;
}

/** Throws a `UserError` if it is not a JSON Schema. */
export async function demandSchema(schema: string): Promise<void> {
  const problem = schema.length > longestSchema ? `it is over ${longestSchema} characters` : await problemWith(schema);
  if (problem) throw new UserError(`The schema is not a usable JSON Schema: ${problem}`);
}

export function problemWith(schema: string, answer?: string): Promise<Verdict> {
  return oneAtATime(async () => {
    clearTimeout(idle);
    checker ??= await startChecker();
    const signal = AbortSignal.timeout(longestCheckMs);
    try {
      const question: Question = { schema: JSON.stringify(parseSchema(schema)), answer };
      const verdict = await askThread<Verdict>(checker, question, signal);
      idle = setTimeout(dismissChecker, longestIdleMs).unref();
      return verdict;
    } catch (error) {
      dismissChecker();
      if (signal.aborted) return 'checking it took too long, as happens with a pattern that backtracks';
      throw error;
    }
  });
}

async function startChecker(): Promise<Worker> {
  const worker = startThread(new URL('./schema-checker.js', import.meta.url));
  await once(worker, 'message');
  worker.unref();
  return worker;
}

function dismissChecker(): void {
  void checker?.terminate();
  checker = undefined;
}
