// Which accounts belong to one person. This decides whose memory is whose, and nothing else: every level and ban stays
// with its own account.
import { dmOf, isLocal, localPlatforms, splitPersonId } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { randomId } from '../../util/ids.ts';

/** Accounts with the same `person` are linked. */
export const linksTable = `CREATE TABLE errand_links (account TEXT PRIMARY KEY, person TEXT NOT NULL);
CREATE INDEX errand_links_by_person ON errand_links (person)`;

/** An account that is `apart` has been unlinked, so from then on only a link joins it to another. */
export const apartColumn = 'ALTER TABLE errand_links ADD COLUMN apart INTEGER NOT NULL DEFAULT 0';

type Services = Pick<Core, 'store' | 'authority'>;

async function linkedTo(store: Store, account: string): Promise<string[]> {
  const rows = await store.all<{ account: string }>(
    sql`SELECT account FROM errand_links WHERE person = (SELECT person FROM errand_links WHERE account = ${account})`,
  );
  return rows.map((row) => row.account);
}

/**
 * The accounts that are the owner's without any link. Two owners on one platform show that there are several people,
 * and then nothing tells which accounts belong together.
 */
function soleOwnersAccounts(owners: readonly string[]): string[] {
  const platforms = new Set(owners.map((id) => splitPersonId(id).platform));
  const isOnePerson = platforms.size === new Set(owners).size;
  return [...(isOnePerson ? owners : []), ...localPlatforms.map((platform) => `${platform}:owner`)];
}

/** This account first, and then the person's others. */
export async function accountsOf({ store, authority }: Services, account: string): Promise<string[]> {
  const linked = [account, ...(await linkedTo(store, account))];
  if (linked.some((id) => authority.isOwner({ id }))) {
    const all = await store.all<{ account: string; person: string; apart: number }>(sql`SELECT * FROM errand_links`);
    const owners = soleOwnersAccounts(authority.owners).filter(
      (id) => !all.some((row) => row.account === id && row.apart),
    );
    const hers = new Set(all.filter((row) => owners.includes(row.account)).map(({ person }) => person));
    if (linked.some((id) => owners.includes(id)))
      linked.push(...owners, ...all.filter(({ person }) => hers.has(person)).map((row) => row.account));
  }
  return [account, ...new Set(linked.filter((id) => id !== account).sort())];
}

/** The person's other accounts, without Errand's own windows. */
export async function otherAccountsOf(services: Services, account: string): Promise<string[]> {
  return (await accountsOf(services, account)).slice(1).filter((id) => !isLocal(splitPersonId(id).platform));
}

export const isBanned = async ({ authority }: Services, id: string): Promise<boolean> =>
  (await authority.rankOf({ id }, dmOf(id))) < 0;

/** Like `accountsOf`, without other accounts that are banned, since a link is no way round a ban. */
export async function usableAccountsOf(services: Services, account: string): Promise<string[]> {
  const usable = [account];
  for (const id of (await accountsOf(services, account)).slice(1)) if (!(await isBanned(services, id))) usable.push(id);
  return usable;
}

/** Joins two accounts, and all that are linked to either. */
export function link(one: string, other: string): Change[] {
  const person = randomId();
  return [one, other].flatMap((account) => [
    sql`UPDATE errand_links SET person = ${person} WHERE person = (SELECT person FROM errand_links WHERE account = ${account})`,
    sql`INSERT INTO errand_links (account, person) VALUES (${account}, ${person}) ON CONFLICT DO NOTHING`,
  ]);
}

export const unlink = (account: string): Change => sql`
  INSERT INTO errand_links (account, person, apart) VALUES (${account}, ${randomId()}, 1)
  ON CONFLICT (account) DO UPDATE SET person = excluded.person, apart = 1`;
