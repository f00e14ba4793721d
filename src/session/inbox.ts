// Posting mail is the only way to reach a session from outside. A timer is mail that is due later.

import type { MediaFile } from '../model/model.ts';
import { sql } from '../store/database.ts';
import { type Change, type Store, topic } from '../store/store.ts';
import type { Json } from '../util/json.ts';
import type { Actor } from './actor.ts';
import type { Framed } from './frame.ts';
import type { Origin } from './origin.ts';
import { selectSessions } from './records.ts';

/** Something for the model to read. */
export interface Input {
  type: 'input';
  /** A label, such as `message` or `schedule`, by which features recognise their own inputs. */
  source: string;
  text: Framed;
  images?: MediaFile[];
  /** Whose words it holds. Default: unknown ones from outside. */
  origin?: Origin;
  /** If it opens a turn, that turn continues this task and keeps the task's grants. */
  task?: string;
  /** The people who become participants of the turn that reads it. Absent if it only informs the model. */
  actor?: Actor;
  /** Which turns it may share: any that people attend, those of the same actor, or none. */
  joins: 'any' | 'same' | 'none';
  /** Detaches the calls of a parked turn instead of waiting for them. */
  urgent?: boolean;
  /** Its files are still being fetched, and `amend` will complete it. Its sender's later messages wait for that. */
  incomplete?: boolean;
  data?: Json;
  /** The key that it waited under. It is filled in when a turn takes a private input. */
  key?: string;
}

/** News for a call that is waiting. It is dropped if the call has ended. */
export interface Resume {
  type: 'resume';
  call: string;
  payload?: unknown;
}

/** Work for a feature's handler, done between the session's steps. */
export interface Action {
  type: 'action';
  handler: string;
  payload?: unknown;
  /** How often handling it has failed. */
  failures?: number;
  /** The key of the incomplete input that this action completes. If the action fails for good, that input is dropped. */
  completes?: string;
}

type Mail = Input | Resume | Action;

export interface Envelope<Kind extends Mail = Mail> {
  id: number;
  key?: string;
  /** When it wakes the session. Without it, the mail is read by the next turn that other mail opens. */
  wakeAt?: number;
  mail: Kind;
}

export interface PostOptions {
  /** Replaces any waiting mail with this key. */
  key?: string;
  /** The session cannot see it until then. */
  dueAt?: number;
  /** Default: as soon as it is due. */
  wakeAt?: number | 'never';
  /** When a delay, such as "in 5 minutes", began. If the clock is later set back before this, the delay starts again. */
  setAt?: number;
}

export const woken = topic<string>('session.woken', 'local');
export const alarmSet = topic<number>('session.alarm', 'shared');
/** Aborts the step that a session is taking, so that it reads its mail at once. */
export const interrupted = topic<string>('session.interrupted', 'shared');

/** Mail for a session that is gone is dropped. */
export function post(sessionId: string, mail: Mail, options: PostOptions = {}): Change[] {
  const { key, dueAt = 0, wakeAt = dueAt, setAt } = options;
  const insert = sql`
    INSERT INTO inbox (session_id, key, due_at, wake_at, set_at, mail)
    SELECT id, ${key ?? null}, ${storable(dueAt)}, ${wakeAt === 'never' ? null : storable(wakeAt)},
      ${setAt ?? null}, ${JSON.stringify(mail)}
    FROM sessions WHERE id = ${sessionId}`;
  const hints = wakeAt === 'never' ? [] : [wakeAt === 0 ? woken(sessionId) : alarmSet(storable(wakeAt))];
  return [...(key ? [withdraw(sessionId, key)] : []), insert, ...hints];
}

const storable = (time: number): number => Math.min(Math.ceil(time), Number.MAX_SAFE_INTEGER);

export function withdraw(sessionId: string, key: string): Change {
  return sql`DELETE FROM inbox WHERE session_id = ${sessionId} AND key = ${key}`;
}

export function take({ id }: Envelope): Change {
  return sql`DELETE FROM inbox WHERE id = ${id}`;
}

