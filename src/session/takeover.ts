// A step that is taken up after a crash is suspected of having caused it. One that only waits for the model is not.
import pLimit from 'p-limit';
import { sql } from '../store/database.ts';
import { type Change, commitPatiently, type Store, topic } from '../store/store.ts';
import { pause } from '../util/async.ts';
import type { Session } from './records.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** The first crash leaves no attempt behind, so this many attempts mean three crashes. */
const maxAttempts = 2;
/** A request that brings the process down does so at once. */
const suspectMs = 500;

const cleared = topic<string>('session.cleared', 'local');

export const keepsCrashing = ({ attempts }: Session): boolean => attempts >= maxAttempts;

export function recordAttempts({ id, epoch }: Session, attempts: number): Change {
  return sql`UPDATE sessions SET attempts = ${attempts} WHERE id = ${id} AND epoch = ${epoch}`;
}

/** Last attempts go one at a time, so that the session that crashes the process takes no bystander with it. */
export class Suspects {
  readonly #store: Store;
  readonly #oneAtATime = pLimit(1);

  constructor(store: Store) {
    this.#store = store;
  }

  async attempt<Result>({ id, attempts }: Session, step: () => Promise<Result>): Promise<Result> {
    if (attempts < maxAttempts - 1) return step();
    const letNextIn = await new Promise<() => void>((enter) => {
      void this.#oneAtATime(() => new Promise<void>(enter));
    });
    const stopListening = this.#store.on(cleared, (sessionId) => sessionId === id && letNextIn());
    try {
      return await step();
    } finally {
      stopListening();
      letNextIn();
    }
  }
}

/** Resolves once `answer` has settled. A crash well into that wait is not counted against the step. */
export async function waitBlameless({ kernel, session, signal }: UnitOfWork, answer: Promise<unknown>): Promise<void> {
  const { id, attempts } = session;
  if (attempts === 0) return;
  const settled = Promise.allSettled([answer]);
  if (await Promise.race([settled, pause(suspectMs, signal)])) return;
  await commitPatiently(kernel.store, [recordAttempts(session, attempts - 1), cleared(id)], signal);
  await settled;
  // What the answer holds may be the cause.
  await commitPatiently(kernel.store, [recordAttempts(session, attempts)], signal);
}
