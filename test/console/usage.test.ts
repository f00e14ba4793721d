import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { UsageView } from '../../src/console/shapes.ts';
import { monthOf, spentOn, totalOf, totalsBy, utcDay } from '../../src/features/usage/totals.ts';
import { sql } from '../../src/store/database.ts';
import { dayMs } from '../../src/util/time.ts';
import { openConsole } from './kit.ts';

test('as the days pass, the dearest chats and the month are what adding up every entry gives', async () => {
  const { api, bot } = await openConsole({ settings: { timezone: 'UTC' } });
  const { store, clock } = bot.core;
  const daysAgo = (days: number) => utcDay(clock.now() - days * dayMs);
  const spending = fc.record({ chat: fc.nat(120), days: fc.nat(35), cost: fc.noBias(fc.nat(1e9)) });
  const spend = (seed: number, inPast: boolean) =>
    store.commit(
      fc.sample(spending, { seed, numRuns: inPast ? 400 : 40 }).map(
        ({ chat, days, cost }) => sql`
          INSERT INTO usage (root_id, day, person, model, calls, input, output, cache_read, cache_write, cost)
          VALUES (${`chat_${chat}`}, ${daysAgo(inPast ? days : 0)}, ${`p${seed}`}, 'm', 1, 1, 1, 0, 0, ${cost})
          ON CONFLICT DO NOTHING`,
      ),
    );
  await spend(0, true);
  for (let round = 1; round <= 6; round++) {
    await spend(round, false);
    const { chats, month } = await api.get<UsageView>('/usage');
    const dearest = totalsBy('rootId', await spentOn(store, daysAgo(29), daysAgo(0))).slice(0, 50);
    expect(chats).toMatchObject(dearest.map(({ rootId, ...total }) => ({ id: rootId, ...total })));
    expect(month).toMatchObject(totalOf(await spentOn(store, ...monthOf(daysAgo(0)))));
    bot.clock.jump(dayMs / 3);
  }
});
