// A pattern from a model can backtrack for ever, so it runs in a thread that can be ended.
import pLimit from 'p-limit';
import { UserError } from '../../util/errors.ts';
import { askThread, startThread } from '../../util/isolation.ts';
import { filePrompts } from './prompts.ts';

/** Gives, for each list, the indexes of its texts that match. One call at a time. */
export type Match = (pattern: RegExp, lists: readonly string[][]) => Promise<number[][]>;

const script = new URL('./pattern-matcher.js', import.meta.url);

/** However many searches spin, they take no more cores than this. */
const threads = pLimit(2);

export function withMatcher<T>(
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  search: (match: Match) => Promise<T>,
): Promise<T> {
  return threads(async () => {
    const timeout = AbortSignal.timeout(timeoutMs);
    const either = AbortSignal.any([signal, timeout]);
    const worker = startThread(script);
    try {
      return await search((pattern, lists) => askThread(worker, { pattern, lists }, either));
    } catch (error) {
      throw timeout.aborted ? new UserError(filePrompts.tooSlow) : error;
    } finally {
      await worker.terminate();
    }
  });
}
