// An action whose handler is gone, or keeps throwing, is tried a few times and then given up.

import type { Change } from '../store/store.ts';
import { messageOf } from '../util/errors.ts';
import { minuteMs } from '../util/time.ts';
import { defineAction } from './actions.ts';
import { type Action, type Envelope, reschedule, rewrite, take, withdraw } from './inbox.ts';
import type { Scope } from './scope.ts';

const mostAttempts = 3;

/** Tells a feature of an action that was given up. */
export const actionFailed = defineAction<{ action: Action; error: string }>('action.failed');

export function retryOrGiveUp({ session, now }: Scope, envelope: Envelope<Action>, error: unknown): Change[] {
  const { failures = 0, ...action } = envelope.mail;
  if (failures + 1 < mostAttempts) {
    return [rewrite(envelope, { ...action, failures: failures + 1 }), ...reschedule(envelope, now + minuteMs, now)];
  }
  if (action.handler === actionFailed.name) return [take(envelope)];
  const orphan = action.completes ? [withdraw(session.id, action.completes)] : [];
  return [take(envelope), ...orphan, ...actionFailed.post(session.id, { action, error: messageOf(error) })];
}
