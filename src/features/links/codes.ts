// The short-lived codes with which a person proves that two accounts are both hers. Only their hashes are stored.
import { hash, randomInt } from 'node:crypto';
import { guarded, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs, hourMs, minuteMs } from '../../util/time.ts';

export const codesTables = `CREATE TABLE errand_link_codes (account TEXT PRIMARY KEY, hash TEXT NOT NULL, made_at BIGINT NOT NULL);
CREATE TABLE errand_link_guesses (account TEXT NOT NULL, at BIGINT NOT NULL)`;

export const codeLimits = { minutes: 10, guessesPerHour: 5 };

/** Without the characters that are easily mistaken for one another. Ten of them hold almost 50 bits. */
const alphabet = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';

/** Ignores case, width, spaces and punctuation. */
function hashOf(typed: string): string {
  const upper = typed.normalize('NFKC').toUpperCase();
  return hash('sha256', upper.replace(/^\/LINK|[^A-Z\d]/g, ''));
}

/** An account has one code at a time. */
export function newCode(account: string, now: number): { code: string; change: Change } {
  const half = (): string => Array.from({ length: 5 }, () => alphabet[randomInt(alphabet.length)]).join('');
  const code = `${half()}-${half()}`;
  const change = sql`
    INSERT INTO errand_link_codes (account, hash, made_at) VALUES (${account}, ${hashOf(code)}, ${now})
    ON CONFLICT (account) DO UPDATE SET hash = excluded.hash, made_at = excluded.made_at`;
  return { code, change };
}

export async function findCode(
  store: Store,
  typed: string,
  now: number,
): Promise<{ account: string; isExpired: boolean } | undefined> {
  const row = await store.get<{ account: string; made_at: number }>(
    sql`SELECT account, made_at FROM errand_link_codes WHERE hash = ${hashOf(typed)}`,
  );
  return row && { account: row.account, isExpired: Math.abs(now - row.made_at) > codeLimits.minutes * minuteMs };
}

/** If two people race for a code, the second commit conflicts. */
export const spendCode = (typed: string): Change =>
  guarded`DELETE FROM errand_link_codes WHERE hash = ${hashOf(typed)}`;

export const dropCodeOf = (account: string): Change => sql`DELETE FROM errand_link_codes WHERE account = ${account}`;

export const countGuess = (account: string, now: number): Change =>
  sql`INSERT INTO errand_link_guesses (account, at) VALUES (${account}, ${now})`;

export async function mayGuess(store: Store, account: string, now: number): Promise<boolean> {
  const guesses = await store.all(
    sql`SELECT at FROM errand_link_guesses WHERE account = ${account} AND at > ${now - hourMs}`,
  );
  return guesses.length < codeLimits.guessesPerHour;
}

/** An expired code is kept for a day, so that whoever tries it is told why it failed. */
export function dropOldCodes(now: number): Change[] {
  return [
    sql`DELETE FROM errand_link_codes WHERE made_at < ${now - dayMs}`,
    sql`DELETE FROM errand_link_guesses WHERE at < ${now - hourMs}`,
  ];
}