/** Changes what a waiting envelope says, and keeps its place in the order. */
export function amend(sessionId: string, key: string, mail: Mail): Change {
  return sql`UPDATE inbox SET mail = ${JSON.stringify(mail)} WHERE session_id = ${sessionId} AND key = ${key}`;
}

/** Like `amend`, but finds the envelope by its id. */
export function rewrite({ id }: Envelope, mail: Mail): Change {
  return sql`UPDATE inbox SET mail = ${JSON.stringify(mail)} WHERE id = ${id}`;
}

/** Changes when an envelope is due and wakes, and keeps its place in the order. */
export function reschedule({ id }: Pick<Envelope, 'id'>, time: number, setAt: number): Change[] {
  return [
    sql`UPDATE inbox SET due_at = ${time}, wake_at = ${time}, set_at = ${setAt} WHERE id = ${id}`,
    alarmSet(time),
  ];
}

/** The mail that is due by `time`, oldest first. */
export async function readInbox(store: Store, sessionId: string, time: number): Promise<Envelope[]> {
  const rows = await store.all<{ id: number; key: string | null; wake_at: number | null; mail: string }>(sql`
    SELECT id, key, wake_at, mail FROM inbox WHERE session_id = ${sessionId} AND due_at <= ${time} ORDER BY id`);
  return rows.map((row) => ({
    id: row.id,
    key: row.key ?? undefined,
    wakeAt: row.wake_at ?? undefined,
    mail: JSON.parse(row.mail),
  }));
}

export function isInput(envelope: Envelope): envelope is Envelope<Input> {
  return envelope.mail.type === 'input';
}

export async function isWaiting(store: Store, sessionId: string, key: string): Promise<boolean> {
  return Boolean(await store.get(sql`SELECT id FROM inbox WHERE session_id = ${sessionId} AND key = ${key}`));
}

// Keys are paths with colons. A group is all the mail whose key lies under one path, such as `report` or `report:ID`.
const under = (group: string): string => `${group.replace(/[%_!]/g, '!$&')}:%`;

/** A group's mail, oldest first, whether or not it is due. */
export async function readGroup(
  store: Store,
  sessionId: string,
  group: string,
): Promise<{ mail: Mail; dueAt: number }[]> {
  const rows = await store.all<{ mail: string; due_at: number }>(sql`
    SELECT mail, due_at FROM inbox WHERE session_id = ${sessionId} AND key LIKE ${under(group)} ESCAPE '!' ORDER BY id`);
  return rows.map((row) => ({ mail: JSON.parse(row.mail), dueAt: row.due_at }));
}

/** With `dueFrom`, mail that is due before that time stays. */
export function withdrawGroup(sessionId: string, group: string, dueFrom = 0): Change {
  return sql`
    DELETE FROM inbox WHERE session_id = ${sessionId} AND key LIKE ${under(group)} ESCAPE '!' AND due_at >= ${dueFrom}`;
}

/** Brings a group's wake times forward to now. It notifies no worker, so only the session itself may commit it. */
export function hastenGroup(sessionId: string, group: string, now: number): Change {
  return sql`
    UPDATE inbox SET wake_at = ${now}
    WHERE session_id = ${sessionId} AND key LIKE ${under(group)} ESCAPE '!' AND wake_at > ${now}`;
}

/** A query for the sessions that are in mid-step, or have mail or children. */
export const occupiedSessions = selectSessions`
  WHERE s.busy = 1 OR s.id IN (SELECT session_id FROM inbox) OR s.id IN (SELECT parent_id FROM sessions)`;

/** The worker queues in which a session is ready to run. */
export async function queuesInUse(store: Pick<Store, 'all'>, now: number): Promise<string[]> {
  const rows = await store.all<{ queue: string }>(sql`
    SELECT DISTINCT queue FROM sessions WHERE busy = 1 OR id IN (SELECT session_id FROM inbox WHERE wake_at <= ${now})`);
  return rows.map((row) => row.queue);
}
