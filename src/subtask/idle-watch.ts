// A chat can ask to be woken, once, when another chat goes idle or is deleted.

import type { Core } from '../core.ts';
import { defineAction } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { type Framed, frame } from '../session/frame.ts';
import { variable } from '../session/history.ts';
import { post } from '../session/inbox.ts';
import { noOrigin } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { hourMs } from '../util/time.ts';
import { unreadInputs } from './runs.ts';

/** The chat's name is left out, since other people chose those words. */
const idleNotice = ({ id }: Session, event: 'idle' | 'deleted'): Framed =>
  frame('notice', { type: 'chat-idle', id }, event === 'idle' ? 'That chat is idle now.' : 'That chat was deleted.');

export const idleWatchesTable = `CREATE TABLE idle_watches (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  target_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  actor TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (session_id, target_id)
);
CREATE INDEX idle_watches_by_target ON idle_watches (target_id)`;

const mostWatches = 32;
const lifeMs = 12 * hourMs;

/** Set in the chat that is watched, so that no other pays for a query when its turn ends. */
export const isWatched = variable<true>('subtask.watched');
/** With `true`, a note was left that the chat has yet to read, so being idle now does not count. */
export const watchBegan = defineAction<boolean>('subtask.watch');

export async function watch(
  store: Store,
  { session, now }: Scope,
  target: Session,
  actor: Actor,
  afterNote: boolean,
): Promise<Change[]> {
  const others = await store.all(
    sql`SELECT 1 FROM idle_watches WHERE session_id = ${session.id} AND target_id <> ${target.id} AND expires_at > ${now}`,
  );
  if (others.length >= mostWatches)
    throw new UserError(`This chat is already waiting for ${mostWatches} others, which is the limit.`);
  return [
    sql`
      INSERT INTO idle_watches (session_id, target_id, actor, expires_at)
      VALUES (${session.id}, ${target.id}, ${JSON.stringify(actor)}, ${now + lifeMs})
      ON CONFLICT (session_id, target_id) DO UPDATE SET actor = excluded.actor, expires_at = excluded.expires_at`,
    ...watchBegan.post(target.id, afterNote),
  ];
}

export async function tellWatchers(
  { store, clock }: Core,
  target: Session,
  event: 'idle' | 'deleted',
): Promise<Change[]> {
  const rows = await store.all<{ session_id: string; actor: string; expires_at: number }>(
    sql`SELECT session_id, actor, expires_at FROM idle_watches WHERE target_id = ${target.id}`,
  );
  const text = idleNotice(target, event);
  return rows.flatMap(({ session_id: watcher, actor, expires_at }) => [
    sql`DELETE FROM idle_watches WHERE session_id = ${watcher} AND target_id = ${target.id}`,
    ...(expires_at > clock.now()
      ? post(watcher, {
          type: 'input',
          source: 'idle',
          text,
          origin: noOrigin,
          actor: JSON.parse(actor),
          joins: 'same',
        })
      : []),
  ]);
}

export async function tellIfIdle(core: Core, scope: Scope): Promise<Effect[]> {
  if (scope.state.turn || (await unreadInputs(core, scope)).length > 0) return [isWatched.set(true)];
  return [isWatched.set(undefined), ...(await tellWatchers(core, scope.session, 'idle'))];
}

export const forgetWatches = (now: number): Change => sql`DELETE FROM idle_watches WHERE expires_at <= ${now}`;
