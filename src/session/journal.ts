// The `journal` table: one row for each commit of a session, never changed afterwards.
import { callPrompts } from '../prompts/calls.ts';
import { sql } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import type { Change, Store } from '../store/store.ts';
import type { SessionEvent } from './events.ts';
import type { Base, Session } from './records.ts';
import { attachedCalls, emptyState, fold, type SessionState } from './state.ts';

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
  ],
};

export interface Entry {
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
  return sql`DELETE FROM journal WHERE session_id = ${id} AND epoch <= ${epoch}`;
}

/** The entries from one epoch to another, both included. */
export async function readJournal(store: Store, sessionId: string, from: number, to: number): Promise<Entry[]> {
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
