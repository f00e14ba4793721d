// The built command is bundled, so what is loaded by path or in a thread is tried there too.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildProcessWorld, call, noCards, until } from '../../kit/index.ts';
import { everything } from '../mcp/servers.ts';
import { startSite } from '../web/site.ts';

test('the built command loads a plugin, reads a page and calls an MCP server', async () => {
  const site = await startSite((_, response) => response.end('<h1>Menu</h1>'));
  const { bot, owner } = await buildProcessWorld({
    config: {
      ...noCards,
      plugins: [join(import.meta.dirname, '../../../examples/plugins/dice.mjs'), './config/throws.mjs'],
      mcpServers: { everything: { ...everything, risk: 'safe' } },
    },
    settings: { 'web.privateHosts': site.host },
    files: { 'throws.mjs': 'export default () => {\n  throw new Error("No token");\n};' },
    expectedErrors: /throws\.mjs/,
  });
  await bot.start();
  expect(bot.logs.join('\n')).toMatch(/throws\.mjs was left out: line 2: No token$/m);
  expect(await owner.dm.asks('/rolls')).toContain('Nobody has rolled');
  expect(await owner.dm.asks(call('roll_dice', { count: 1 }))).toContain('faces');
  expect(await owner.dm.asks(call('web_fetch', { url: site.url }))).toContain('# Menu');
  await until(() => bot.rows('SELECT 1 FROM mcp_tools').length > 0, 'the list of tools');
  expect(await owner.dm.asks(call('mcp__everything__echo', { message: 'tea' }))).toContain('Echo: tea');
});

test("a plugin's stray rejection or timer does not end the process", async () => {
  const strays =
    "heard() { Promise.reject(new Error('boom one')); setTimeout(() => { throw new Error('boom two'); }); }";
  const { owner, bot, platform } = await buildProcessWorld({
    config: { plugins: ['./config/stray.mjs'] },
    files: { 'stray.mjs': `export default () => ({ name: 'stray', ${strays} });` },
    expectedErrors: /boom/,
  });
  await bot.start();
  await platform.connected();
  await owner.dm.says('One');
  await until(() => /boom one.*boom two/s.test(bot.logs.join()), 'both errors to be logged');
  await owner.dm.says('Two');
  await owner.dm.sees('You said: Two');
});
