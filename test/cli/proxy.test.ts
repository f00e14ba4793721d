import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cureForSandbox } from '../../src/setup/sandbox.ts';
import { runProgram } from '../../src/util/isolation.ts';
import { startSite } from '../features/web/site.ts';
import { buildProcessWorld, until, use } from '../kit/index.ts';
import { builtCommand } from '../kit/process-bot.ts';
import { lacksProxy, startProxy, withoutDns } from '../kit/proxy.ts';
import { startDiscord } from '../standins/discord.ts';
import { reconfigure } from './backup/kit.ts';
import { startSearxng } from './kit.ts';

/** Every service has a name that only the proxy can find, and speaks HTTPS. */
async function behindProxy(options = {}, more = {}) {
  const proxy = await startProxy();
  const env = { NODE_OPTIONS: withoutDns, NODE_EXTRA_CA_CERTS: proxy.certificate, ALL_PROXY: proxy.url };
  const world = await buildProcessWorld({ ...options, env });
  const { model, platform } = world;
  const [[name, adapter]] = Object.entries(platform.adapterConfig);
  const baseUrl = await proxy.publish('model', model.baseUrl);
  reconfigure(world, {
    providers: { local: { type: 'openai-compatible', baseUrl, apiKey: model.apiKey } },
    adapters: { [name]: { ...adapter, apiRoot: await proxy.publish('chat', adapter.apiRoot) } },
    search: {
      type: 'searxng',
      baseUrl: (await proxy.publish('search', await startSearxng())).replace('https', 'http'),
    },
    ...more,
  });
  const argv = [process.execPath, builtCommand, 'doctor', '--config', world.configFile];
  const doctor = () => runProgram({ argv, env: { ...env, PATH: process.env.PATH } }, { mayAnswerNo: true });
  return { ...world, proxy, doctor };
}

describe.skipIf(lacksProxy)('through tinyproxy', () => {
  test('Telegram, the model and pages are reached over HTTPS, and private addresses are still refused', async () => {
    const world = await behindProxy();
    const { bot, owner, proxy } = world;
    const site = await startSite((_, response) => response.setHeader('content-type', 'text/plain').end('Sencha'));
    const page = await proxy.publish('page', site.url);
    const fetch = async (url) => {
      await owner.dm.asks(`Here is ${url}`);
      return use(world, owner.dm, 'web_fetch', { url });
    };
    await bot.start();
    expect(await fetch(site.url)).toContain('private or local');
    expect(await fetch(`http://localhost:${site.port}`)).toContain('private or local');
    expect(await fetch(page.replace('https', 'http'))).toContain('over TLS only');
    expect(site.connections).toBe(0);
    expect(await fetch(page)).toContain('Sencha');
    const hosts = new Set(proxy.requests().map((line) => line.split(':')[0]));
    expect([...hosts].sort()).toEqual(['chat', 'model', 'page'].map((name) => `CONNECT ${name}.errand.test`));
  });

  test("Discord's REST and gateway work", async () => {
    const { bot, owner, platform } = await behindProxy({ platform: startDiscord });
    await bot.start();
    await platform.connected();
    await owner.dm.says('Hello');
    await until(() => owner.dm.texts.includes('You said: Hello'), 'the answer');
  });

  test('doctor takes the same routes, and an MCP server is told of them', async () => {
    const script = `echo "$https_proxy" >seen; exec "${join(process.cwd(), 'node_modules/.bin/mcp-server-filesystem')}" .`;
    const files = { command: 'sh', args: ['-c', script], cwd: '.' };
    const { doctor, proxy, dir } = await behindProxy({}, { mcpServers: { files } });
    const out = await doctor();
    expect(out).toMatch(/ok +proxy +http:\/\/127.0.0.1:\d+ serves every connection/);
    expect(out).toMatch(/mcp +files offers.*No check failed/s);
    expect(out).not.toContain('open-sesame');
    expect(proxy.requests().join()).toContain('GET http://search.errand.test');
    expect(readFileSync(join(dir, 'seen'), 'utf8').trim()).toBe(proxy.url);
  });

  test("the config's proxy comes first, and its refusal is not blamed on the service", async () => {
    const world = await behindProxy();
    reconfigure(world, { proxy: world.proxy.url.replace('open-sesame', 'wrong-word') });
    const out = await world.doctor();
    expect(out).toMatch(/the proxy http:\/\/127.0.0.1:\d+ did not connect to model.errand.test.*answered 40[17]/);
    expect(out).toMatch(/FAIL +telegram .*the proxy/);
    expect(out).not.toContain('wrong-word');
  });
});

test('doctor names the cure for each way in which bubblewrap fails', () => {
  const denied = 'bwrap: setting up uid map: Permission denied';
  const [, profile] = /install -m 644 "(.*)".*\nsudo apparmor_parser -r/.exec(cureForSandbox(denied, true));
  expect(readFileSync(profile, 'utf8')).toContain('userns,');
  expect(cureForSandbox(denied, false)).toContain('user namespaces');
  expect(cureForSandbox('bwrap: Unknown option --ro-bind-fd', true)).toContain('0.10');
});
