// Tokens by day and model, over all chats. A day that is over everywhere is summed once.
import { dayMs } from '../../base/time.ts';
import type { Core } from '../../core.ts';
import { addUsage, noUsage } from '../../session/state.ts';
import { sql } from '../../store/database.ts';
import { dayOf, type ModelUsage, spentOn } from '../../usage/ledger.ts';
import { sessionNamed } from '../lookup.ts';
import type { Spending, UsageView } from '../shapes.ts';

const daysShown = 30;
const chatsShown = 8;

function sum(parts: readonly Spending[]): Spending {
  return parts.reduce((a, b) => ({ ...addUsage(a, b), calls: a.calls + b.calls }), { ...noUsage, calls: 0 });
}

const dateOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export function usageReader(core: Core): () => Promise<UsageView> {
  const { store, clock, settings } = core;
  let closed = new Map<string, ModelUsage[]>();

  return async () => {
    const today = dayOf(clock.now(), settings.global);
    const dates = Array.from({ length: daysShown }, (_, index) => dateOf(Date.parse(today) - index * dayMs)).reverse();
    const spent = await Promise.all(
      dates.map(async (day) => [day, closed.get(day) ?? (await spentOn(store, day))] as const),
    );
    // The last zone is twelve hours behind UTC.
    closed = new Map(spent.filter(([day]) => day < dateOf(clock.now() - dayMs / 2)));

    const all = spent.flatMap(([, models]) => models);
    const models = [...new Set(all.map(({ model }) => model))]
      .map((model) => ({ model, ...sum(all.filter((each) => each.model === model)) }))
      .sort((a, b) => b.input + b.output - a.input - a.output);
    const busiest = await store.all<{ root_id: string; tokens: number }>(sql`
      SELECT root_id, CAST(SUM(input + output) AS BIGINT) AS tokens FROM usage WHERE day = ${today}
      GROUP BY root_id ORDER BY tokens DESC LIMIT ${chatsShown}`);
    const chats = busiest.map(async ({ root_id, tokens }) => ({ ...(await sessionNamed(core, root_id)), tokens }));
    return {
      days: spent.map(([day, parts]) => ({ day, ...sum(parts) })),
      models,
      chatsToday: await Promise.all(chats),
    };
  };
}
