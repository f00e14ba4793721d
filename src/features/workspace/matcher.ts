// A pattern from a model can backtrack for ever, so it runs in a thread that can be ended.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { UserError } from '../../util/errors.ts';
import { filePrompts } from './prompts.ts';

/** Gives, for each list, the indexes of its texts that match. One call at a time. */
export type Match = (pattern: RegExp, lists: readonly string[][]) => Promise<number[][]>;

const program = `
  const { parentPort } = process.getBuiltinModule('node:worker_threads');
  parentPort.on('message', ({ pattern, lists }) =>
    parentPort.postMessage(lists.map((texts) => [...texts.keys()].filter((index) => pattern.test(texts[index])))));`;

/** However many searches spin, they take no more cores than this. */
const threads = pLimit(2);

export function withMatcher<T>(
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  search: (match: Match) => Promise<T>,
): Promise<T> {
  return threads(async () => {
    const timeout = AbortSignal.timeout(timeoutMs);
    const either = AbortSignal.any([signal, timeout]);
    const worker = new Worker(program, { eval: true, execArgv: [] });
    try {
      return await search(async (pattern, lists) => {
        worker.postMessage({ pattern, lists });
        return (await once(worker, 'message', { signal: either }))[0];
      });
    } catch (error) {
      throw timeout.aborted ? new UserError(filePrompts.tooSlow) : error;
    } finally {
      await worker.terminate();
    }
  });
}
