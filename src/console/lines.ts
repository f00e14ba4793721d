// What was said in the console's own windows. For these, Errand is the platform too, and keeps the transcript.
import { type Address, addressKey, type OutgoingMessage, type Person } from '../chat.ts';
import { erasing, sql } from '../store/database.ts';
import { type Change, type Store, topic } from '../store/store.ts';

export const linesTable = `CREATE TABLE console_lines (
  number SERIAL KEY,
  chat_key TEXT NOT NULL,
  id TEXT NOT NULL,
  at BIGINT NOT NULL,
  line TEXT NOT NULL,
  UNIQUE (chat_key, id)
);
CREATE INDEX console_lines_in_order ON console_lines (chat_key, number)`;

/** Without a sender, it is the bot's. */
type Said = OutgoingMessage & { sender?: Person };
export type StoredLine = Said & { number: number; id: string; at: number };

/** A window has something new to show. */
export const windowChanged = topic<null>('console.window', 'shared');

/** Once for each id, however many processes or attempts deliver it. */
export function addLine(address: Address, id: string, at: number, said: Said): Change[] {
  const insert = sql`
    INSERT INTO console_lines (chat_key, id, at, line) VALUES (${addressKey(address)}, ${id}, ${at}, ${JSON.stringify(said)})
    ON CONFLICT DO NOTHING`;
  return [insert, windowChanged(null)];
}

export function replaceLine(address: Address, id: string, said: Said): Change[] {
  const update = sql`
    UPDATE console_lines SET line = ${JSON.stringify(said)} WHERE chat_key = ${addressKey(address)} AND id = ${id}`;
  return [update, windowChanged(null)];
}

export function forgetLinesAt(address: Address): Change[] {
  return [erasing`DELETE FROM console_lines WHERE chat_key = ${addressKey(address)}`, windowChanged(null)];
}

export function forgetLinesBefore(time: number): Change {
  return erasing`DELETE FROM console_lines WHERE at < ${time}`;
}

type Row = { number: number; id: string; at: number; line: string };

const fromRow = ({ number, id, at, line }: Row): StoredLine => ({ ...JSON.parse(line), number, id, at });

export async function lineById(store: Store, address: Address, id: string): Promise<StoredLine | undefined> {
  const row = await store.get<Row>(
    sql`SELECT * FROM console_lines WHERE chat_key = ${addressKey(address)} AND id = ${id}`,
  );
  return row && fromRow(row);
}

/** Newest first. */
export async function linesBefore(
  store: Store,
  address: Address,
  before: number,
  limit: number,
): Promise<StoredLine[]> {
  const rows = await store.all<Row>(sql`
    SELECT * FROM console_lines WHERE chat_key = ${addressKey(address)} AND number < CAST(${before} AS BIGINT)
    ORDER BY number DESC LIMIT ${limit}`);
  return rows.map(fromRow);
}
