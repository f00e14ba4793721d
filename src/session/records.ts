// The `sessions` table: who each session is and where it hangs in its tree.
import { type Address, addressKey, placeOf } from '../chat.ts';
import { sql, sqlAfter } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import { type Change, topic } from '../store/store.ts';
import { stableId } from '../util/ids.ts';

export const sessionSchema: Schema = {
  name: 'sessions',
  steps: [
    `CREATE TABLE sessions (
      id TEXT PRIMARY KEY,
      kind TEXT NOT NULL,
      name TEXT NOT NULL,
      parent_id TEXT REFERENCES sessions ON DELETE CASCADE,
      root_id TEXT NOT NULL,
      depth INTEGER NOT NULL,
      address TEXT,
      chat_key TEXT UNIQUE,
      place TEXT,
      queue TEXT NOT NULL,
      base TEXT,
      epoch INTEGER NOT NULL DEFAULT 0,
      checkpoint INTEGER NOT NULL DEFAULT 0,
      busy INTEGER NOT NULL DEFAULT 0,
      attempts INTEGER NOT NULL DEFAULT 0,
      created_at BIGINT NOT NULL,
      updated_at BIGINT NOT NULL
    );
    CREATE INDEX sessions_by_parent ON sessions (parent_id, created_at, id);
    CREATE INDEX sessions_by_root ON sessions (root_id, created_at);
    CREATE INDEX chats_by_activity ON sessions (updated_at, id) WHERE depth = 0;
    CREATE INDEX sessions_by_place ON sessions (place) WHERE place IS NOT NULL;
    CREATE INDEX sessions_busy ON sessions (id) WHERE busy = 1;
    CREATE TABLE inbox (
      id SERIAL KEY,
      session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
      key TEXT,
      due_at BIGINT NOT NULL,
      wake_at BIGINT,
      mail TEXT NOT NULL
    );
    CREATE UNIQUE INDEX inbox_by_session ON inbox (session_id, key);
    CREATE INDEX inbox_by_wake ON inbox (wake_at)`,
    'ALTER TABLE inbox ADD COLUMN set_at BIGINT',
    'ALTER TABLE sessions ADD COLUMN named_by TEXT',
  ],
};

/** A stretch of another session's journal, from its checkpoint up to an epoch. */
export interface Base {
  session: string;
  epoch: number;
  checkpoint: number;
}

export interface Session {
  id: string;
  /** `chat` for one with a window. Features name the other kinds. */
  kind: string;
  name: string;
  /** A name from the platform follows the group's title. It is unknown for sessions of earlier versions. */
  namedBy?: 'platform' | 'hand';
  parentId?: string;
  rootId: string;
  /** A chat is at 0. */
  depth: number;
  /** The window of the chat at the root of its tree. */
  address: Address;
  /** The worker queue that runs it. */
  queue: string;
  /** The conversation that it starts from, by reference. */
  base?: Base;
  /** Rises with every commit, and a commit from an older epoch fails. */
  epoch: number;
  /** The epoch that holds its last checkpoint. */
  checkpoint: number;
  /** It has a step to take even without mail. */
  busy: boolean;
  /** How often that step has been taken up again after the process died. */
  attempts: number;
  createdAt: number;
  updatedAt: number;
}

export interface SessionRow {
  id: string;
  kind: string;
  name: string;
  named_by: Session['namedBy'] | null;
  parent_id: string | null;
  root_id: string;
  depth: number;
  root_address: string;
  queue: string;
  base: string | null;
  epoch: number;
  checkpoint: number;
  busy: number;
  attempts: number;
  created_at: number;
  updated_at: number;
}

export const defaultQueue = 'default';

/** The session was created, stepped, renamed or deleted. */
export const sessionChanged = topic<string>('session.changed', 'shared', { mayWait: true });

/** A query for `SessionRow`s, given the rest of it, in which the table is `s`. */
export const selectSessions = sqlAfter(
  'SELECT s.*, root.address AS root_address FROM sessions s JOIN sessions root ON root.id = s.root_id',
);

export function fromRow(row: SessionRow): Session {
  return {
    id: row.id,
    kind: row.kind,
    name: row.name,
    namedBy: row.named_by ?? undefined,
    parentId: row.parent_id ?? undefined,
    rootId: row.root_id,
    depth: row.depth,
    address: JSON.parse(row.root_address),
    queue: row.queue,
    base: row.base ? JSON.parse(row.base) : undefined,
    epoch: row.epoch,
    checkpoint: row.checkpoint,
    busy: row.busy === 1,
    attempts: row.attempts,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}

const unstarted = { epoch: 0, checkpoint: 0, busy: false, attempts: 0 };

export const isChatId = (id: string): boolean => id.startsWith('chat_');

export function newChat(address: Address, name: string, now: number): Session {
  const id = stableId('chat', addressKey(address));
  const times = { createdAt: now, updatedAt: now };
  return {
    ...unstarted,
    ...times,
    id,
    kind: 'chat',
    name,
    namedBy: 'platform',
    rootId: id,
    depth: 0,
    address,
    queue: defaultQueue,
  };
}

type ChildSpec = Pick<Session, 'id' | 'kind' | 'name'> & Partial<Pick<Session, 'queue' | 'base' | 'depth'>>;

export function newChild(parent: Session, spec: ChildSpec, now: number): Session {
  const { id: parentId, rootId, address } = parent;
  const place = { parentId, rootId, address, depth: spec.depth ?? parent.depth + 1, queue: spec.queue || parent.queue };
  return { ...unstarted, ...spec, ...place, createdAt: now, updatedAt: now };
}

export function insertSession(session: Session): Change[] {
  const { id, kind, name, namedBy, parentId, rootId, depth, queue, base, createdAt } = session;
  const window = parentId ? undefined : session.address;
  const insert = sql`
    INSERT INTO sessions (id, kind, name, named_by, parent_id, root_id, depth, address, chat_key, place, queue, base, created_at, updated_at)
    VALUES (
      ${id}, ${kind}, ${name}, ${namedBy ?? null}, ${parentId ?? null}, ${rootId}, ${depth}, ${window ? JSON.stringify(window) : null},
      ${window ? addressKey(window) : null}, ${(window && placeOf(window)) ?? null}, ${queue},
      ${base ? JSON.stringify(base) : null}, ${createdAt}, ${createdAt}
    )`;
  return [insert, sessionChanged(id)];
}

export function renameSession(id: string, name: string): Change[] {
  return [sql`UPDATE sessions SET name = ${name}, named_by = 'hand' WHERE id = ${id}`, sessionChanged(id)];
}

/** Leaves a name that someone has chosen. */
export function retitleChat(id: string, title: string): Change[] {
  return [
    sql`UPDATE sessions SET name = ${title}, named_by = 'platform' WHERE id = ${id} AND COALESCE(named_by, '') <> 'hand'`,
    sessionChanged(id),
  ];
}

/** A session that is already at the new address can finish what it is doing, but gets no more messages. */
export function moveChat(id: string, to: Address): Change[] {
  const key = addressKey(to);
  return [
    sql`UPDATE sessions SET chat_key = NULL WHERE chat_key = ${key}`,
    sql`UPDATE sessions SET address = ${JSON.stringify(to)}, chat_key = ${key}, place = ${placeOf(to) ?? null} WHERE id = ${id}`,
  ];
}
