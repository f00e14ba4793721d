// A caller whose answer was lost cannot know whether its request was carried out. With a key, it can safely ask again.
import { hash } from 'node:crypto';
import type { Core } from '../core.ts';
import type { Handled } from '../feature.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';

const texts = {
  arrivedBefore: {
    en: 'This had arrived the first time, so it was not done again.',
    zh: '这个请求第一次就已送达，因此没有重复执行。',
  },
};

export const requestsTable =
  'CREATE TABLE errand_console_requests (key TEXT PRIMARY KEY, at BIGINT NOT NULL) WITHOUT ROWID';

/** A key that is used again for something else names another request. */
export const requestId = (key: string, path: string, body: unknown): string =>
  hash('sha256', JSON.stringify([key, path, body])).slice(0, 32);

/** The id is committed with the changes. If two requests race, the loser conflicts and finds the id on its retry. */
export async function once({ store, clock }: Core, id: string, decide: () => Promise<Handled>): Promise<Handled> {
  if (await store.get(sql`SELECT at FROM errand_console_requests WHERE key = ${id}`))
    return { reply: texts.arrivedBefore };
  const { changes = [], ...handled } = await decide();
  return {
    ...handled,
    changes: [sql`INSERT INTO errand_console_requests (key, at) VALUES (${id}, ${clock.now()})`, ...changes],
  };
}

export function forgetRequestsBefore(time: number): Change {
  return sql`DELETE FROM errand_console_requests WHERE at < ${time}`;
}
