// A step that is taken up after a crash is suspected of having caused it. One that only waits for the model is not.
import pLimit from 'p-limit';
import { sql } from '../store/database.ts';
import { type Change, commitPatiently } from '../store/store.ts';
import { pause } from '../util/async.ts';
import type { Session } from './records.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** The first crash leaves no attempt behind, so this many attempts mean three crashes. */
const maxAttempts = 2;
/** A request that brings the process down does so at once. */
const suspectMs = 500;

export const keepsCrashing = ({ attempts }: Session): boolean => attempts >= maxAttempts;

export function recordAttempts({ id, epoch }: Session, attempts: number): Change {
  return sql`UPDATE sessions SET attempts = ${attempts} WHERE id = ${id} AND epoch = ${epoch}`;
}

/** Last attempts go one at a time, so that the session that crashes the process takes no bystander with it. */
export class Suspects {
  readonly #oneAtATime = pLimit(1);

  async attempt<Result>(unit: UnitOfWork, step: () => Promise<Result>): Promise<Result> {
    const isLast = unit.session.attempts >= maxAttempts - 1;
    const letNextIn = isLast
      ? await new Promise<() => void>((enter) => void this.#oneAtATime(() => new Promise<void>(enter)))
      : undefined;
    unit.onModelWait = async (answer) => {
      const { kernel, session, signal } = unit;
      const settled = Promise.allSettled([answer]);
      if (session.attempts === 0 || (await Promise.race([settled, pause(suspectMs, signal)]))) return;
      await commitPatiently(kernel.store, [recordAttempts(session, session.attempts - 1)], signal);
      letNextIn?.();
      await settled;
      // The attempt counts again from here, since what the answer holds may be the cause.
      await commitPatiently(kernel.store, [recordAttempts(session, session.attempts)], signal);
    };
    try {
      return await step();
    } finally {
      unit.onModelWait = undefined;
      letNextIn?.();
    }
  }
}
