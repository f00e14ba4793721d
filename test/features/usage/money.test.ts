import { expect, test } from 'vitest';
import { costAt, costOf } from '../../../src/model/prices.ts';
import { dollars } from '../../../src/util/money.ts';
import { dayMs, hourMs } from '../../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, openWorld, puppet, until } from '../../kit/index.ts';
import { connect } from '../../model/setup.ts';

const usage = { input: 100_000, output: 5000, cacheRead: 80_000, cacheWrite: 0 };
const prices = { test: { input: 2, output: 4, cachedInput: 0.5 } };
const config = { type: 'anthropic' } as const;

/** Gives `local/test` a price at which each call costs ten cents, early on the first day of a month. */
async function priced(world) {
  world.bot.core.models.providers.local.prices = prices;
  const now = new Date(world.bot.clock.now());
  await world.bot.advance(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1, 1, 1) - now.getTime());
  return world;
}

const options = (settings = {}) => ({
  config: noCards,
  settings: { timezone: 'UTC', access: 'open', contextTokens: 1_000_000, ...settings },
  model(request) {
    const answer = puppet(request);
    return typeof answer === 'string' ? { text: answer, usage } : { ...answer, usage };
  },
});
const openPriced = async (settings = {}) => priced(await openWorld(options(settings)));

test('/usage shows cost by day, model, person and job, and other chats to the owner alone', async () => {
  const { owner, alice, group, bot } = await openPriced();
  await alice.in(group).asks('@bot hello');
  await owner.in(group).asks(`@bot ${call('cron_create', { cron: '0 5 * * *', prompt: 'news' })}`);
  await bot.advance(6 * hourMs);
  const [{ id }] = await bot.rows('SELECT id FROM schedules');
  const report = await owner.in(group).asks('/usage');
  for (const line of ['Cost today: $0.40', '-01: $0.40', 'local/test: $0.40', 'Alice: $0.10', `${id}: $0.10`])
    expect(report).toContain(line);
  expect(report).not.toContain('All chats');

  const hers = await alice.in(group).asks('/usage');
  expect(hers).toContain('Your cost today: $0.10');
  expect(hers).not.toContain('Olivia');
  expect(await alice.dm.asks('/usage')).not.toContain('Team');
  expect(await owner.dm.asks('/usage')).toMatch(/All chats this month: \$0\.40.*• Team: \$0\.40, 420,000 tokens/s);
});

test('an unknown price is never shown as free, and the owner hears that a limit misses it', async () => {
  const world = await openWorld(options({ 'limits.costPerDay': 5 }));
  const { owner, alice } = world;
  for (const _ of [1, 2]) await alice.dm.asks('hello');
  expect(await alice.dm.asks('/usage')).toContain('Cost today: unknown / $5.00');
  await owner.dm.sees('The price of local/test is unknown', { times: 1 });
  world.bot.core.models.providers.local.prices = prices;
  await alice.dm.asks('hello');
  expect(await alice.dm.asks('/usage')).toContain('Cost today: $0.10 + unknown');
});

test("a chat's cost limit warns at 80%, then stops all but the owner until the next day", async () => {
  const { owner, alice, bot } = await openPriced({ 'limits.costPerDay': 0.5 });
  for (let sent = 0; sent < 3; sent++) expect(await alice.dm.asks('more')).toBe('You said: more');
  expect(await alice.dm.asks('more')).toContain("80% of today's budget: $0.40 of $0.50");
  expect(await alice.dm.asks('more')).toBe('You said: more');
  expect(await alice.dm.asks('more')).toContain("used today's $0.50");
  expect(await alice.dm.asks('more')).toBe('');
  await owner.dm.sees('80%', { times: 1 });
  await owner.dm.sees("used today's $0.50", { times: 1 });
  await bot.advance(dayMs);
  expect(await alice.dm.asks('more')).toBe('You said: more');
});

test("one member can spend a fifth of a group's dollars", async () => {
  const { alice, bob, group } = await openPriced({ 'limits.costPerDay': 0.5 });
  await alice.in(group).asks('@bot more');
  expect(await alice.in(group).asks('@bot more')).toContain("one person's share of today's budget ($0.10)");
  expect(await bob.in(group).asks('@bot more')).toBe('You said: more');
});

