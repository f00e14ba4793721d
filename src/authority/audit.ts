// Every card and what became of it. It outlives the sessions that it speaks of, and no model reads it.
import type { Session } from '../session/records.ts';
import type { Sessions } from '../session/sessions.ts';
import { erasing, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { inBoth, inLanguage, type Text } from '../util/text.ts';
import { cardId } from './cards/card.ts';

export const auditTable = `CREATE TABLE audit (
  id SERIAL KEY,
  at BIGINT NOT NULL,
  root_id TEXT NOT NULL,
  card_id TEXT NOT NULL,
  event TEXT NOT NULL,
  people TEXT NOT NULL,
  counted INTEGER NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX audit_by_chat ON audit (root_id, at)`;

interface AuditEntry {
  at: number;
  rootId: string;
  cardId: string;
  /** `requested`, or how the card was closed. */
  event: string;
  /** The ids of those who asked, or of whoever answered. */
  people: readonly string[];
  /** The card's text, or the words of the answer. */
  detail: Text | string;
}

/** A `counted` request goes towards the chat's limit on cards. */
export function audit({ at, rootId, cardId, event, people, detail }: AuditEntry, counted = false): Change {
  const translations = typeof detail === 'string' ? null : JSON.stringify(detail);
  return sql`
    INSERT INTO audit (at, root_id, card_id, event, people, counted, detail, translations)
    VALUES (
      ${at}, ${rootId}, ${cardId}, ${event}, ${JSON.stringify(people)}, ${Number(counted)},
      ${inLanguage(detail, 'en')}, ${translations}
    )`;
}

/** Blanks the text of a chat's entries. Who asked and who answered, how and when, all stay on record. */
export function eraseAuditOfChat(rootId: string): Change {
  return erasing`UPDATE audit SET detail = '', translations = NULL WHERE root_id = ${rootId} AND detail <> ''`;
}

/** The same for the cards of one subtask and those under it, whose ids follow from their calls. */
export async function eraseAuditOfSubtask(store: Store, sessions: Sessions, id: string): Promise<Change[]> {
  const cardIdsOf = async (session: Session): Promise<string[]> =>
    Array.from({ length: (await sessions.stateOf(session)).callCount }, (_, index) => `c${index + 1}`).flatMap(
      (call) => [cardId(session, call), cardId(session, `question ${call}`)],
    );
  const tree = await sessions.subtree(id);
  const [top] = tree;
  if (!top) return [];
  const theirs = new Set((await Promise.all(tree.map(cardIdsOf))).flat());
  const rows = await store.all<{ id: number; card_id: string }>(
    sql`SELECT id, card_id FROM audit WHERE root_id = ${top.rootId} AND at >= ${top.createdAt}`,
  );
  return rows
    .filter((row) => theirs.has(row.card_id))
    .map((row) => erasing`UPDATE audit SET detail = '', translations = NULL WHERE id = ${row.id}`);
}

export async function countedSince(store: Store, rootId: string, since: number): Promise<number> {
  const row = await store.get<{ cards: number }>(sql`
    SELECT COUNT(*) AS cards FROM audit WHERE root_id = ${rootId} AND at > ${since} AND counted = 1`);
  return row?.cards ?? 0;
}

/** Newest first. */
export async function readAudit(
  store: Store,
  limit: number,
  beforeId = Number.MAX_SAFE_INTEGER,
): Promise<(AuditEntry & { id: number; detail: string; text: Text })[]> {
  type Row = {
    id: number;
    at: number;
    root_id: string;
    card_id: string;
    event: string;
    people: string;
    detail: string;
    translations: string | null;
  };
  const rows = await store.all<Row>(
    sql`SELECT * FROM audit WHERE id < CAST(${beforeId} AS BIGINT) ORDER BY id DESC LIMIT ${limit}`,
  );
  return rows.map(({ id, at, root_id, card_id, event, people, detail, translations }) => ({
    id,
    at,
    rootId: root_id,
    cardId: card_id,
    event,
    people: JSON.parse(people),
    detail,
    text: translations ? JSON.parse(translations) : inBoth(detail),
  }));
}
