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
const mostBlocks = 64;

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

type Lookup = (store: Store, keys: readonly string[], span: Span, limit: number) => Promise<Match[]>;

const inSqlite: Lookup = (store, keys, { firstId, lastId }, limit) =>
  store.all(sql`
    SELECT position, said_at AS "saidAt", sender FROM errand_passage_terms CROSS JOIN errand_passages ON id = errand_passage_terms.rowid
    WHERE errand_passage_terms MATCH ${keys.join(' ')}
      AND errand_passage_terms.rowid BETWEEN CAST(${firstId} AS INTEGER) AND CAST(${lastId} AS INTEGER)
    ORDER BY errand_passage_terms.rowid DESC LIMIT ${limit}`);

const inPostgres: Lookup = async (store, keys, span, limit) => {
  function between(first: number, last: number, most: number): Promise<Match[]> {
    const [from, to] = [Math.floor(first / blockLength), Math.floor(last / blockLength)];
    const blocks = Array.from({ length: to - from + 1 }, (_, index) => from + index);
    const query = [...keys, ...(blocks.length > mostBlocks ? [] : [`(${blocks.join('|')})`])].join('&');
    // The subquery hides the terms from the planner, which would scan the whole table for a common one.
    return store.all(sql`
      SELECT position, said_at AS "saidAt", sender FROM errand_passages
      WHERE to_tsvector('simple', terms || ' ' || CAST(position / 1024 AS TEXT)) @@ (SELECT CAST(${query} AS tsquery))
        AND position + 0 BETWEEN ${first} AND ${last} LIMIT ${most}`);
  }
  const any = await between(span.first, span.last, limit);
  if (any.length < limit) return any;
  // There are more than are wanted, so it reads back from the end in steps that each should hold about enough.
  const positions = any.map(({ position }) => position);
  const newest: Match[] = [];
  let step = Math.max(Math.max(...positions) - Math.min(...positions), limit);
  for (let last = span.last; last >= span.first && newest.length < limit / 2; last -= step, step *= 2)
    newest.push(...(await between(Math.max(last - step + 1, span.first), last, step * mostBlocks)));
  return newest.sort((a, b) => b.position - a.position).slice(0, limit);
};

/** Lists the passages that hold all of the keys. If it gives half of `limit` or more, older ones may be left out. */
export const matching: Lookup = (store, ...rest) =>
  (store.database.dialect === 'sqlite' ? inSqlite : inPostgres)(store, ...rest);
