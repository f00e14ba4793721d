import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { examine } from '../../src/cli/doctor/doctor.ts';
import { buildProcessWorld, openWorld } from '../kit/index.ts';
import { lacksPostgres, postgresSuite, queryPostgres } from '../kit/postgres.ts';
import { startDiscord } from '../standins/discord.ts';
import { startTelegram } from '../standins/telegram.ts';
import { reconfigure } from './backup/kit.ts';
import { errand, startSearxng } from './kit.ts';

async function findings({ configFile }: { configFile: string }): Promise<string> {
  const lines = [];
  for await (const { verdict, subject, text } of examine({ file: configFile, env: {} }))
    lines.push(`${verdict} ${subject}: ${text.replaceAll('\n', ' ')}`);
  return lines.join('\n');
}

test('a running bot that is well passes, and is not disturbed', async () => {
  const search = { type: 'searxng', baseUrl: await startSearxng() };
  const files = {
    command: process.execPath,
    args: [join(process.cwd(), 'node_modules/.bin/mcp-server-filesystem'), '.'],
  };
  const { configFile, owner } = await openWorld({ config: { search, console: { port: 0 }, mcpServers: { files } } });
  const { code, out } = await errand('doctor', '--config', configFile);
  for (const line of [
    /model +local\/test answers/,
    /telegram +The bot is @/,
    /search +SearXNG answers/,
    /mcp +files offers \d+ tools/,
    /console +Errand is running/,
    /No check failed/,
  ])
    expect(out).toMatch(line);
  expect(code).toBe(0);
  expect(await owner.dm.asks('Hello')).toBe('You said: Hello');
});

test('agent and skill files are listed, and a broken one is named', async () => {
  const files = {
    'agents/reviewer.md': '---\ndescription: Reviews\n---\nReview.',
    'agents/bare.md': 'No front matter.',
    'skills/bills/SKILL.md': '---\ndescription: Splits bills\n---\nSplit.',
    'skills/bare/SKILL.md': 'No front matter.',
  };
  const found = await findings(await buildProcessWorld({ files }));
  expect(found).toMatch(/ok agents: reviewer\nwarning agents: .*bare\.md:1: .*front matter/);
  expect(found).toMatch(/ok skills: bills\nwarning skills: .*SKILL\.md:1: .*front matter/);
});

test('the empty database of a first start that was cut short is no fault', async () => {
  const world = await buildProcessWorld();
  mkdirSync(world.dataDir);
  writeFileSync(join(world.dataDir, 'errand.db'), '');
  expect(await findings(world)).toContain('ok database: SQLite. The first start creates it.');
});

test('each fault is named with its cure, no secret is shown, and the exit code tells', async () => {
  const world = await buildProcessWorld();
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  const { model, platform, configFile } = world;
  model.respond(() => ({ status: 401, body: { error: { message: `Incorrect API key: ${model.apiKey}` } } }));
  reconfigure(world, {
    adapters: {
      telegram: { ...platform.config, token: '1:revoked-token' },
      discord: { ...discord.adapterConfig.discord, token: 'revoked.token' },
      koishi: { plugins: { 'adapter-nothing': {} } },
    },
    search: { type: 'searxng', baseUrl: `${await startSearxng()}/wrong` },
    console: { port: Number(new URL(model.baseUrl).port) },
    authority: { deny: ['tool:bsah'] },
    mcpServers: { gone: { command: 'no-such-program' } },
    plugins: ['./missing.js'],
  });
  chmodSync(configFile, 0o644);
  mkdirSync(world.dataDir);
  writeFileSync(join(world.dataDir, 'errand.db'), 'Not a database, though long enough to be taken for one. '.repeat(9));

  const { code, out } = await errand('doctor', '--config', configFile);
  for (const line of [
    /warn +config +.*chmod 600/,
    /warn +config +.*Did you mean "tool:bash"/,
    /FAIL +database +.*errand restore/,
    /FAIL +model +.*refused the API key/,
    /FAIL +telegram +.*@BotFather/,
    /FAIL +discord +.*Reset Token/,
    /FAIL +koishi +.*adapter-nothing/,
    /warn +owners +discord has none/,
    /FAIL +search +.*baseUrl/,
    /FAIL +mcp +.*Check PATH/,
    /FAIL +plugins +.*no such file/,
    /FAIL +console +.*console.port/,
    /9 checks failed/,
  ])
    expect(out).toMatch(line);
  expect(out).not.toMatch(new RegExp(`${model.apiKey}|revoked[-.]token|\n +at `));
  expect(code).toBe(1);
});

test('hidden mentions are warnings, and a check creates nothing', async () => {
  const world = await buildProcessWorld({ platform: () => startTelegram({ privacyMode: true }) });
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  discord.knobs.contentIntent = false;
  reconfigure(world, { adapters: { ...world.platform.adapterConfig, ...discord.adapterConfig } });
  const found = await findings(world);
  expect(found).toMatch(/warning telegram: .*\/setprivacy/);
  expect(found).toMatch(/ok discord: .*oauth2\/authorize.*\nwarning discord: .*Message Content Intent/);
  expect(found).not.toMatch(/^failure/m);
  expect(readdirSync(world.dir)).toEqual(['config']);
});

test('a config that would not start is the one finding, and one without a model fails', async () => {
  const world = await buildProcessWorld({ settings: { timezome: 'UTC' } });
  expect(await findings(world)).toMatch(/^failure config: .*errand.yaml:\d+: .*Did you mean "timezone"\?$/);
  reconfigure(world, { settings: {} });
  expect(await findings(world)).toMatch(/failure model: No model is connected/);
});

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('a newer schema and an unshared data folder are named', async () => {
    const world = await openWorld({ database: 'postgres' });
    expect(await findings(world)).toContain('ok database: PostgreSQL answers');
    await queryPostgres(world.databaseUrl ?? '', "UPDATE formats SET version = 99 WHERE name = 'journal'");
    expect(await findings(world)).toMatch(/failure database: .*newer Errand/);
    reconfigure(world, { dataDir: world.dir });
    expect(await findings(world)).toMatch(/failure database: .*Mount the same volume/);
  });
});
