import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { openFleet } from '../cluster/setup.ts';
import { everything, moody, toolListed } from '../features/mcp/servers.ts';
import { buildProcessWorld, openWorld, puppet, until } from '../kit/index.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';

test('MCP servers come and go with the config, and the others keep running', async () => {
  const world = await openWorld({ config: { mcpServers: { kept: everything } } });
  const { config, features } = world.bot.core;
  const toolsOf = (id) =>
    features.flatMap(({ tools = [] }) => tools).filter(({ name }) => name.startsWith(`mcp__${id}`));
  await toolListed(world, 'mcp__kept__echo');
  const connector = toolsOf('kept').at(-1);

  await config.save({ set: [{ key: ['mcpServers', 'added'], value: moody }] });
  await until(() => toolsOf('added').length > 1, 'the new server to list its tools');
  await config.save({ set: [{ key: ['mcpServers', 'added'] }] });
  expect(toolsOf('added')).toEqual([]);
  expect(toolsOf('kept').at(-1)).toBe(connector);
});

test('SIGHUP reloads, and stops nothing', async () => {
  const { bot, configFile, owner } = await buildProcessWorld();
  await bot.start();
  bot.child.kill('SIGHUP');
  await until(() => bot.logs.some((line) => line.includes('is up to date')), 'the reload');
  appendFileSync(configFile, 'slots: { chats: 3 }\n');
  bot.child.kill('SIGHUP');
  await owner.dm.sees('Restart Errand for these to take effect: slots.');
});

describe.skipIf(lacksPostgres)(postgresSuite, { timeout: 60_000 }, () => {
  test('every process follows its file, and a reload of one reaches the others', async () => {
    const fleet = await openFleet({ model: puppet });
    const [front, worker] = [await fleet.run('start'), await fleet.run('worker')];
    front.signal('SIGHUP');
    await worker.logs('is up to date');
    const config = parse(readFileSync(worker.configFile, 'utf8'));
    writeFileSync(worker.configFile, stringify({ ...config, settings: { ...config.settings, language: 'zh' } }));
    await worker.logs('Changed: settings.language.');
  });
});
