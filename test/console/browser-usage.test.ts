import { describe, test } from 'vitest';
import { dayMs } from '../../src/util/time.ts';
import { chromiumSuite, lacksChromium, openPage, region, sees, visit } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test("usage tells today's models from the month's, in exact figures, and an unknown price from none", async () => {
    const usage = { input: 12_345, output: 678 };
    const { api, owner, alice, group, bot } = await openConsole({
      model: ({ model }) => ({ text: 'Hello', usage: { ...usage, cost: model === 'test' ? 0.0125 : undefined } }),
    });
    await alice.in(group).asks('@bot hi');
    await bot.advance(dayMs);
    await alice.in(group).asks('@bot hi');
    await owner.dm.asks('/model local/other');
    await owner.dm.asks('hi');
    const page = await openPage(api);
    await visit(page, 'Usage');
    const row = (section, name) => region(page, section).getByRole('row').filter({ hasText: name });
    for (const text of ['12,345', '$0.0125']) await sees(row('Models today', 'local/test'), text);
    for (const text of ['24,690', '$0.025']) await sees(row('By model', 'local/test'), text);
    await sees(row('Models today', 'local/other'), 'unknown');
    await sees(row('By chat', 'Team'), '$0.025');
    await sees(row('By person', 'Alice'), '$0.025');
    await sees(page, '$0.0125 + unknown');
  });
});
