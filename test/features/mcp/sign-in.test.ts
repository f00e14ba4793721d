import { hash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkMcpServer } from '../../../src/features/mcp/server.ts';
import { signInFor } from '../../../src/features/mcp/sign-in.ts';
import { load } from '../../config/files.ts';
import { call, crashAtEveryCommit, openWorld, until, use } from '../../kit/index.ts';
import { startSite } from '../web/site.ts';
import { bodyOf, plainServer } from './plain-server.ts';
import { toolListed } from './servers.ts';

/** An MCP server that is its own authorization server. It checks PKCE, and takes each code and refresh token once. */
async function guardedServer({ registers = true } = {}) {
  const state = { issued: 0, access: '', refresh: '', challenge: '', clients: [] };
  const mcp = plainServer([{ name: 'whoami' }], () => [{ type: 'text', text: `holder of ${state.access}` }]);
  const site = await startSite(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, site.url);
    const json = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (pathname === '/about') return json({ resource: `${site.url}/mcp`, authorization_servers: [site.url] });
    if (pathname === '/.well-known/oauth-authorization-server') {
      return json({
        issuer: site.url,
        authorization_endpoint: `${site.url}/authorize`,
        token_endpoint: `${site.url}/token`,
        registration_endpoint: registers ? `${site.url}/register` : undefined,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (pathname === '/register') return json({ ...JSON.parse(await bodyOf(request)), client_id: 'dynamic' }, 201);
    if (pathname === '/authorize') {
      state.challenge = query.get('code_challenge');
      state.clients.push(query.get('client_id'));
      return json(`${query.get('redirect_uri')}?code=one-time&state=${query.get('state')}`);
    }
    if (pathname === '/token') {
      const form = new URLSearchParams(await bodyOf(request));
      const isRight = form.has('code')
        ? hash('sha256', form.get('code_verifier'), 'base64url') === state.challenge
        : form.get('refresh_token') === state.refresh;
      if (!isRight) return json({ error: 'invalid_grant' }, 400);
      const serial = ++state.issued;
      Object.assign(state, { challenge: '', access: `access-token-${serial}`, refresh: `refresh-token-${serial}` });
      return json({ token_type: 'Bearer', access_token: state.access, refresh_token: state.refresh });
    }
    if (pathname !== '/mcp') return response.writeHead(404).end();
    if (request.headers.authorization === `Bearer ${state.access}`) return mcp(request, response);
    response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${site.url}/about"` }).end();
  });
  // This site holds the port, as if the browser were on another machine.
  const oauth = { redirectUri: `${site.url}/callback` };
  return { state, entry: { url: `${site.url}/mcp`, oauth, risk: 'safe' } };
}

/** Follows the link in a message, and gives the address that the browser ends on. */
const consent = async (message: string) => (await fetch(/http\S+/.exec(message)[0])).json();

async function open(entry: object) {
  const world = await openWorld({ config: { mcpServers: { notes: entry } } });
  const invitation = async () => (await world.owner.dm.sees('needs you to sign in')).text;
  return { ...world, invitation, run: (name) => use(world, world.owner.dm, `mcp__notes__${name}`) };
}

test('the owner signs in from another machine, and the tokens are private, masked and refreshed', async () => {
  const { state, entry } = await guardedServer();
  const world = await open(entry);
  const { owner, bot, model, run, dataDir } = world;
  const address = await consent(await world.invitation());
  expect(await run('list-tools')).toContain('needs the owner to sign in');
  await expect(checkMcpServer(bot.core.config, 'notes')).rejects.toThrow('/mcp login notes');
  await bot.restart();
  await owner.dm.sees('needs you to sign in', { times: 1 });

  expect(await owner.dm.asks(`/mcp ${address}x`)).toContain('No sign-in is waiting');
  expect(await owner.dm.asks(address)).toBe('Signed in to notes.');
  await toolListed(world, 'mcp__notes__whoami');
  expect(await run('whoami')).toContain('holder of [secret hidden]');
  const [file] = readdirSync(join(dataDir, 'mcp'));
  expect(statSync(join(dataDir, 'mcp', file)).mode & 0o777).toBe(0o600);

  state.access = 'expired';
  expect(await run('whoami')).toContain('holder of [secret hidden]');
  expect(state.issued).toBe(2);
  await bot.restart();
  expect(await run('whoami')).toContain('holder of [secret hidden]');
  expect(await owner.dm.asks('/mcp')).toContain('notes: connected and signed in, 1 tool');
  expect(await checkMcpServer(bot.core.config, 'notes')).toEqual({ tools: ['whoami'] });
  expect(JSON.stringify([model.requests.map(({ raw }) => raw), bot.logs])).not.toMatch(/-token-\d|one-time/);

  await owner.dm.asks('/mcp logout notes');
  expect(await owner.dm.asks('/mcp')).toContain('notes: needs a sign-in');
  expect(await run('whoami')).toContain('needs the owner to sign in');
});

test('a browser on the same machine finishes by itself, and a revoked sign-in is asked for again', async () => {
  const { state, entry } = await guardedServer();
  const spare = await startSite(() => {});
  spare.server.close();
  const world = await open({ ...entry, oauth: { redirectUri: `${spare.url}/callback` } });
  const page = await fetch(await consent(await world.invitation()));
  expect(await page.text()).toContain('Signed in to notes.');
  await toolListed(world, 'mcp__notes__whoami');

  Object.assign(state, { access: 'revoked', refresh: 'revoked' });
  await world.owner.dm.says(call('mcp__notes__whoami'));
  await world.owner.dm.sees('needs the owner to sign in');
  await world.owner.dm.sees('needs you to sign in', { times: 2 });
});

test('a refusal is explained, a new link replaces the old, and a member cannot answer', async () => {
  const { entry } = await guardedServer();
  const { owner, alice, group, invitation } = await open(entry);
  const first = await consent(await invitation());
  expect(await owner.dm.asks(first.replace('code=one-time', 'error=access_denied'))).toContain('access_denied');
  const second = await consent(await owner.dm.asks('/mcp login notes'));
  expect(await owner.dm.asks(`/mcp ${first}`)).toContain('No sign-in is waiting');
  expect(await alice.in(group).asks(second)).not.toContain('Signed in');
  expect(await owner.dm.asks(`/mcp login notes ${second}`)).toBe('Signed in to notes.');
});

test('a server that registers no clients takes the client id of the config', async () => {
  const { state, entry } = await guardedServer({ registers: false });
  const { owner, bot, invitation } = await open({ ...entry, oauth: { ...entry.oauth, clientId: 'mine' } });
  expect(await owner.dm.asks(await consent(await invitation()))).toBe('Signed in to notes.');
  expect(state.clients).toEqual(['mine']);
  await bot.core.config.save({ set: [{ key: ['mcpServers', 'other'], value: entry }] });
  await expect(checkMcpServer(bot.core.config, 'other')).rejects.toThrow('oauth.clientId');
});

test('a sign-in is kept, wherever a crash falls', { timeout: 300_000 }, async () => {
  const { entry } = await guardedServer();
  await crashAtEveryCommit({ config: { mcpServers: { notes: entry } } }, async ({ owner, bot }) => {
    await owner.dm.says(`/mcp ${await consent((await owner.dm.sees('needs you to sign in')).text)}`);
    await owner.dm.sees('Signed in to notes.', { times: 1 });
    await until(async () => (await bot.rows('SELECT 1 FROM mcp_tools')).length > 0, 'the stored list');
  });
});

test('a private host that a server names is contacted only once the owner has listed it', async () => {
  const intranet = await startSite((_, response) => response.writeHead(404).end());
  const challenge = { 'www-authenticate': `Bearer resource_metadata="http://localhost:${intranet.port}/about"` };
  const site = await startSite(({ url }, response) => response.writeHead(url === '/mcp' ? 401 : 404, challenge).end());
  const { bot } = await open({ url: `${site.url}/mcp` });
  await expect(checkMcpServer(bot.core.config, 'notes')).rejects.toThrow(/uses localhost.*oauth\.privateHosts/);
  expect(intranet.connections).toBe(0);
  await bot.core.config.save({
    set: [{ key: ['mcpServers', 'notes', 'oauth'], value: { privateHosts: ['localhost'] } }],
  });
  await expect(checkMcpServer(bot.core.config, 'notes')).rejects.toThrow('oauth.clientId');
  expect(intranet.connections).toBeGreaterThan(0);
});

test('by default the browser comes back to a port that neither the console nor the hooks hold', async () => {
  const { config } = await load('mcpServers: { notes: { url: "http://127.0.0.1:1/mcp" } }');
  const { console, hooks, mcpServers } = config.values;
  const { port } = new URL(signInFor(config, 'notes', mcpServers.notes).redirectUrl);
  expect(new Set([console.port, hooks.port, Number(port)]).size).toBe(3);
});
