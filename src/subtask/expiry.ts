// An idle subtask deletes itself. The deadline is mail, so it survives restarts.
import { hourMs } from '../base/time.ts';
import type { Core } from '../core.ts';
import { type Effect, errandKind, type Scope } from '../session/hooks.ts';
import { subtaskOf } from './records.ts';
import { idleDeleteHours } from './settings.ts';

export const expiry = errandKind('subtask.expire');

export function armExpiry({ session, settings, now }: Scope): Effect[] {
  return expiry.post(session.id, undefined, { key: 'expire', dueAt: now + settings.get(idleDeleteHours) * hourMs });
}

export async function expireIfIdle(core: Core, { session }: Scope): Promise<Effect[]> {
  const subtask = await subtaskOf(core.store, session.id);
  return subtask?.status === 'active' ? [] : core.sessions.remove(session.id);
}
