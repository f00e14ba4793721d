// Tokens and cost over all chats. Each chat counts by its own dates.
// A day that is over in every time zone cannot change, so those days are added up once, and a load reads only the rest.

import type { Core } from '../../core.ts';
import { dayOf } from '../../features/usage/ledger.ts';
import { costPerMonth } from '../../features/usage/limits.ts';
import {
  type Entry,
  firstOpenDay,
  type Keys,
  monthOf,
  spentLately,
  spentOn,
  spentToday,
  type TotalBy,
  totalOf,
  totalsBy,
  utcDay,
} from '../../features/usage/totals.ts';
import { getSchedule } from '../../schedule/records.ts';
import type { Store } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { knownPerson, sessionNamed } from '../lookup.ts';
import type { Named, Spending, UsageView } from '../shapes.ts';

const daysShown = 30;
const rowsShown = 50;

const addDays = (day: string, days: number): string => utcDay(Date.parse(day) + days * dayMs);

/** Given the recent entries, gives the dearest totals over those and the past. */
type Ranking<Key extends keyof Keys> = (lately: readonly Entry[]) => TotalBy<Key>[];

function rankingBy<Key extends keyof Keys>(key: Key, past: readonly Entry[], most: number): Ranking<Key> {
  const totals = totalsBy(key, past);
  const leaders = totals.slice(0, most);
  const others = new Map(totals.slice(most).map((total) => [total[key], total]));
  return (lately) => {
    // One that did not lead can have caught up only by spending lately.
    const risen = new Set(lately.flatMap((entry) => others.get(entry[key]) ?? []));
    return totalsBy(key, [...leaders, ...risen, ...lately]).slice(0, most);
  };
}

type Past = { [Key in keyof Keys]: Ranking<Key> };

async function readPast(store: Store, firstShown: string, firstOpen: string): Promise<Past> {
  // A month has up to 31 days, and a chat's date can be two ahead of the bot's, so the month may have begun earlier.
  const spent = await spentOn(store, addDays(firstShown, -3), addDays(firstOpen, -1));
  const shown = spent.filter(({ day }) => day >= firstShown);
  return {
    day: rankingBy('day', spent, Infinity),
    model: rankingBy('model', shown, Infinity),
    rootId: rankingBy('rootId', shown, rowsShown),
    person: rankingBy('person', shown, rowsShown),
    job: rankingBy('job', shown, rowsShown),
  };
}

const names = {
  rootId: async (core: Core, id: string) => (await sessionNamed(core, id)).name,
  person: async ({ store }: Core, id: string) => (await knownPerson(store, id))?.name ?? '',
  job: async ({ store }: Core, id: string) => oneLine((await getSchedule(store, id))?.text ?? ''),
};

function withNames<Key extends keyof typeof names>(
  core: Core,
  key: Key,
  totals: readonly TotalBy<Key>[],
): Promise<(Named & Spending)[]> {
  return Promise.all(
    totals.map(async (row) => ({ id: row[key], name: await names[key](core, row[key]), ...totalOf([row]) })),
  );
}

export function usageReader(core: Core): () => Promise<UsageView> {
  const { store, clock, settings } = core;
  let cached: { span: string; past: Past } | undefined;

  return async () => {
    const now = clock.now();
    const here = dayOf(now, settings.global);
    const lately = await spentLately(store, now);
    const lastShown =
      [addDays(here, 2), addDays(here, 1)].find((date) => lately.some(({ day }) => day === date)) ?? here;
    const firstShown = addDays(lastShown, 1 - daysShown);
    const span = `${firstShown} ${firstOpenDay(now)}`;
    if (cached?.span !== span) cached = { span, past: await readPast(store, firstShown, firstOpenDay(now)) };
    const { past } = cached;

    const today = await spentToday(core, now, lately);
    const chatsToday = await withNames(core, 'rootId', totalsBy('rootId', today).slice(0, rowsShown));
    const days = past.day(lately);
    const spentBetween = (first: string, last: string): Spending =>
      totalOf(days.filter(({ day }) => day >= first && day <= last));
    const dates = Array.from({ length: daysShown }, (_, index) => addDays(firstShown, index));
    return {
      today: totalOf(today),
      days: dates.map((day) => ({ day, ...spentBetween(day, day) })),
      models: past.model(lately),
      modelsToday: totalsBy('model', today),
      chatsToday: chatsToday.map((chat) => ({ ...chat, tokens: chat.input + chat.output })),
      chats: await withNames(core, 'rootId', past.rootId(lately)),
      people: await withNames(core, 'person', past.person(lately)),
      jobs: await withNames(core, 'job', past.job(lately)),
      month: { ...spentBetween(...monthOf(here)), limit: settings.global.get(costPerMonth) },
    };
  };
}
