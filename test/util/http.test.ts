import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { httpFetch } from '../../src/util/http.ts';
import { startSite } from '../features/web/site.ts';

const startEcho = () =>
  startSite(async (request, response) => {
    const body = String(Buffer.concat(await request.toArray()));
    const seen = { method: request.method, body, key: request.headers.authorization };
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(seen)));
  });

test.each([
  [307, { method: 'POST', body: 'tea' }],
  [302, { method: 'GET', body: '' }],
])('a %i to another origin is followed without the key', async (status, seen) => {
  const echo = await startEcho();
  const site = await startSite((_, response) => response.writeHead(status, { location: echo.url }).end());
  const init = { method: 'POST', body: 'tea', headers: { authorization: 'sesame' } };
  expect(await (await httpFetch(echo.url, init)).json()).toMatchObject({ key: 'sesame' });
  expect(await (await httpFetch(site.url, init)).json()).toEqual(seen);
  expect((await httpFetch(site.url, { ...init, redirect: 'manual' })).status).toBe(status);
});

test('an abort fails the body with its reason, and so does a connection that breaks off', async () => {
  const responses = [];
  const site = await startSite((_, response) => responses.push(response) && response.write('a'));
  const stop = new AbortController();
  const aborted = await httpFetch(site.url, { signal: stop.signal });
  stop.abort(new Error('Enough'));
  await expect(aborted.text()).rejects.toThrow('Enough');
  const broken = await httpFetch(site.url);
  responses[1].destroy();
  await expect(broken.text()).rejects.toThrow('terminated');
});
