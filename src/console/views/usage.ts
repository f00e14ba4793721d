// Tokens by day and model, over all chats. Each chat counts by its own dates.
// A day that is over in every time zone cannot change, so its sums are cached.

import type { Core } from '../../core.ts';
import {
  dayOf,
  type ModelUsage,
  spentOn,
  spentToday,
  totalOf,
  totalsByModel,
  utcDay,
} from '../../features/usage/ledger.ts';
import { dayMs } from '../../util/time.ts';
import { sessionNamed } from '../lookup.ts';
import type { UsageView } from '../shapes.ts';

const daysShown = 30;
const chatsShown = 8;
/** The easternmost time zone can be two dates ahead of the westernmost. */
const daysAhead = 2;

function busiest(core: Core, parts: readonly (ModelUsage & { rootId: string })[]): Promise<UsageView['chatsToday']> {
  const totals = new Map<string, number>();
  for (const { rootId, input, output } of parts) totals.set(rootId, (totals.get(rootId) ?? 0) + input + output);
  const top = [...totals].sort(([, a], [, b]) => b - a).slice(0, chatsShown);
  return Promise.all(top.map(async ([id, tokens]) => ({ ...(await sessionNamed(core, id)), tokens })));
}

export function usageReader(core: Core): () => Promise<UsageView> {
  const { store, clock, settings } = core;
  let closed = new Map<string, ModelUsage[]>();

  return async () => {
    const now = clock.now();
    const here = dayOf(now, settings.global);
    const dates = Array.from({ length: daysShown + daysAhead }, (_, index) =>
      utcDay(Date.parse(here) + (index + 1 - daysShown) * dayMs),
    );
    const read = await Promise.all(
      dates.map(async (day) => [day, closed.get(day) ?? (await spentOn(store, day))] as const),
    );
    // The westernmost time zone is twelve hours behind UTC.
    closed = new Map(read.filter(([day]) => day < utcDay(now - dayMs / 2)));

    const end = read.findLastIndex(([day, parts]) => day === here || parts.length > 0) + 1;
    const spent = read.slice(end - daysShown, end);
    const today = await spentToday(core, now);
    return {
      today: totalOf(today),
      days: spent.map(([day, parts]) => ({ day, ...totalOf(parts) })),
      models: totalsByModel(spent.flatMap(([, models]) => models)),
      chatsToday: await busiest(core, today),
    };
  };
}
