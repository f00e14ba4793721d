import { getRequestListener } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { noCards, openWorld, use } from '../../kit/index.ts';
import { startSite } from '../web/site.ts';
import { build } from './newest-server.js';
import { serve } from './plain-server.ts';
import { everythingOverHttp, newest, toolListed } from './servers.ts';

async function open(mcpServers: object, tool: string) {
  const world = await openWorld({ config: { ...noCards, mcpServers }, settings: { permissionMode: 'auto' } });
  await toolListed(world, tool);
  return { ...world, run: (name, input = {}) => use(world, world.owner.dm, name, input) };
}

test('a server on stdio that speaks only the newest revision works, and its new tools are picked up', async () => {
  const world = await open({ new: newest }, 'mcp__new__weather');
  expect(await world.run('mcp__new__weather', { region: 'north' })).toContain('Rain in the north');
  await world.run('mcp__new__grow');
  await toolListed(world, 'mcp__new__grown');
  expect(world.bot.logs.join()).not.toContain('MCP');
});

test('so does one on HTTP, which wants an argument repeated in a header', async () => {
  const { fetch } = createMcpHandler(build, { legacy: 'reject' });
  const { url } = await startSite(getRequestListener(fetch, { overrideGlobalObjects: false }));
  const { run, bot } = await open({ new: { url } }, 'mcp__new__weather');
  expect(await run('mcp__new__weather', { region: 'south' })).toContain('Rain in the south');
  expect(bot.logs.join()).not.toContain('MCP');
});

test('an SSE server that is restarted is used again', async () => {
  const first = await everythingOverHttp(0, true);
  const { run } = await open({ old: { type: 'sse', url: first.url } }, 'mcp__old__echo');
  await first.kill();
  await everythingOverHttp(first.port, true);
  expect(await run('mcp__old__echo', { message: 'back' })).toContain('Echo: back');
});

test('an odd tool costs only itself', async () => {
  const url = await serve([
    { name: 'empty', inputSchema: {} },
    { name: 'bare', description: null, annotations: 'none' },
    { name: 'loose', inputSchema: { type: ['object'], properties: { a: true }, required: true }, outputSchema: 7 },
    { description: 'It has no name.' },
    null,
  ]);
  const { run, owner } = await open({ odd: { url } }, 'mcp__odd__empty');
  for (const name of ['empty', 'bare', 'loose']) expect(await run(`mcp__odd__${name}`)).toContain(`ran ${name}`);
  expect(await run('more_tools', { describe: 'mcp__odd__loose' })).toContain('{"type":"object","properties":{"a":{}}}');
  expect(await owner.dm.asks('/mcp')).toContain('odd: connected, 3 tools');
});

test('a bad entry costs only itself, and /mcp shows each state to the owner alone', async () => {
  const url = await serve([{ name: 'look' }, { name: 'wipe' }]);
  const mcpServers = {
    good: { serverUrl: url, autoApprove: ['look'], disabledTools: ['wipe'] },
    typo: { url, toolRisk: { wipe: 'owner' } },
    keyless: { url, headers: { Authorization: 'Bearer ${NO_SUCH_TOKEN}' } },
    off: { url, enabled: false },
  };
  const world = await open(mcpServers, 'mcp__good__look');
  const { owner, alice, group, bot, run } = world;
  const states = await owner.dm.asks('/mcp');
  expect(states).toContain('good: connected, 1 tool\n');
  expect(states).toMatch(/typo: not working.*errand\.yaml:\d+: mcpServers\.typo\.toolRisk: .*"toolRisks"/);
  expect(states).toMatch(/keyless: not working.*NO_SUCH_TOKEN is not set/);
  expect(states).toContain('off: disabled');
  expect(bot.logs.join()).toContain('The MCP server typo is left out.');
  expect(await owner.dm.asks('/mcp good')).toMatch(/ignores autoApprove.*\n• mcp__good__look \(dangerous\)$/);
  expect(await run('mcp__good__wipe')).not.toContain('ran wipe');

  expect(await owner.dm.asks('/mcp restart good')).toContain('starting again');
  expect(await run('mcp__good__look')).toContain('ran look');
  expect(await owner.dm.asks('/mcp restart god')).toContain('There is no MCP server "god"');
  expect(await owner.in(group).asks('/mcp')).toContain('in your DM');
  expect(await alice.in(group).asks('/mcp')).not.toContain('good');
});
