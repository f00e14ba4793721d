// The browser that the manual describes: Playwright's MCP server with the system's Chromium.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { executablePath, lacksChromium } from '../../console/browser.ts';
import { noCards, openWorld, use } from '../../kit/index.ts';
import { startSite } from '../web/site.ts';
import { toolListed } from './servers.ts';

const page = `<title>Tea</title><button onclick="this.after('Sencha is ' + 2 * 2 + ' euros')">Show the price</button>`;

test.skipIf(lacksChromium)('the model opens a page, clicks and takes a screenshot', { timeout: 120_000 }, async () => {
  const site = await startSite((_, response) => response.setHeader('content-type', 'text/html').end(page));
  const program = join(import.meta.dirname, '../../../node_modules/@playwright/mcp/cli.js');
  // The site is also the proxy, so the browser reaches nothing else.
  const flags = ['--headless', '--isolated', '--no-sandbox', '--proxy-server', site.url];
  const browser = {
    command: process.execPath,
    args: [program, ...flags, '--executable-path', executablePath],
    readOnlyTools: ['browser_snapshot', 'browser_take_screenshot'],
    excludeTools: ['browser_run_code*', 'browser_file_upload'],
  };
  const world = await openWorld({
    config: { ...noCards, mcpServers: { browser } },
    settings: { permissionMode: 'auto' },
  });
  const run = (name, input = {}) => use(world, world.owner.dm, `mcp__browser__browser_${name}`, input);
  await toolListed(world, 'mcp__browser__browser_navigate');
  expect(world.bot.logs.join()).not.toContain('has no tool');

  expect(await run('navigate', { url: site.url })).toContain('Tea');
  const [, target] = /button "Show the price" \[ref=(\w+)/.exec(await run('snapshot'));
  await run('click', { element: 'the button', target });
  expect(await run('snapshot')).toContain('Sencha is 4 euros');

  const [, path] = /image\/png, saved as ([^\]]+)/.exec(await run('take_screenshot', { type: 'png' }));
  expect(readFileSync(path, 'latin1')).toMatch(/^\x89PNG/);
  expect(world.model.requests.at(-1).raw).toContain('data:image/png;base64,');
});
