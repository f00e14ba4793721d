// A grant saves its giver a card, and gives nobody else a right. It is looked up for each call, so revoking it, or
// demoting its giver, takes effect at once.
import type { Person } from '../../chat.ts';
import type { CallScope, Permit } from '../../session/tool.ts';
import { type Query, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { stableId } from '../../util/ids.ts';
import { audit } from '../audit.ts';
import { spellNeed } from './needs.ts';

export const firstGrantsTable = `CREATE TABLE grants (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  tool TEXT NOT NULL,
  actor TEXT NOT NULL,
  PRIMARY KEY (session_id, tool, actor)
)`;

/** The first table did not note who gave a grant. Only an owner could, so the console's account stands in for her. */
export const grantsTable = `ALTER TABLE grants RENAME TO errand_first_grants;
CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  root_id TEXT NOT NULL,
  task TEXT NOT NULL,
  giver TEXT NOT NULL,
  askers TEXT,
  need TEXT NOT NULL,
  created_at BIGINT NOT NULL
);
CREATE INDEX errand_grants_by_root ON grants (root_id, created_at);
CREATE INDEX errand_grants_by_session ON grants (session_id);
INSERT INTO grants (id, session_id, root_id, task, giver, askers, need, created_at)
  SELECT 'g_' || ROW_NUMBER() OVER (), id, root_id, '', '{"id":"console:owner","name":"owner"}', actor,
    '{"tool":"' || CASE WHEN tool = 'edit_file' THEN 'write_file'
      WHEN tool IN ('list_files', 'search_files') THEN 'read_file' ELSE tool END || '"}', created_at
  FROM errand_first_grants JOIN sessions ON id = session_id;
DROP TABLE errand_first_grants`;

/** What a grant is for. */
export interface Holder {
  /** A whole chat, or a subtask or workflow, with everything under it. */
  sessionId: string;
  /** Narrows it to one turn of that session, or to one of its cron jobs. */
  task?: string;
}

export interface Grant extends Holder, Permit {
  id: string;
  rootId: string;
  createdAt: number;
}

interface Row {
  id: string;
  session_id: string;
  root_id: string;
  task: string;
  giver: string;
  askers: string | null;
  need: string;
  created_at: number;
}

async function select(store: Store, query: Query): Promise<Grant[]> {
  return (await store.all<Row>(query)).map((row) => ({
    id: row.id,
    sessionId: row.session_id,
    rootId: row.root_id,
    task: row.task || undefined,
    giver: JSON.parse(row.giver),
    askers: row.askers ?? undefined,
    need: JSON.parse(row.need),
    createdAt: row.created_at,
  }));
}

/** All that were given in a chat's tree, oldest first. */
export function grantsIn(store: Store, rootId: string): Promise<Grant[]> {
  return select(store, sql`SELECT * FROM grants WHERE root_id = ${rootId} ORDER BY created_at, id`);
}

/** Those that outlast a turn, newest first. */
export function lastingGrants(store: Store, rootId: string): Promise<Grant[]> {
  return select(
    store,
    sql`
      SELECT * FROM grants WHERE root_id = ${rootId} AND task NOT LIKE 'turn:%'
      ORDER BY created_at DESC, id`,
  );
}

/** A page of those of every chat, from after this one. */
export function lastingGrantsBefore(
  store: Store,
  { createdAt, id }: Pick<Grant, 'createdAt' | 'id'>,
  limit: number,
): Promise<Grant[]> {
  return select(
    store,
    sql`
      SELECT * FROM grants WHERE (created_at, id) < (${createdAt}, ${id}) AND task NOT LIKE 'turn:%'
      ORDER BY created_at DESC, id DESC LIMIT ${limit}`,
  );
}

export async function getGrant(store: Store, id: string): Promise<Grant | undefined> {
  return (await select(store, sql`SELECT * FROM grants WHERE id = ${id}`))[0];
}

function entry(event: string, { id, rootId, need }: Grant, by: Person, at: number, call = ''): Change {
  const detail = [spellNeed(need), ...(need.needs ?? []).map(spellNeed), call].filter(Boolean).join('\n');
  return audit({ at, rootId, cardId: id, event, people: [by.id], detail });
}

/** Giving the same grant again changes nothing. */
export function insertGrants(
  { session, now }: Pick<CallScope, 'session' | 'now'>,
  { sessionId, task = '' }: Holder,
  permits: readonly Permit[],
): Change[] {
  return permits.flatMap((permit) => {
    const { giver, askers = null, need } = permit;
    const id = `g_${stableId('', sessionId, task, giver.id, askers ?? '', JSON.stringify(need)).slice(-10)}`;
    return [
      sql`
        INSERT INTO grants (id, session_id, root_id, task, giver, askers, need, created_at)
        VALUES (${id}, ${sessionId}, ${session.rootId}, ${task}, ${JSON.stringify(giver)}, ${askers}, ${JSON.stringify(need)}, ${now})
        ON CONFLICT DO NOTHING`,
      entry('granted', { ...permit, id, sessionId, rootId: session.rootId, createdAt: now }, giver, now),
    ];
  });
}

/** For a tool that starts work: gives that work the needs that were approved with the call, if any were. */
export function grantNeeds(scope: CallScope, holder: Holder): Change[] {
  return insertGrants(scope, holder, scope.call.clearance?.permits ?? []);
}

export const recordUse = (grant: Grant, call: string, now: number): Change =>
  entry('used', grant, grant.giver, now, call);

export function revokeGrant(grant: Grant, by: Person, now: number): Change[] {
  return [sql`DELETE FROM grants WHERE id = ${grant.id}`, entry('revoked', grant, by, now)];
}

/** For when the turn, job or run that holds them is over. */
export function dropGrants({ sessionId, task = '' }: Holder): Change {
  return sql`DELETE FROM grants WHERE session_id = ${sessionId} AND task = ${task}`;
}
