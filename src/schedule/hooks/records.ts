// A hook's secrets are kept apart from its schedule, which lists show. Of its address only a hash is stored.

import { hash } from 'node:crypto';
import { sql } from '../../store/database.ts';
import { type Change, type Store, topic } from '../../store/store.ts';

export const hooksTable = `CREATE TABLE errand_hooks (
  schedule_id TEXT PRIMARY KEY REFERENCES schedules ON DELETE CASCADE,
  token_hash TEXT NOT NULL UNIQUE,
  signing_secret TEXT
)`;

export const hookSaved = topic<string>('hook.saved', 'shared');

/** Replaces the secrets that the hook had. */
export function saveHook(id: string, token: string, secret: string | undefined): Change[] {
  const upsert = sql`
    INSERT INTO errand_hooks (schedule_id, token_hash, signing_secret) VALUES (${id}, ${hash('sha256', token)}, ${secret ?? null})
    ON CONFLICT (schedule_id) DO UPDATE SET token_hash = excluded.token_hash, signing_secret = excluded.signing_secret`;
  return [upsert, hookSaved(id)];
}

export function hookWithToken(store: Store, token: string): Promise<{ id: string; secret: string | null } | undefined> {
  return store.get(
    sql`SELECT schedule_id AS id, signing_secret AS secret FROM errand_hooks WHERE token_hash = ${hash('sha256', token)}`,
  );
}

export async function isSigned(store: Store, id: string): Promise<boolean> {
  return Boolean(
    await store.get(sql`SELECT 1 FROM errand_hooks WHERE schedule_id = ${id} AND signing_secret IS NOT NULL`),
  );
}

export async function hasHooks(store: Store): Promise<boolean> {
  return Boolean(await store.get(sql`SELECT 1 FROM errand_hooks LIMIT 1`));
}
