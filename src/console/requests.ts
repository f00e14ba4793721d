// A caller whose answer was lost cannot know whether its request was carried out. With a key, it can safely ask again.
import { hash } from 'node:crypto';
import type { Core } from '../core.ts';
import type { Handled } from '../feature.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { consoleTexts as texts } from './texts.ts';

export const requestsTable = 'CREATE TABLE console_requests (key TEXT PRIMARY KEY, at BIGINT NOT NULL) WITHOUT ROWID';

/** A key that is used again for something else names another request. */
export const requestId = (key: string, path: string, body: unknown): string =>
  hash('sha256', JSON.stringify([key, path, body])).slice(0, 32);

/** The mark is committed with the changes. Of two requests that race, one conflicts and then finds it. */
export async function once({ store, clock }: Core, id: string, decide: () => Promise<Handled>): Promise<Handled> {
  if (await store.get(sql`SELECT at FROM console_requests WHERE key = ${id}`)) return { reply: texts.arrivedBefore };
  const { reply, changes = [] } = await decide();
  return { reply, changes: [sql`INSERT INTO console_requests (key, at) VALUES (${id}, ${clock.now()})`, ...changes] };
}

export function forgetRequestsBefore(time: number): Change {
  return sql`DELETE FROM console_requests WHERE at < ${time}`;
}
