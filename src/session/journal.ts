// The `journal` table: one row for each commit of a session, changed afterwards only to erase words.

import { setImmediate } from 'node:timers/promises';
import { containing, erasing, sql } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import type { Change, Store } from '../store/store.ts';
import { callPrompts } from './prompts.ts';
import type { Base, Session } from './records.ts';
import { fold } from './replay.ts';
import { attachedCalls, emptyState, type SessionEvent, type SessionState } from './state.ts';

/** Its version also covers the shapes of events and of mail. */
export const journalSchema: Schema = {
  name: 'journal',
  steps: [
    `CREATE TABLE journal (
      session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
      epoch INTEGER NOT NULL,
      at BIGINT NOT NULL,
      events TEXT NOT NULL,
      PRIMARY KEY (session_id, epoch)
    )`,
    // The `replaced` event.
    'SELECT 1',
    `UPDATE inbox SET mail = '{"type":"action"' || SUBSTR(mail, 17) WHERE mail LIKE '{"type":"errand"%'`,
    // The `compacting` and `compacted` events.
    'SELECT 1',
    // Origins, and history as parts.
    'SELECT 1',
  ],
};

export interface JournalRow {
  epoch: number;
  at: number;
  events: SessionEvent[];
  /** Its stored size. */
  bytes: number;
}

export interface Folded {
  state: SessionState;
  /** The size of the journal that it was folded from: a measure of the memory that it holds. */
  bytes: number;
}

export function append(sessionId: string, epoch: number, at: number, encodedEvents: string): Change {
  return sql`INSERT INTO journal (session_id, epoch, at, events) VALUES (${sessionId}, ${epoch}, ${at}, ${encodedEvents})`;
}

/** Gives a session that is created in the same commit its first events. */
export function seed(session: Session, events: readonly SessionEvent[]): Change {
  return append(session.id, 0, session.createdAt, JSON.stringify(events));
}

/** Only in the commit of a checkpoint, and when no child starts from this session's conversation. */
export function forgetJournal({ id, epoch }: Session): Change {
  return erasing`DELETE FROM journal WHERE session_id = ${id} AND epoch <= ${epoch}`;
}

/**
 * Passes the entries that hold any of the `clues` through a reviver for `JSON.parse`. Only for a session's own
 * handler: its `state` is changed alike, so that it is still the fold of the journal once the changes are committed.
 */
export async function redactJournal(
  store: Store,
  { id }: Session,
  state: SessionState,
  clues: readonly string[],
  redact: (key: string, value: unknown) => unknown,
): Promise<Change[]> {
  const epochs = new Set<number>();
  for (const clue of clues) {
    const rows = await store.all<{ epoch: number }>(sql`
      SELECT epoch FROM journal WHERE session_id = ${id} AND events LIKE ${containing(clue)} ESCAPE '!'`);
    for (const { epoch } of rows) epochs.add(epoch);
    // SQLite answers without yielding, and other chats must not wait for all of the searches.
    await setImmediate();
  }
  const changes: Change[] = [];
  for (const epoch of epochs) {
    const row = await store.get<{ events: string }>(
      sql`SELECT events FROM journal WHERE session_id = ${id} AND epoch = ${epoch}`,
    );
    const events = row && JSON.stringify(JSON.parse(row.events, redact));
    if (events && events !== row?.events)
      changes.push(erasing`UPDATE journal SET events = ${events} WHERE session_id = ${id} AND epoch = ${epoch}`);
  }
  const { history, deferred, shown } = state;
  Object.assign(state, JSON.parse(JSON.stringify({ history, deferred, shown }), redact));
  return changes;
}

/** The entries from one epoch to another, both included. */
export async function readJournal(store: Store, sessionId: string, from: number, to: number): Promise<JournalRow[]> {
  const rows = await store.all<{ epoch: number; at: number; events: string }>(sql`
    SELECT epoch, at, events FROM journal
    WHERE session_id = ${sessionId} AND epoch >= ${from} AND epoch <= ${to} ORDER BY epoch`);
  return rows.map(({ epoch, at, events }) => ({ epoch, at, events: JSON.parse(events), bytes: events.length }));
}

export async function loadState(store: Store, session: Session): Promise<Folded> {
  const start = session.base && session.checkpoint === 0 ? await loadConversation(store, session.base) : undefined;
  return foldStretch(store, { session: session.id, epoch: session.epoch, checkpoint: session.checkpoint }, start);
}

async function foldStretch(store: Store, { session, checkpoint, epoch }: Base, start?: Folded): Promise<Folded> {
  const entries = await readJournal(store, session, checkpoint, epoch);
  const events = entries.flatMap((entry) => entry.events);
  const bytes = entries.reduce((sum, entry) => sum + entry.bytes, start?.bytes ?? 0);
  return { state: fold(events, start?.state), bytes };
}

/** Another session's history, without its turn, its calls or what its features remember. */
async function loadConversation(store: Store, base: Base): Promise<Folded> {
  const { state, bytes } = await foldStretch(store, base);
  const closings = attachedCalls(state).map(
    ({ id }): SessionEvent => ({ type: 'closed', call: id, text: callPrompts.inOriginal }),
  );
  const { history, last } = fold(closings, state);
  return { state: { ...emptyState(), history, last }, bytes };
}
