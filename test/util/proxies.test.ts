import dns from 'node:dns';
import { once } from 'node:events';
import { connect, createServer, getDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { publicLookupFor, targetBehindProxy } from '../../src/util/addresses.ts';
import { setUpConnections } from '../../src/util/connections.ts';
import { httpFetch } from '../../src/util/http.ts';
import { proxyEnvironment, proxyFor, readProxies } from '../../src/util/proxies.ts';
import { startSite } from '../features/web/site.ts';

const route = (url, env, configured?) => proxyFor(new URL(url), readProxies(configured, env))?.hostname;

test('the config comes before the variables, and each variable serves its own scheme', () => {
  const env = { HTTPS_PROXY: 'secure:1', http_proxy: 'http://plain:1', ALL_PROXY: 'socks5h://all:1' };
  const urls = ['https://a.test', 'wss://a.test', 'http://a.test', 'ws://a.test'];
  expect(urls.map((url) => route(url, env))).toEqual(['secure', 'secure', 'plain', 'plain']);
  expect(route(urls[0], { ALL_PROXY: env.ALL_PROXY, HTTPS_PROXY: '' })).toBe('all');
  expect(route(urls[0], env, 'http://mine:1')).toBe('mine');
  expect(route(urls[0], env, 'off')).toBeUndefined();
  expect(() => route(urls[0], { HTTPS_PROXY: 'ftp://a:secret@b' })).toThrow(/^HTTPS_PROXY is not a proxy(?!.*secret)/);
});

test('loopback and what NO_PROXY lists go direct', () => {
  const env = {
    ALL_PROXY: 'proxy:1',
    NO_PROXY: 'Corp.test, .dot.test *.star.test,10.0.0.0/8,nas:81,[fd00::1],1.1.1.1/99',
  };
  const direct =
    'localhost a.localhost 127.9.9.9 [::1] corp.test a.corp.test. dot.test a.star.test 10.1.1.1 nas:81 [fd00::1]';
  const proxied = 'notcorp.test corp.test.other.test 11.0.0.1 nas 127.0.0.1.test 1.1.1.1';
  expect(direct.split(' ').filter((host) => route(`http://${host}`, env))).toEqual([]);
  expect(proxied.split(' ').filter((host) => !route(`http://${host}`, env))).toEqual([]);
  expect(route('http://a.test', { ...env, NO_PROXY: '*' })).toBeUndefined();
});

test('a program that reads the variables that Errand passes on takes the same routes', () => {
  const host = fc.constantFrom('a.test', 'b.a.test', 'c.test', '10.0.0.1', 'localhost');
  const variables = fc.record(
    { HTTP_PROXY: fc.constant('p:1'), ALL_PROXY: fc.constant('socks5://q'), NO_PROXY: host },
    { requiredKeys: [] },
  );
  const property = fc.property(variables, fc.constantFrom('http', 'https'), host, (env, scheme, name) => {
    const url = `${scheme}://${name}`;
    expect(route(url, proxyEnvironment(readProxies(undefined, env)))).toBe(route(url, env));
  });
  fc.assert(property, { seed: 1 });
});

/** Nothing is connected to: these tests only ask what would be. */
function resolveTo(...addresses: string[]) {
  const found = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
  const spy = vi.spyOn(dns, 'lookup');
  spy.mockImplementation((_name, _options, done) => done(found.length > 0 ? null : new Error('ENOTFOUND'), found));
  onTestFinished(() => spy.mockRestore());
}
const target = async (url) => targetBehindProxy(new URL(url), publicLookupFor(new URL(url)));

test('behind a proxy the guard still checks names, and pins the address where TLS does not vouch for it', async () => {
  resolveTo('2606:4700::1', '8.8.8.8');
  expect(await target('https://a.test')).toBe('a.test');
  expect(await target('http://a.test')).toBe('8.8.8.8');
  resolveTo('8.8.8.8', '10.0.0.1');
  await expect(target('https://a.test')).rejects.toThrow('private or local');
});

test.each([[['198.18.0.7', 'fc00::7']], [[]]])('a name that resolves to %j is reached over TLS only', async (found) => {
  resolveTo(...found);
  expect(await target('https://a.test')).toBe('a.test');
  await expect(target('http://a.test')).rejects.toThrow('over TLS only');
  for (const host of ['wiki.lan', 'router', 'a.internal.', '198.18.0.7'])
    await expect(target(`https://${host}`)).rejects.toThrow('private or local');
});

test('a fake address is connected to where the proxy is transparent', async () => {
  resolveTo('fc00::7', '198.18.0.7');
  expect(await promisify(publicLookupFor(new URL('https://a.test')))('a.test', {})).toBe('198.18.0.7');
});

test('a SOCKS proxy is given the name, and its connection is reused', async () => {
  const site = await startSite((request, response) => response.end(request.headers.host));
  const asked = [];
  const socks = createServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    socket.pipe(connect(site.port, '127.0.0.1')).pipe(socket);
  });
  await once(socks.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socks.close());
  onTestFinished(() => setUpConnections({ except: [] }));
  await setUpConnections(readProxies(undefined, { ALL_PROXY: `socks5://127.0.0.1:${socks.address().port}` }));
  expect(await (await httpFetch('http://page.errand.test/')).text()).toBe('page.errand.test');
  // Koishi uses the global one.
  expect(await (await fetch('http://page.errand.test/')).text()).toBe('page.errand.test');
  expect(asked).toEqual(['page.errand.test:80']);
});

test('a distant server has seconds to answer at each of its addresses', async () => {
  await setUpConnections({ except: [] });
  expect(getDefaultAutoSelectFamilyAttemptTimeout()).toBeGreaterThan(2000);
});
