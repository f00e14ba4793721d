import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestOptions, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addressFile, ConsoleUnreachable, linkTo } from '../../src/console/client.ts';
import { isOwnSite } from '../../src/console/door.ts';
import { maxBodyBytes } from '../../src/console/limits.ts';
import { StoreUnavailable } from '../../src/store/database.ts';
import { buildProcessWorld, openWorld, until } from '../kit/index.ts';
import { startTelegram } from '../standins/telegram.ts';
import { consoleOf, openConsole, withConsole } from './kit.ts';

/** `fetch` will not send a Host of our choosing, or half a body. */
async function ask(url: string, options: RequestOptions = {}, unfinishedBody?: string) {
  const asking = request(url, options).on('error', () => {});
  if (unfinishedBody === undefined) asking.end();
  else asking.write(unfinishedBody);
  const [response] = (await once(asking, 'response')) as [IncomingMessage];
  const body = await text(response);
  asking.destroy();
  return { status: response.statusCode, headers: response.headers, body };
}

const guarded = ['/', '/assets/index.js', '/api/sessions', '/api/events', '/metrics', '/mcp', '/nothing'];

test('without the token, or from another site, only /healthz answers', async () => {
  const { url, token } = await (await openConsole()).api.address();
  const authorization = `Bearer ${token}`;
  const cases = [
    [401, {}],
    [401, { authorization: `${authorization}x` }],
    [401, { authorization: token }],
    [401, { cookie: `errand_handover=${token}` }],
    [403, { authorization, host: 'elsewhere.example' }],
    [403, { authorization, origin: 'http://elsewhere.example' }],
  ] as const;
  for (const [status, headers] of cases) {
    for (const path of guarded) expect((await ask(url + path, { headers })).status, path).toBe(status);
    expect(await ask(`${url}/healthz`, { headers })).toMatchObject({ status: 200, body: '{"ok":true}' });
  }
  expect((await ask(`${url}/api/sessions?token=${token}`)).status).toBe(401);
  expect((await ask(url)).body).toMatch(/^This needs the token/);
  expect((await ask(`${url}/api/sessions`, { headers: { authorization, origin: url } })).status).toBe(200);
});

test.each([
  [true, 'localhost:7450', undefined],
  [true, 'LOCALHOST:9000', 'http://localhost:9000'],
  [true, '[::1]:7450', 'http://[::1]:7450'],
  [true, 'bot.example', 'https://bot.example'],
  [true, '127.0.0.1:7450', 'https://bot.example'],
  [false, '127.0.0.1:7450', 'http://127.0.0.1:3000'],
  [false, '127.0.0.1:7450', 'null'],
  [false, '127.0.0.1.elsewhere.example', undefined],
  [false, 'elsewhere.example@localhost', undefined],
  [false, undefined, undefined],
])('own site is %s for Host %s and Origin %s', (own, host, origin) => {
  expect(isOwnSite({ host, origin }, { host: '127.0.0.1', allowedHosts: ['https://Bot.example/'] })).toBe(own);
});

