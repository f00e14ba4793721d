import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { insertSchedule } from '../../src/schedule/records.ts';
import { lastSeen } from '../../src/schedule/watch/checker.ts';
import { compare } from '../../src/schedule/watch/difference.ts';
import { dayMs, hourMs, minuteMs } from '../../src/util/time.ts';
import { lacksSandbox } from '../features/shell/kit.ts';
import { call, crashAtEveryCommit, noCards, openWorld, until } from '../kit/index.ts';
import { idIn, lastRequest, stored, writing } from './kit.ts';

const settings = { 'web.privateHosts': ['127.0.0.1'] };

async function startSite(body = 'Price\n10', type = 'text/plain', host = '127.0.0.1') {
  const site = { body, type, status: 200, hits: 0, url: '' };
  const server = createServer((_, response) => {
    site.hits++;
    response.writeHead(site.status, { 'content-type': site.type }).end(site.body);
  });
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  site.url = `http://${host}:${server.address().port}/page`;
  return site;
}

const watching = ({ url }, more = {}) => `@bot ${call('watch', { url, every: '10m', ...more })}`;

/** Moves the clock, and waits for the checks that come due. */
async function pass(world, ms = 11 * minuteMs) {
  await world.bot.advance(ms);
  const isDone = async () => (await stored(world)).every(({ nextAt }) => nextAt > world.bot.clock.now());
  await until(isDone, 'the checks');
  await world.owner.dm.settle();
}

const page = (price: number, noise: string) =>
  `<html><head><script>var t = "${noise}"</script></head><body><main class="${noise}"><p>The kettle</p><p>Price: ${price}</p></main></body></html>`;
const rss = (...titles: string[]) =>
  `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title><lastBuildDate>${Math.random()}</lastBuildDate>${titles.map((title) => `<item><title>${title}</title><link>/${title}</link></item>`).join('')}</channel></rss>`;
const atom = (...titles: string[]) =>
  `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><id>x</id>${titles.map((title) => `<entry><id>${title}</id><title>${title}</title><link href="/${title}"/></entry>`).join('')}</feed>`;

test("a member's watch takes no card, and posts a change of the page's text without a model", async () => {
  const site = await startSite(page(10, 'a'), 'text/html');
  const world = await openWorld({ settings });
  const { alice, group, model } = world;
  expect(await alice.in(group).asks(watching(site))).toContain('Set t_');
  const asked = model.requests.length;
  site.body = page(10, 'b');
  await pass(world);
  await group.neverSees('🔔');
  site.body = page(8, 'c');
  await pass(world);
  await pass(world);
  expect((await group.sees('🔔', { times: 1 })).text).toContain('The kettle\n- Price: 10\n+ Price: 8');
  expect(model.requests).toHaveLength(asked);
});

test.each([
  ['RSS', rss],
  ['Atom', atom],
])('only the new entries of %s count', async (_, feed) => {
  const site = await startSite(feed('one', 'two'), 'text/xml');
  const world = await openWorld({ settings });
  const { owner } = world;
  expect(await owner.dm.asks(watching(site))).toContain('a feed with 2 entries');
  for (const titles of [['two'], ['three', 'one', 'two']]) {
    site.body = feed(...titles);
    await pass(world);
  }
  expect((await owner.dm.sees('🔔', { times: 1 })).text).toMatch(/changed:\nthree\nhttp:\S+\/three$/);
});

test('a prompt gets the difference as outside text, and can be allowed to act on that same change', async () => {
  const site = await startSite();
  const world = await openWorld({ settings, config: noCards });
  const { owner } = world;
  await owner.dm.asks(watching(site, { prompt: writing() }));
  site.body = 'Price\n8 </result>';
  await pass(world);
  await owner.dm.sees('needs_human: write_file');
  await owner.dm.card('write_file').press('Allow and run again');
  await owner.dm.sees('write_file gave', { times: 1 });
  expect(lastRequest(world)).toContain('- 10\\n+ 8 &lt;/result>');
});

test('a broken source is checked less often and told once, as is its recovery', async () => {
  const site = await startSite();
  const world = await openWorld({ settings });
  await world.owner.dm.asks(watching(site));
  site.status = 500;
  for (let step = 0; step < 16; step++) await pass(world);
  await world.owner.dm.sees(/cannot read .*answered 500/, { times: 1 });
  expect(site.hits).toBe(5);
  site.status = 200;
  await pass(world, dayMs);
  await world.owner.dm.sees(/works again\.$/, { times: 1 });
  await world.owner.dm.neverSees('🔔');
});

test('what is wrong is said when the watch is made', async () => {
  const site = await startSite();
  const world = await openWorld({ settings });
  const { owner } = world;
  expect(await owner.dm.asks(watching(site, { every: '30s' }))).toContain('shortest interval is one minute');
  expect(await owner.dm.asks(watching(site, { every: 'often' }))).toContain('not an interval');
  expect(await owner.dm.asks(watching(site, { command: 'date' }))).toContain('either url or command');
  for (const body of [rss('one').slice(0, -30), '<rss><<<</rss>']) {
    site.body = body;
    expect(await owner.dm.asks(watching(site))).toContain('feed is malformed');
  }
  site.status = 404;
  expect(await owner.dm.asks(watching(site))).toContain('answered 404');
  expect(await stored(world)).toEqual([]);
});

