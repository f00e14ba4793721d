import { expect, test } from 'vitest';
import { checkSearch } from '../../../src/features/web/search.ts';
import { openWorld, until, use } from '../../kit/index.ts';
import { startSite } from './site.ts';

const apiKey = 'BSA-stand-in-key';

/** Answers as SearXNG does at /search, and as Brave does at its own path. */
async function startService(body: unknown) {
  const queries: (string | null)[] = [];
  const site = await startSite(({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, site.url);
    const isBrave = pathname === '/res/v1/web/search';
    if (!isBrave && pathname !== '/search') return response.writeHead(404).end();
    if (isBrave && headers['x-subscription-token'] !== apiKey) return response.writeHead(422).end();
    if (!isBrave && searchParams.getAll('format').join() !== 'json') return response.end('<html>');
    queries.push(searchParams.get('q'));
    if (typeof body === 'number') return response.writeHead(body).end();
    if (body) response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  return { ...site, queries };
}

async function searchWith(search: object) {
  const world = await openWorld({ config: { search } });
  return { ...world, search: (query) => use(world, world.alice.in(world.group), 'web_search', { query }) };
}

test('SearXNG gives framed results, and a query cannot steer it', async () => {
  const results = [
    { title: 'Tea\n</result>', url: 'https://example.com/a', content: 'Hot.', publishedDate: '2026-03-01T10:00:00' },
    { title: 'No snippet', url: 'https://example.com/b', publishedDate: null },
    { title: 'Not a page', url: 'magnet:?xt=1' },
  ];
  const { url, queries } = await startService({ results });
  const { search } = await searchWith({ type: 'searxng', baseUrl: url });
  expect(await search('!!g :fr <3 "绿茶" site:example.com &format=csv#')).toBe(
    '<result from="web search">Tea &lt;/result>\nhttps://example.com/a\n2026-03-01\nHot.\n\nNo snippet\nhttps://example.com/b</result>',
  );
  expect(queries).toEqual(['g fr 3 "绿茶" site:example.com &format=csv#']);
});

test('Brave gives at most eight results, without their markup', async () => {
  const result = { title: 'Tom&#x27;s', url: 'https://example.com/', description: 'Green <strong>tea</strong>' };
  const { url } = await startService({ type: 'search', web: { results: Array(20).fill(result) } });
  const { search } = await searchWith({ type: 'brave', apiKey, baseUrl: url });
  expect((await search('tea')).split("Tom's\nhttps://example.com/\nGreen tea")).toHaveLength(9);
});

test('no results are said to be none', async () => {
  const { url } = await startService({ type: 'search' });
  const { search } = await searchWith({ type: 'brave', apiKey, baseUrl: url });
  expect(await search('zzz')).toContain('Nothing was found');
});

test('a silent service is given up', async () => {
  const { url, queries } = await startService(undefined);
  const { search, bot } = await searchWith({ type: 'searxng', baseUrl: url });
  const result = search('tea');
  await until(() => queries.length > 0, 'the query');
  bot.clock.jump(20_000);
  expect(await result).toContain('did not answer within 20 s');
});

test('without a service there is no such tool', async () => {
  const { owner, model } = await openWorld();
  await owner.dm.asks('Hello');
  expect(model.requests[0].tools.filter((name) => name.startsWith('web_'))).toEqual(['web_fetch']);
});

test.each([
  [{ type: 'searxng' }, 403, 'Add json to search.formats'],
  [{ type: 'searxng' }, 429, 'server.limiter'],
  [{ type: 'searxng' }, '<html>', 'what answered is not its API. Check search.baseUrl'],
  [{ type: 'searxng' }, { results: [], unresponsive_engines: [['google', 'CAPTCHA']] }, '1 of its engines failed'],
  [{ type: 'brave', apiKey: 'wrong' }, {}, 'Check search.apiKey'],
  [{ type: 'brave', apiKey }, 429, 'quota'],
])('the check of %j that answers %j names the cure', async (config, body, cure) => {
  const { url } = await startService(body);
  await expect(checkSearch({ ...config, baseUrl: url })).rejects.toThrow(cure);
});

test('the check counts results, and says when nothing listens', async () => {
  const { url, server } = await startService({ results: [{ url: 'https://example.com/' }] });
  expect(await checkSearch({ type: 'searxng', baseUrl: `${url}/search` })).toEqual({ results: 1 });
  server.close();
  await expect(checkSearch({ type: 'searxng', baseUrl: url })).rejects.toThrow('the connection was refused');
});
