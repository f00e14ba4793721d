// Adds up what the ledger has recorded.
import { type Address, placeOf } from '../../chat.ts';
import type { Kernel } from '../../session/kernel.ts';
import type { Sessions } from '../../session/sessions.ts';
import { timezone } from '../../session/settings.ts';
import { type Query, sql, sqlAfter } from '../../store/database.ts';
import type { Store } from '../../store/store.ts';
import { dayMs } from '../../util/time.ts';
import { dayOf, unitsPerDollar } from './ledger.ts';

export interface Spending {
  calls: number;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** In US dollars, for the calls whose price is known. */
  cost: number;
  /** The price of some calls is unknown. */
  unpriced: boolean;
}

/** `person` and `job` are empty where there was none. */
export interface Keys {
  rootId: string;
  day: string;
  person: string;
  model: string;
  job: string;
}

export type Entry = Spending & Keys;

const select = sqlAfter(`
  SELECT root_id AS "rootId", day, person, model, job, calls, input, output,
    cache_read AS "cacheRead", cache_write AS "cacheWrite", cost, unpriced
  FROM usage`);

async function entries(store: Store, query: Query): Promise<Entry[]> {
  const rows = await store.all<Entry>(query);
  return rows.map((row) => ({ ...row, cost: row.cost / unitsPerDollar, unpriced: Boolean(row.unpriced) }));
}

/** What one chat and its subtasks have spent in those days. */
export function spentIn(store: Store, rootId: string, firstDay: string, lastDay = firstDay): Promise<Entry[]> {
  return entries(store, select` WHERE root_id = ${rootId} AND day >= ${firstDay} AND day <= ${lastDay}`);
}

/** What one person has spent in a whole group, so that opening a thread gives them no new share. */
export function spentBy(store: Store, group: Address, day: string, person: string): Promise<Entry[]> {
  return entries(store, select` WHERE place = ${placeOf(group) ?? ''} AND day = ${day} AND person = ${person}`);
}

/** What all chats have spent in those days. */
export function spentOn(store: Store, firstDay: string, lastDay = firstDay): Promise<Entry[]> {
  return entries(store, select` WHERE day >= ${firstDay} AND day <= ${lastDay}`);
}

/** The first day of that day's month, and a bound that none of its days is after. */
export const monthOf = (day: string): [string, string] => [`${day.slice(0, 7)}-01`, `${day.slice(0, 7)}-31`];

/** The dollars that all chats have spent in that day's month. Every request may ask, so the database adds them up. */
export async function costOfMonth(store: Store, day: string): Promise<number> {
  const [first, last] = monthOf(day);
  const row = await store.get<{ cost: number | null }>(
    sql`SELECT CAST(SUM(cost) AS BIGINT) AS cost FROM usage WHERE day >= ${first} AND day <= ${last}`,
  );
  return (row?.cost ?? 0) / unitsPerDollar;
}

/** Every time zone's date is within a day of this one. */
export const utcDay = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** The earliest date that it is anywhere. The westernmost time zone is twelve hours behind UTC. */
export const firstOpenDay = (now: number): string => utcDay(now - dayMs / 2);

/** What was spent on the dates that are not over everywhere. Nothing is added to earlier ones. */
export const spentLately = (store: Store, now: number): Promise<Entry[]> =>
  spentOn(store, firstOpenDay(now), utcDay(now + dayMs));

/** What each chat has spent since its own midnight, which is what `/usage` shows there. */
export async function spentToday(
  { store, settings, sessions }: Pick<Kernel, 'store' | 'settings'> & { sessions: Sessions },
  now: number,
  lately?: readonly Entry[],
): Promise<Entry[]> {
  const rows = lately ?? (await spentLately(store, now));
  const todays = new Map<string, string>();
  // Most bots have one zone, and then no chat's settings need reading.
  if (await store.get(sql`SELECT key FROM settings WHERE key = ${timezone.key} LIMIT 1`)) {
    for (const id of new Set(rows.map(({ rootId }) => rootId))) {
      const chat = await sessions.get(id);
      if (chat) todays.set(id, dayOf(now, await settings.of(chat)));
    }
  }
  const today = dayOf(now, settings.global);
  return rows.filter(({ rootId, day }) => day >= (todays.get(rootId) ?? today));
}

export function totalOf(parts: readonly Spending[]): Spending {
  const total = { calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, unpriced: false };
  for (const part of parts) {
    total.calls += part.calls;
    total.input += part.input;
    total.output += part.output;
    total.cacheRead += part.cacheRead;
    total.cacheWrite += part.cacheWrite;
    total.cost += Math.round(part.cost * unitsPerDollar);
    total.unpriced ||= part.unpriced;
  }
  total.cost /= unitsPerDollar;
  return total;
}

export type TotalBy<Key extends keyof Keys> = Spending & Pick<Keys, Key>;

/** One total for each value of the key but the empty one. The dearest comes first, and then the most used. */
export function totalsBy<Key extends keyof Keys>(key: Key, parts: readonly TotalBy<Key>[]): TotalBy<Key>[] {
  const groups = new Map<string, Spending[]>();
  for (const part of parts) {
    if (part[key] && !groups.get(part[key])?.push(part)) groups.set(part[key], [part]);
  }
  return [...groups]
    .map(([value, group]) => Object.assign(totalOf(group), { [key]: value } as Pick<Keys, Key>))
    .sort((a, b) => b.cost - a.cost || b.input + b.output - a.input - a.output);
}

/** Providers commonly bill a token from their cache at this share of the price. */
const cachedWorth = 0.1;

/** The tokens that count against a limit. */
export function countedTokens({ input, output, cacheRead }: Spending): number {
  return input - cacheRead + Math.round(cacheRead * cachedWorth) + output;
}
