// SQLite's FTS5 and PostgreSQL's text search, behind one function that lists the passages holding some terms.
// The database keeps either in step with `errand_passages`, so neither is part of a backup.
import { hash } from 'node:crypto';
import { type Dialect, sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';

/**
 * What is indexed for a term. A chat's keys are its own, so a search never reads another chat's matches, and no scrap
 * of an index spells a word. A key is all letters, which both databases take as one token.
 */
export function keyOf(chatId: string, term: string): string {
  const digits = hash('sha1', `${chatId} ${term}`, 'hex').slice(0, 10);
  return digits.replace(/\d/g, (digit) => 'ghijklmnop'.charAt(Number(digit)));
}

/** PostgreSQL's index has no order, so it also holds the number of each block of this many messages. */
const blockLength = 1024;
const mostBlocks = 8;
/** Naming a block costs about as much as reading every use of a word that this share of messages hold. */
const blockCost = 0.01;
const sampleLength = 256;

export const textIndexTables: Record<Dialect, string> = {
  sqlite: `CREATE VIRTUAL TABLE errand_passage_terms USING fts5(
      terms, content = errand_passages, content_rowid = id, tokenize = ascii, detail = none, columnsize = 0
    );
    INSERT INTO errand_passage_terms (errand_passage_terms, rank) VALUES ('secure-delete', 1);
    CREATE TRIGGER errand_passage_added AFTER INSERT ON errand_passages BEGIN
      INSERT INTO errand_passage_terms (rowid, terms) VALUES (new.id, new.terms);
    END;
    CREATE TRIGGER errand_passage_erased AFTER DELETE ON errand_passages BEGIN
      INSERT INTO errand_passage_terms (errand_passage_terms, rowid, terms) VALUES ('delete', old.id, old.terms);
    END`,
  postgres: `CREATE INDEX errand_passage_terms ON errand_passages
    USING gin (to_tsvector('simple', terms || ' ' || CAST(position / 1024 AS TEXT))) WITH (gin_pending_list_limit = 128)`,
};

/** FTS5 merges a fixed number of pages at a time, and nothing else runs meanwhile. */
export const smallerIndexPages: Record<Dialect, string> = {
  sqlite: `INSERT INTO errand_passage_terms (errand_passage_terms, rank) VALUES ('pgsz', 1000)`,
  postgres: 'SELECT 1',
};

/** The passages of one chat that were said in some period lie within these bounds. */
export interface Span {
  chatId: string;
  firstId: number;
  lastId: number;
  first: number;
  last: number;
}

export interface Match {
  position: number;
  saidAt: number;
  sender: string;
}

export interface Hit extends Match {
  terms: string;
}

/** Lists the newest passages that hold all of the keys. If it gives half of `limit` or more, older ones may be left out. */
export type Lookup = (keys: readonly string[], limit: number) => Promise<Hit[]>;

function inSqlite(store: Store, { firstId, lastId }: Span): Lookup {
  return (keys, limit) =>
    store.all(sql`
      SELECT position, said_at AS "saidAt", sender, p.terms
      FROM errand_passage_terms t CROSS JOIN errand_passages p ON id = t.rowid
      WHERE errand_passage_terms MATCH ${keys.join(' ')}
        AND t.rowid BETWEEN CAST(${firstId} AS INTEGER) AND CAST(${lastId} AS INTEGER)
      ORDER BY t.rowid DESC LIMIT ${limit}`);
}

/** A sample tells which keys are so common that the last few blocks hold enough of them. */
async function inPostgres(store: Store, { chatId, first, last }: Span): Promise<Lookup> {
  const oldest = Math.max(last - mostBlocks * blockLength + 1, first);
  const step = Math.ceil((last - oldest + 1) / sampleLength);
  const sample = await store.all<{ terms: string }>(sql`
    SELECT terms FROM errand_passages WHERE session_id = ${chatId}
      AND position = ANY (ARRAY(SELECT generate_series(CAST(${oldest} AS BIGINT), ${last}, ${step})))
    LIMIT ${sampleLength}`);
  // The subquery hides the terms from the planner, which would scan the whole table for a common one.
  const newest = (query: readonly string[], limit: number): Promise<Hit[]> =>
    store.all(sql`
      SELECT position, said_at AS "saidAt", sender, terms FROM errand_passages
      WHERE to_tsvector('simple', terms || ' ' || CAST(position / 1024 AS TEXT)) @@ (SELECT CAST(${query.join('&')} AS tsquery))
        AND position + 0 BETWEEN ${first} AND ${last} ORDER BY position DESC LIMIT ${limit}`);
  return async (keys, limit) => {
    const share = sample.filter(({ terms }) => keys.every((key) => terms.includes(key))).length / (sample.length || 1);
    const start = Math.max(last - (0.7 * limit) / share, first);
    const [from, to] = [Math.floor(start / blockLength), Math.floor(last / blockLength)];
    if (to - from >= Math.min(mostBlocks, share / blockCost)) return newest(keys, limit);
    const blocks = Array.from({ length: to - from + 1 }, (_, index) => from + index);
    const hits = await newest([...keys, `(${blocks.join('|')})`], limit);
    return hits.length >= limit / 2 || from * blockLength <= first ? hits : newest(keys, limit);
  };
}

export const lookupIn = async (store: Store, span: Span): Promise<Lookup> =>
  (store.database.dialect === 'sqlite' ? inSqlite : inPostgres)(store, span);