test('the limit of the month covers all chats, and no chat can have its own', async () => {
  const { owner, alice, bob, group, bot } = await openPriced({ 'limits.costPerMonth': 0.25 });
  for (const seat of [alice.dm, bob.dm, bob.in(group)]) {
    expect(await seat.asks('@bot more')).toBe('You said: more');
    await bot.advance(3 * dayMs);
  }
  for (const seat of [alice.dm, bob.dm]) expect(await seat.asks('more')).toContain("This month's budget is used up");
  await owner.dm.sees("80% of this month's budget: $0.20 of $0.25", { times: 1 });
  await owner.dm.sees("have used this month's $0.25", { times: 1 });
  expect(await owner.dm.asks('hello')).toContain('You said: hello');
  expect(await owner.in(group).asks('/session.set limits.costPerMonth 9')).toContain('covers all chats together');
  await bot.advance(23 * dayMs);
  expect(await alice.dm.asks('more')).toBe('You said: more');
});

test('a cost and its warning are recorded once', () =>
  crashAtEveryCommit(
    { ...options({ 'limits.costPerDay': 0.12 }), model: () => ({ text: 'Hi', usage: { ...usage, cost: 0.1 } }) },
    async ({ owner, bot }) => {
      await owner.dm.says('hello');
      await owner.dm.sees('80%', { times: 1 });
      expect(await bot.rows('SELECT cost FROM usage')).toEqual([{ cost: 100_000_000 }]);
    },
  ));

test("the provider's report comes first, then the config, then the catalog", async () => {
  const [model, now] = ['local/claude-sonnet-4-5', Date.UTC(2026, 0, 1)];
  const listed = connect(config, model).models;
  const given = connect({ ...config, prices: { 'claude-sonnet-4-5': { input: 1, output: 2 } } }, model).models;
  expect(await costOf(given, model, { ...usage, cost: 7 }, now)).toBe(7);
  expect(await costOf(given, model, usage, now)).toBeCloseTo(0.11, 9);
  expect(await costOf(listed, model, { ...usage, cacheWrite: 10_000 }, now)).toBeCloseTo(0.1665, 9);
  expect(await costOf(listed, model, { ...usage, input: 280_000 }, now)).toBeCloseTo(1.3605, 9);
  expect(await costOf(listed, 'local/no-such-model', usage, now)).toBeUndefined();
});

test("a model on one's own machine does not get the price of a hosted one with its name", async () => {
  const { models } = connect({ type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1' }, 'local/gpt-4o');
  expect(await costOf(models, 'local/mistral-small', usage, Date.now())).toBeUndefined();
  expect(await costOf(models, 'local/gpt-4o', usage, Date.now())).toBeGreaterThan(0);
});

test('sound has its own rates, and a call that nobody measured has no cost to show', () => {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const rates = { input_mtok: 2, output_mtok: 10, input_audio_mtok: 6 };
  expect(costAt({ audio_hours: 0.36 }, { ...none, audioSeconds: 100 })).toBeCloseTo(0.01, 9);
  expect(costAt(rates, { ...none, input: 1000, audioTokens: 900 })).toBeCloseTo(0.0056, 9);
  expect(costAt(rates, none)).toBeUndefined();
  expect([0, 1250, 0.000375, 2e-8].map(dollars)).toEqual(['$0.00', '$1,250.00', '$0.000375', '$0.00000002']);
});

test('a request that is stopped midway is counted, by an estimate', async () => {
  const { alice, bot, model } = await openPriced();
  model.respond(() => ({ text: 'Once upon a time', hang: true }));
  await alice.dm.says('tell a story');
  await until(() => model.requests.length > 0, 'the request');
  await alice.dm.asks('/stop');
  await until(async () => (await bot.rows('SELECT calls FROM usage')).length > 0, 'its record');
  const [row] = await bot.rows('SELECT person, calls, input, cost FROM usage');
  expect(row).toMatchObject({ person: alice.id, calls: 1 });
  expect(row.input).toBeGreaterThan(100);
  expect(row.cost).toBeGreaterThanOrEqual(row.input * prices.test.input * 1000);
});

test.each([
  ['breaks off', { text: 'Once upon', cut: true }, 2],
  ['is turned away', { status: 503 }, 1],
])('a request that %s before its retry is counted only if its answer had begun', async (_, failure, calls) => {
  const { alice, bot, model } = await openPriced();
  model.respond(() => (model.requests.length > 1 ? 'The end' : failure));
  await alice.dm.says('tell a story');
  await alice.dm.sees('The end');
  expect(await bot.rows('SELECT calls FROM usage')).toEqual([{ calls }]);
});
