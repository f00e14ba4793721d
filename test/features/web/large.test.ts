import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { boundedFetch } from '../../../src/util/http.ts';
import { call, openWorld, until } from '../../kit/index.ts';
import { startSite } from './site.ts';

test('two large pages are taken in at once, and a small one does not wait for them', async () => {
  const large = Buffer.alloc(9 * 2 ** 20, 'word ');
  const responses = [];
  let taken = 0;
  const site = await startSite(({ url }, response) => {
    if (url === '/small') return void response.end('A small page');
    responses.push(response);
    // Too much for the sockets to hold, so this is called only once Errand has read most of it.
    response.write(large, () => taken++);
  });
  const { owner, alice, group, model, bot } = await openWorld({ settings: { 'web.privateHosts': site.host } });
  const fetches = [1, 2, 3, 4, 5, 6].map((n) => call('web_fetch', { url: `${site.url}/${n}` }));
  await alice.in(group).says(`@bot ${fetches.join('\n')}`);
  await until(() => responses.length === 6 && taken >= 2, 'the downloads to begin');
  await owner.dm.says(call('web_fetch', { url: `${site.url}/small` }));
  await owner.dm.sees('A small page');
  expect(taken).toBe(2);

  model.respond(() => 'Read');
  for (const response of responses) response.end();
  await bot.settle();
  expect(model.requests.at(-1).results.filter(({ text }) => text.includes('word word'))).toHaveLength(6);
});

test("a member's large pages hold up neither the owner's nor another member's", async () => {
  const hanging = [];
  let taken = 0;
  const site = await startSite(({ url }, response) => {
    if (url === '/whole') return void response.end('word '.repeat(2 ** 18));
    hanging.push(response);
    response.write(Buffer.alloc(9 * 2 ** 20, 'word '), () => taken++);
  });
  const { owner, alice, bob, group, model } = await openWorld({ settings: { 'web.privateHosts': site.host } });
  await owner.dm.asks(`/level telegram:${bob.account.id} 1`);
  await alice.in(group).says(`@bot ${[1, 2, 3].map((n) => call('web_fetch', { url: `${site.url}/${n}` })).join('\n')}`);
  await until(() => hanging.length === 3 && taken >= 2, 'the downloads to begin');
  for (const { dm } of [owner, bob]) {
    await dm.says(call('web_fetch', { url: `${site.url}/whole` }));
    await dm.sees('word word');
  }
  model.respond(() => 'Read');
  for (const response of hanging) response.end();
  await group.sees('Read');
});

test.for([
  ['a body without end', 'application/json', ' \n\n'.repeat(300_000), undefined],
  ['keep-alives past the deadline', 'text/event-stream', ': ping\n\n', 50],
])("the MCP and model libraries' fetch hangs up on %s", async ([, type, piece, longestMs]) => {
  let isClosed = false;
  const site = await startSite((_, response) => {
    const timer = setInterval(() => response.write(piece), 2);
    response.writeHead(200, { 'content-type': type }).on('close', () => {
      clearInterval(timer);
      isClosed = true;
    });
  });
  await expect((await boundedFetch(site.url, {}, longestMs)).text()).rejects.toThrow('no end');
  await until(() => isClosed, 'the connection to close');
});

test('a session keeps only the newest of its long pages', async () => {
  const page = Buffer.alloc(2_000_000, 'word ');
  const site = await startSite((_, response) => response.end(page));
  const calls = Array.from({ length: 40 }, (_, n) => ({ name: 'web_fetch', input: { url: `${site.url}/${n}` } }));
  const { owner, dataDir } = await openWorld({
    settings: { 'web.privateHosts': site.host, contextTokens: 1_000_000 },
    model: ({ results }) => (results.length > 0 ? 'Read' : { calls }),
  });
  expect(await owner.dm.asks('Read these')).toBe('Read');
  expect(readdirSync(dataDir, { recursive: true }).filter((name) => name.includes('long_'))).toHaveLength(33);
});
