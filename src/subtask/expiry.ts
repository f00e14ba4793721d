// An idle subtask deletes itself. The deadline is mail, so it survives restarts and costs nothing until it is due.

import type { Core } from '../core.ts';
import { announceWorkEnded, defineAction, type Effect, type Scope } from '../session/hooks.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { hourMs } from '../util/time.ts';
import { pendingOf } from './pending.ts';
import { recordExpired, subtaskOf } from './records.ts';
import { expiryDue, idleDeleteHours } from './settings.ts';
import { worktreeLeft } from './worktree/isolation.ts';

/** Files go only after the subtask has been given up for good, so a follow-up that wins the race finds them all. */
export const expired = defineAction('subtask.expired');

const deadline = ({ settings }: Pick<Scope, 'settings'>, endedAt: number): number =>
  endedAt + settings.get(idleDeleteHours) * hourMs;

export function armExpiry(scope: Scope, endedAt: number): Change[] {
  return expiryDue.post(scope.session.id, undefined, {
    key: 'subtask.expire',
    dueAt: deadline(scope, endedAt),
    setAt: endedAt,
  });
}

/** An edit of the config file sends no mail, so the deadlines that it has moved are looked for. */
export async function rearmMoved({ store, sessions, settings }: Core): Promise<Change[]> {
  const armed = await store.all<{ id: string; ended_at: number; due_at: number }>(sql`
    SELECT t.id, ended_at, due_at FROM subtasks t JOIN inbox ON session_id = t.id AND key = 'subtask.expire'
    WHERE ended_at IS NOT NULL`);
  const changes: Change[] = [];
  for (const { id, ended_at: endedAt, due_at: dueAt } of armed) {
    const session = await sessions.get(id);
    if (session && Math.ceil(deadline({ settings: await settings.of(session) }, endedAt)) < dueAt)
      changes.push(...expiryDue.post(id));
  }
  return changes;
}

async function isInUse(core: Core, scope: Scope): Promise<boolean> {
  const { work, unread } = await pendingOf(core, scope);
  if (work.length + unread.length + scope.state.calls.length > 0) return true;
  for (const descendant of (await core.sessions.subtree(scope.session.id)).slice(1)) {
    if ((await core.sessions.work(descendant)).length > 0) return true;
  }
  return false;
}

export async function judgeExpiry(core: Core, scope: Scope): Promise<Effect[]> {
  const { session, state, now } = scope;
  const subtask = await subtaskOf(core.store, session.id);
  if (subtask?.endedAt === undefined || state.turn) return [];
  if (deadline(scope, subtask.endedAt) > now) return armExpiry(scope, subtask.endedAt);
  if (await isInUse(core, scope)) return [];
  const tidying = subtask.worktree ? worktreeLeft.post(session.id, subtask.worktree) : [];
  return [recordExpired(subtask), ...tidying, ...expired.post(session.id)];
}

/** Work has ended in an idle subtask, which may be all that kept it, or an idle ancestor, alive. */
export async function judgeExpiryUpwards(core: Core, scope: Scope): Promise<Effect[]> {
  const { parentId, depth } = scope.session;
  return [...(await judgeExpiry(core, scope)), ...(parentId && depth > 1 ? announceWorkEnded(parentId) : [])];
}
