// Tokens and cost over all chats. Each chat counts by its own dates.
// A day that is over in every time zone cannot change, so its entries are cached.

import type { Core } from '../../core.ts';
import { dayOf } from '../../features/usage/ledger.ts';
import { costPerMonth } from '../../features/usage/limits.ts';
import { type Entry, monthOf, spentOn, spentToday, totalOf, totalsBy, utcDay } from '../../features/usage/totals.ts';
import { getSchedule } from '../../schedule/records.ts';
import { oneLine } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { knownPerson, sessionNamed } from '../lookup.ts';
import type { Named, Spending, UsageView } from '../shapes.ts';

const daysShown = 30;
/** A month can have a day more than are shown. */
const daysRead = 31;
const rowsShown = 50;
/** The easternmost time zone can be two dates ahead of the westernmost. */
const daysAhead = 2;

const names = {
  rootId: async (core: Core, id: string) => (await sessionNamed(core, id)).name,
  person: async ({ store }: Core, id: string) => (await knownPerson(store, id))?.name ?? '',
  job: async ({ store }: Core, id: string) => oneLine((await getSchedule(store, id))?.text ?? ''),
};

function dearest(core: Core, key: keyof typeof names, spent: readonly Entry[]): Promise<(Named & Spending)[]> {
  const top = totalsBy(key, spent).slice(0, rowsShown);
  return Promise.all(
    top.map(async (row) => ({ id: row[key], name: await names[key](core, row[key]), ...totalOf([row]) })),
  );
}

export function usageReader(core: Core): () => Promise<UsageView> {
  const { store, clock, settings } = core;
  let closed = new Map<string, Entry[]>();

  return async () => {
    const now = clock.now();
    const here = dayOf(now, settings.global);
    const dates = Array.from({ length: daysRead + daysAhead }, (_, index) =>
      utcDay(Date.parse(here) + (index + 1 - daysRead) * dayMs),
    );
    const read = await Promise.all(
      dates.map(async (day) => [day, closed.get(day) ?? (await spentOn(store, day))] as const),
    );
    // The westernmost time zone is twelve hours behind UTC.
    closed = new Map(read.filter(([day]) => day < utcDay(now - dayMs / 2)));

    const end = read.findLastIndex(([day, parts]) => day === here || parts.length > 0) + 1;
    const spent = read.slice(end - daysShown, end);
    const today = await spentToday(core, now);
    const all = spent.flatMap(([, parts]) => parts);
    const [first, last] = monthOf(here);
    const month = read.flatMap(([day, parts]) => (day >= first && day <= last ? parts : []));
    return {
      today: totalOf(today),
      days: spent.map(([day, parts]) => ({ day, ...totalOf(parts) })),
      models: totalsBy('model', all),
      modelsToday: totalsBy('model', today),
      chatsToday: (await dearest(core, 'rootId', today)).map((chat) => ({ ...chat, tokens: chat.input + chat.output })),
      chats: await dearest(core, 'rootId', all),
      people: await dearest(core, 'person', all),
      jobs: await dearest(core, 'job', all),
      month: { ...totalOf(month), limit: settings.global.get(costPerMonth) },
    };
  };
}
