import { readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { Member } from '../kit/dialogue.ts';
import { openWorld, until } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';
import type { PlatformStandIn } from '../standins/platform.ts';

const loaded = vi.hoisted(() => new Set<string>());
vi.mock('../../src/adapters/discord/adapter.ts', (original) => loaded.add('discord') && original());
vi.mock('../../src/adapters/koishi/adapter.ts', (original) => loaded.add('koishi') && original());

test('platforms load only when configured, share one process, and fail alone', async () => {
  const [discord, qq] = await Promise.all([startDiscord(), startOneBot()]);
  onTestFinished(async () => void (await Promise.all([discord.close(), qq.close()])));
  const { bot, owner, configFile } = await openWorld({
    settings: { access: 'open' },
    expectedErrors: /(onebot|nowhere|discord) is down/,
  });
  const ownerOn = (platform: PlatformStandIn) => new Member({ platform, bot }, owner.account).dm;
  const healthOf = (name: string) =>
    bot.core.platforms.connections.find(({ adapter }) => adapter.platform === name)?.health.state;
  expect(await owner.dm.asks('alone')).toBe('You said: alone');
  expect([...loaded]).toEqual([]);

  const config = parse(readFileSync(configFile, 'utf8'));
  const plugins = { ...qq.adapterConfig.koishi.plugins, 'adapter-nowhere': {} };
  Object.assign(config.adapters, discord.adapterConfig, { koishi: { plugins } });
  writeFileSync(configFile, stringify(config));
  qq.knobs.refuseConnections = true;
  await bot.restart();
  await discord.connected();
  await until(() => healthOf('onebot') === 'down' && healthOf('nowhere') === 'down', 'two platforms to be down');
  expect([...loaded].sort()).toEqual(['discord', 'koishi']);
  expect(await owner.dm.asks('one')).toBe('You said: one');
  expect(await ownerOn(discord).asks('two')).toBe('You said: two');

  qq.knobs.refuseConnections = false;
  await qq.connected();
  expect(await ownerOn(qq).asks('three')).toBe('You said: three');
  expect([...discord.violations, ...qq.violations]).toEqual([]);
});
