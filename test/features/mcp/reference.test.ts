import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkMcpServer } from '../../../src/features/mcp/server.ts';
import { call, noCards, openWorld, until, use } from '../../kit/index.ts';
import { startSite } from '../web/site.ts';
import { everything, everythingOverHttp, filesystem, toolListed } from './servers.ts';

async function connectedTo(server: object) {
  const world = await openWorld({ config: { ...noCards, mcpServers: { all: { ...server, risk: 'safe' } } } });
  await toolListed(world, 'mcp__all__echo');
  return { ...world, run: (name, input = {}) => use(world, world.owner.dm, name, input) };
}

test.each(['stdio', 'HTTP', 'SSE'])('the everything server works over %s', async (transport) => {
  const server = transport === 'stdio' ? everything : { url: (await everythingOverHttp(0, transport === 'SSE')).url };
  const { run, model, dataDir, bot } = await connectedTo({ ...server, description: 'test tools' });

  const described = await run('more_tools', { describe: 'mcp__all' });
  expect(described).toMatch(/mcp__all__get-sum: .*\n\{"type":"object","properties":\{"a"/);
  expect(described).not.toMatch(/list-tools|simulate-research-query/);
  expect(model.requests[0].raw).toContain('mcp__all: test tools');
  expect(model.requests[0].raw).not.toContain('get-sum');

  expect(await run('mcp__all__echo', { message: '茶' })).toBe('<result from="MCP server all">Echo: 茶</result>');
  expect(await run('more_tools', { call: 'mcp__all__get-sum', arguments: '{"a":2,"b":3}' })).toContain('is 5');
  expect(await run('mcp__all__get-sum', { a: 'two' })).toContain('Invalid arguments');
  expect(await run('mcp__all__get-structured-content', { location: 'Chicago' })).toContain('"temperature"');
  expect(await run('mcp__all__get-resource-links', { count: 1 })).toContain('demo://resource');
  expect(await run('mcp__all__get-resource-reference')).toContain('plaintext resource');

  const [uri] = /demo:[^"]+\.md/.exec(await run('mcp__all__list-resources'));
  expect(await run('mcp__all__read-resource', { uri })).toContain('Everything Server');
  expect(await run('mcp__all__list-prompts')).toContain('"name":"args-prompt"');
  expect(await run('mcp__all__get-prompt', { name: 'args-prompt', arguments: { city: 'Kyoto' } })).toContain('Kyoto');

  const [path] = /attachments\/\w+-mcp\.png/.exec(await run('mcp__all__get-tiny-image'));
  const saved = readdirSync(dataDir, { recursive: true }).find((file) => file.endsWith(path));
  expect(saved).toMatch(/^output\//);
  expect(readFileSync(join(dataDir, saved), 'latin1')).toMatch(/^\x89PNG/);
  expect((await checkMcpServer(bot.core.config, 'all')).tools).toContain('echo');
  expect(bot.logs.join()).not.toContain('MCP');
});

test('a server gets its own variables and an allow-list, and its secret stays hidden', async () => {
  vi.stubEnv('ERRAND_OWN', 'not for servers');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { run } = await connectedTo({ ...everything, env: { REGION: 'north', API_TOKEN: 'sesame-123456' } });
  const env = JSON.parse(/>(.*)</s.exec(await run('mcp__all__get-env'))[1]);
  expect(env).toMatchObject({ REGION: 'north', API_TOKEN: '[secret hidden]', PATH: process.env.PATH });
  const allowed = /^(REGION|API_TOKEN|PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_ALL|TZ|TMPDIR|__CF_\w+)$/;
  expect(Object.keys(env).filter((name) => !allowed.test(name))).toEqual([]);
});

test('the filesystem server is dangerous, except where the config says otherwise', async () => {
  const files = { ...filesystem('config/shared'), toolRisks: { read_text_file: 'safe', raed: 'safe' } };
  const world = await openWorld({ config: { mcpServers: { files } }, files: { 'shared/menu.txt': 'Sencha' } });
  const { owner, alice, group, configDir, bot } = world;
  await toolListed(world, 'mcp__files__write_file');
  expect(bot.logs.join()).toContain('mcpServers.files.toolRisks: the server has no tool raed');

  const path = join(configDir, 'shared/menu.txt');
  const member = (name, input) => use(world, alice.in(group), `mcp__files__${name}`, input);
  expect(await member('read_text_file', { path })).toContain('Sencha');
  expect(await member('list_allowed_directories', {})).toContain('no owner');
  expect(await member('write_file', { path, content: 'Cola' })).toContain('no owner');

  await owner.dm.says(call('mcp__files__write_file', { path, content: 'Matcha' }));
  await owner.dm.card('Matcha').find();
  expect(readFileSync(path, 'utf8')).toBe('Sencha');
  await owner.dm.card('Matcha').approve();
  await owner.dm.sees('Successfully wrote');
  expect(readFileSync(path, 'utf8')).toBe('Matcha');

  await owner.dm.asks('/session.set permissionMode plan');
  expect(await use(world, owner.dm, 'mcp__files__read_text_file', { path })).toContain('Matcha');
  expect(await use(world, owner.dm, 'mcp__files__write_file', { path, content: '' })).toMatch(/plan/);
});

test('an HTTP server that dies fails the call in hand, and is used again once it is back', async () => {
  const first = await everythingOverHttp();
  const { run, bot } = await connectedTo({ url: first.url });
  let hasBegun = false;
  const onResponse = ({ request }) => {
    hasBegun ||= request.method === 'POST' && first.url.includes(request.getHeader('host'));
  };
  subscribe('http.client.response.finish', onResponse);
  onTestFinished(() => void unsubscribe('http.client.response.finish', onResponse));
  const long = run('mcp__all__trigger-long-running-operation', { duration: 100, steps: 1 });
  await until(() => hasBegun, 'the call to begin');
  await first.kill();
  expect(await long).toContain('may or may not have taken effect');
  expect(await run('mcp__all__echo', { message: 'a' })).toContain('not available, so nothing was done');
  expect(bot.logs.join()).toContain('could not be reached (ECONNREFUSED)');
  await everythingOverHttp(first.port);
  expect(await run('mcp__all__echo', { message: 'b' })).toContain('Echo: b');
});

test('headers are sent, and a session that the server forgot is begun again unnoticed', async () => {
  let session = 'first';
  const site = await startSite(async (request, response) => {
    if (request.headers.authorization !== 'Bearer sesame') return response.writeHead(401).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
    if (method !== 'initialize' && request.headers['mcp-session-id'] !== session) return response.writeHead(404).end();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'plain', version: '1' } },
      'tools/list': { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [], structuredContent: { session } },
    }[method];
    response.writeHead(result ? 200 : 202, { 'content-type': 'application/json', 'mcp-session-id': session });
    response.end(result && JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  const { run, bot } = await connectedTo({ url: site.url, headers: { Authorization: 'Bearer sesame' } });
  expect(await run('mcp__all__echo')).toContain('{"session":"first"}');
  session = 'second';
  expect(await run('mcp__all__echo')).toContain('{"session":"second"}');

  await bot.core.config.save({ set: [{ key: ['mcpServers', 'all', 'headers'] }] });
  await expect(checkMcpServer(bot.core.config, 'all')).rejects.toThrow('it answered 401. Check its headers.');
});
