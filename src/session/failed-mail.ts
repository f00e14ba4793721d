// An errand whose handler is gone, or keeps throwing, is tried a few times and then given up.

import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { messageOf } from '../util/errors.ts';
import { minuteMs } from '../util/time.ts';
import { errandKind, type Scope } from './hooks.ts';
import { type Errand, type Letter, reschedule, take, withdraw } from './inbox.ts';

const mostAttempts = 3;

/** Tells a feature of an errand that was given up. */
export const errandFailed = errandKind<{ errand: Errand; error: string }>('errand.failed');

export function retryOrGiveUp({ session, now }: Scope, letter: Letter<Errand>, error: unknown): Change[] {
  const { failures = 0, ...errand } = letter.mail;
  if (failures + 1 < mostAttempts) {
    const counted = JSON.stringify({ ...errand, failures: failures + 1 });
    return [sql`UPDATE inbox SET mail = ${counted} WHERE id = ${letter.id}`, ...reschedule(letter, now + minuteMs)];
  }
  if (errand.handler === errandFailed.name) return [take(letter)];
  const orphan = errand.completes ? [withdraw(session.id, errand.completes)] : [];
  return [take(letter), ...orphan, ...errandFailed.post(session.id, { errand, error: messageOf(error) })];
}