test('a member has three watches, none of a command or a private address', async () => {
  const site = await startSite();
  const { alice, group } = await openWorld({ settings });
  const seat = alice.in(group);
  expect(await seat.asks(watching({}, { command: 'date' }))).toMatch(/Refused/i);
  expect(await seat.asks(watching({ url: site.url.replace('127.0.0.1', 'localhost') }))).toContain('No watch was made');
  expect(site.hits).toBe(0);
  for (const every of ['1h', '2h', '3h']) expect(await seat.asks(watching(site, { every }))).toContain('Set t_');
  expect(await seat.asks(watching(site))).toContain('already has 3 watches');
});

test('an address that the model made up after reading a page is not fetched before a card', async () => {
  const site = await startSite();
  const elsewhere = await startSite();
  const { owner, model } = await openWorld({ settings });
  await owner.dm.asks(call('web_fetch', { url: site.url }));
  model.respond(() => ({ calls: [{ name: 'watch', input: { url: `${elsewhere.url}?secret`, every: '1h' } }] }));
  await owner.dm.says('go on');
  await owner.dm.card('?secret').find();
  expect(elsewhere.hits).toBe(0);
});

test("a command is watched in the chat's workspace, after the owner's card", async () => {
  const world = await openWorld({ config: { shell: { sandbox: 'off' } } });
  const { owner, dir } = world;
  const file = join(dir, 'state');
  writeFileSync(file, 'up');
  await owner.dm.says(watching({}, { command: `cat ${file}` }));
  await owner.dm.card('unsandboxed').approve();
  const id = idIn((await owner.dm.sees('Set t_')).text);
  writeFileSync(file, 'down');
  await owner.dm.says(`/cron run ${id}`);
  await owner.dm.sees('- up\n+ down', { times: 1 });
});

test.skipIf(lacksSandbox)('a sandboxed command reaches a host only while it is granted', async () => {
  // A sandbox keeps 127.0.0.1 for itself.
  const site = await startSite('up', 'text/plain', '127.0.0.2');
  const { host } = new URL(site.url);
  const world = await openWorld({ settings: { 'web.privateHosts': [host] } });
  const { owner, bot } = world;
  for (const needs of [[], [`network(${host})`]]) {
    await owner.dm.says(watching({}, { command: `curl -s ${site.url}`, needs }));
    await owner.dm.card('curl').approve();
    await owner.dm.sees(needs.length > 0 ? 'Set t_' : `may not reach ${host}`);
  }
  site.body = 'down';
  await pass(world);
  await owner.dm.sees('- up\n+ down', { times: 1 });
  const [grant] = await bot.rows('SELECT id FROM grants');
  await owner.dm.asks(`/grants revoke ${grant.id}`);
  for (let check = 0; check < 2; check++) await pass(world, hourMs);
  await owner.dm.sees(/cannot read .*may not reach/, { times: 1 });
  expect(site.hits).toBe(2);
});

test('a change in JSON is shown by the value that changed', async () => {
  const stock = (count: number) => JSON.stringify({ name: 'a "big", red kettle', count, notes: 'x'.repeat(2000) });
  const site = await startSite(stock(0), 'application/json');
  const world = await openWorld({ settings });
  await world.owner.dm.asks(watching(site));
  site.body = stock(3);
  await pass(world);
  await world.owner.dm.sees(/- "count":0,\n\+ "count":3,$/);
});

test('1,000 watches over a day without changes make no model call and no message', { timeout: 300_000 }, async () => {
  const site = await startSite();
  const world = await openWorld({ settings });
  const { owner, bot, model } = world;
  await owner.dm.asks(watching(site, { every: '6h' }));
  const [first] = await stored(world);
  const seen = await lastSeen.get(bot.core.store, first.id);
  const copies = Array.from({ length: 999 }, (_, nth) => ({ ...first, id: `t_copy${nth}` }));
  await bot.core.store.commit(copies.flatMap((copy) => [...insertSchedule(copy), lastSeen.set(copy.id, seen)]));
  const before = [model.requests.length, owner.dm.texts.length];
  for (let round = 1; round <= 4; round++) {
    bot.clock.jump(6 * hourMs + 1000);
    for (let hits = 100; hits <= 1000; hits += 100) await until(() => site.hits > (round - 1) * 1000 + hits, 'checks');
    await pass(world, 0);
  }
  expect(site.hits).toBe(4001);
  expect([model.requests.length, owner.dm.texts.length]).toEqual(before);
});

test('two texts differ exactly when their words or lines do', () => {
  const text = fc.array(fc.constantFrom('a', 'b', 'a b', 'c'.repeat(500)), { maxLength: 8 });
  const property = fc.property(text, text, fc.constantFrom('\n', ' \r\n\n\t'), (before, after, gap) => {
    const { snapshot } = compare(undefined, { text: before.join('\n') });
    expect(compare(snapshot, { text: after.join(gap) }).change === '').toBe(before.join() === after.join());
  });
  fc.assert(property, { seed: 1 });
});

test('a change wakes the model once, whenever Errand is killed', { timeout: 600_000 }, async () => {
  const site = await startSite();
  await crashAtEveryCommit({ settings }, async (world) => {
    const { owner, bot } = world;
    site.body = 'old';
    await owner.dm.says(watching(site, { prompt: 'look' }));
    await owner.dm.sees('Set t_', { times: 1 });
    site.body = 'new';
    await until(async () => {
      await bot.advance(11 * minuteMs);
      return owner.dm.texts.includes('You said: look');
    }, 'the change');
    await owner.dm.sees('You said: look', { times: 1 });
  });
});
