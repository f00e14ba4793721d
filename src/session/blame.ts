// A step that is taken up after a crash is suspected of having caused it. One that only waits for the model is not.
import { pause } from '../base/async.ts';
import { sql } from '../store/database.ts';
import { commitPatiently } from '../store/store.ts';
import type { Draft } from './draft.ts';

/** A request that brings the process down does so at once. */
const suspectMs = 500;

/** Resolves once `answer` has settled. A crash well into that wait is not counted against the step. */
export async function waitBlameless(draft: Draft, answer: Promise<unknown>): Promise<void> {
  const { id, epoch, attempts } = draft.session;
  if (attempts === 0) return;
  const record = (count: number): Promise<void> =>
    commitPatiently(
      draft.kernel.store,
      [sql`UPDATE sessions SET attempts = ${count} WHERE id = ${id} AND epoch = ${epoch}`],
      draft.signal,
    );
  const settled = Promise.allSettled([answer]);
  if (await Promise.race([settled, pause(suspectMs, draft.signal)])) return;
  await record(attempts - 1);
  draft.onBlameless?.();
  await settled;
  // What the answer holds may be the cause.
  await record(attempts);
}