test("the link gives a cookie that opens the page's files and no data", async () => {
  const address = await (await openConsole()).api.address();
  const { status, headers } = await ask(linkTo(address));
  expect([status, headers.location]).toEqual([303, '/']);
  const cookie = headers['set-cookie']?.find((each) => each.includes('HttpOnly'))?.split(';')[0] ?? '';
  expect(cookie).not.toContain(address.token);

  const missing = await ask(`${address.url}/assets/missing.js`, { headers: { cookie } });
  expect(missing.status).toBe(404);
  expect(missing.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(missing.headers['content-security-policy']).not.toContain('unsafe');
  for (const path of ['/api/sessions', '/metrics', '/mcp'])
    expect((await ask(address.url + path, { headers: { cookie } })).status).toBe(401);
});

test('a body that is too large is refused before it has all arrived', async () => {
  const { url, token } = await (await openConsole()).api.address();
  const post = (headers: object) => ({ method: 'POST', headers: { authorization: `Bearer ${token}`, ...headers } });
  for (const path of ['/api/windows/chat/say', '/mcp']) {
    const declared = await ask(url + path, post({ 'content-length': 1e9 }), '{');
    const chunked = await ask(url + path, post({}), ' '.repeat(maxBodyBytes + 1));
    for (const { status, body } of [declared, chunked])
      expect([status, body]).toEqual([413, expect.stringContaining('256 KB')]);
  }
});

test('a small body may come in chunks, with a BOM and CRLF', async () => {
  const { api } = await openConsole();
  const { url, token } = await api.address();
  const asking = request(`${url}/api/windows/chat/say`, {
    method: 'POST',
    headers: { authorization: `bearer ${token}` },
  });
  asking.write('\uFEFF{\r\n"text":');
  asking.end('"in pieces"}\r\n');
  expect((await once(asking, 'response'))[0].resume().statusCode).toBe(200);
  await api.sees('chat', 'You said: in pieces');
});

test('a bad request is told what is wrong with it', async () => {
  const { api, bot } = await openConsole();
  const { url, token } = await api.address();
  const headers = { authorization: `Bearer ${token}` };
  const broken = await fetch(`${url}/api/windows/chat/say`, { method: 'POST', headers, body: '{"text":' });
  expect([broken.status, await broken.text()]).toEqual([400, expect.stringContaining('must be a JSON object')]);
  await expect(api.post('/windows/chat/say', { txt: 'hi' })).rejects.toThrow(/Unrecognized key: "txt"/);
  await expect(api.say('chat', '  ')).rejects.toThrow('text');
  await expect(api.get('/sessions?cursor=last')).rejects.toThrow('"next" of an earlier page');
  for (const path of ['/sessions/chat_0', '/sessions/%00/timeline', '/sessions/%E0%A4%A', '/windows/constructor', '/x'])
    await expect(api.get(path), path).rejects.toThrow('There is no');
  for (const path of ['/tasks/x/stop', '/schedules/x/delete', '/deliveries/x/retry', '/sessions/x/delete'])
    await expect(api.post(path), path).rejects.toThrow('There is no "x"');

  bot.storeError = new StoreUnavailable('The disk is full.');
  await expect(api.say('chat', 'hello')).rejects.toThrow('Try again shortly. The disk is full.');
  bot.storeError = undefined;
  await api.say('chat', 'hello');
  await api.sees('chat', 'You said: hello');
});

test('a caller that hangs up leaves no listener and no error behind', async () => {
  const { api, bot } = await openConsole();
  const { url, token } = await api.address();
  const headers = { authorization: `Bearer ${token}` };
  const { store } = bot.core;
  const on = store.on.bind(store);
  let listening = 0;
  vi.spyOn(store, 'on').mockImplementation((topic, listener) => {
    const off = on(topic, listener);
    listening++;
    return () => {
      off();
      listening--;
    };
  });

  await ask(`${url}/api/events`, { method: 'HEAD', headers });
  const halfSent = request(`${url}/api/windows/chat/say`, { method: 'POST', headers }).on('error', () => {});
  halfSent.write('{');
  const events = request(`${url}/api/events`, { headers }).end();
  await once(events, 'response');
  expect(listening).toBeGreaterThan(0);
  for (const asking of [halfSent, events]) asking.destroy();
  await until(() => listening === 0, 'the stream to stop listening');
});

test('/healthz fails while a platform is down', async () => {
  const telegram = await startTelegram();
  onTestFinished(() => telegram.close());
  const adapters = { telegram: { ...(telegram.adapterConfig.telegram as object), token: '7000:not-its-token' } };
  const world = await buildProcessWorld(withConsole({ config: { adapters }, expectedErrors: /telegram is down/ }));
  await world.bot.start();
  const { url } = await consoleOf(world).address();
  await until(async () => (await ask(`${url}/healthz`)).status === 503, 'the check to fail');
  expect(await consoleOf(world).get('/health')).toMatchObject({ platforms: [{ platform: 'telegram', state: 'down' }] });
});

test('a port in use is explained, and the bot still answers', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const { port } = other.address() as AddressInfo;
  const world = await openWorld({ config: { console: { port } } });
  expect(world.bot.logs.join('\n')).toMatch(new RegExp(`port ${port} is in use.*console\\.port`));
  expect(await world.owner.dm.asks('hello')).toBe('You said: hello');
  await expect(consoleOf(world).get('/tasks')).rejects.toThrow(ConsoleUnreachable);
});

test('start prints the link, whose token lasts until its file is damaged or deleted', async () => {
  const world = await buildProcessWorld(withConsole());
  const { bot, dataDir } = world;
  const api = consoleOf(world);
  await bot.start();
  const first = await api.address();
  expect(bot.logs.join('\n')).toContain(linkTo(first));
  expect(statSync(addressFile(dataDir)).mode & 0o777).toBe(0o600);

  // An open stream of events must not hold up the stop.
  const events = await fetch(`${first.url}/api/events`, { headers: { authorization: `Bearer ${first.token}` } });
  await bot.stop();
  expect([events.status, bot.child?.exitCode]).toEqual([200, 0]);
  await expect(api.get('/tasks')).rejects.toThrow('Is "errand start" running');
  await bot.start();
  expect((await api.address()).token).toBe(first.token);

  writeFileSync(addressFile(dataDir), readFileSync(addressFile(dataDir)).subarray(0, 40));
  await bot.crashAndRestart();
  expect((await api.address()).token).not.toBe(first.token);
  expect(await api.get('/tasks')).toMatchObject({ items: [] });
});
