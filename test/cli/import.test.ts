import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readArguments } from '../../src/cli/arguments.ts';
import { importFrom } from '../../src/cli/import/command.ts';
import { openWorld } from '../kit/index.ts';

const files = {
  'openclaw.json': `{ // Mine
    models: { providers: { home: { baseUrl: 'http://127.0.0.1:1/v1', apiKey: '\${HOME_KEY}' } } },
    commands: { ownerAllowFrom: ['telegram:1001', '*'] },
    channels: { $include: './channels.json5' },
    tools: { deny: ['group:runtime', 'files__erase'] },
    mcp: { servers: { files: { command: 'serve-files', args: ['--token', 'key-of-the-home-files'] } } },
  }`,
  'channels.json5': `{ whatsapp: {}, telegram: { allowFrom: ['tg:1004', '@bob'], groups: { '-5': {}, '-6': { groupPolicy: 'open' } } } }`,
  '.env': 'HOME_KEY=key-of-the-home-server',
  'workspace/SOUL.md': 'Speak like a sailor.',
  'workspace/MEMORY.md': 'The boat is called Puffin.',
  'workspace/skills/knots/SKILL.md': '---\nname: knots\ndescription: Ties knots\n---\nPull.',
};

test('an import shows its plan, brings what it can, loosens nothing and leaves the source alone', async () => {
  const { bot, dir, configFile, owner, model, platform } = await openWorld();
  const source = join(dir, 'openclaw');
  for (const [path, text] of Object.entries({ ...files, 'state/openclaw.sqlite': '' })) {
    mkdirSync(dirname(join(source, path)), { recursive: true });
    writeFileSync(join(source, path), text);
  }
  const job = {
    id: 'a',
    name: 'tides',
    schedule: { kind: 'cron', expr: '0 7 * * *' },
    payload: { kind: 'agentTurn', message: 'Tides?' },
  };
  new Sqlite(join(source, 'state/openclaw.sqlite'))
    .exec(`PRAGMA journal_mode = WAL; CREATE TABLE cron_jobs AS SELECT '${JSON.stringify(job)}' AS job_json`)
    .close();
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const before = [readFileSync(configFile, 'utf8'), readdirSync(source, { recursive: true })];

  await importFrom({ operand: source, config: configFile });
  const [brought, left] = printed.mock.calls.join('\n').split('Left behind:');
  expect(brought).toMatch(/provider home.*persona.*knots.*MEMORY.*"tides", paused/s);
  expect(left).toMatch(/owner \*.*whatsapp.*@bob.*telegram:-5/s);
  expect(brought + left).not.toContain('key-of-the-home');
  expect(readFileSync(configFile, 'utf8')).toBe(before[0]);

  await expect(importFrom({ operand: source, config: configFile, yes: true })).rejects.toThrow('Errand is running');
  await bot.stop();
  for (const _twice of [1, 2]) await importFrom({ operand: source, config: configFile, yes: true });
  await bot.start();
  await platform.connected();
  expect(readdirSync(source, { recursive: true })).toEqual(before[1]);
  expect(readFileSync(configFile, 'utf8')).not.toContain('key-of-the-home');
  expect(readFileSync(configFile, 'utf8')).toContain('command: serve-files');
  expect(bot.core.config.values).toMatchObject({
    owners: [owner.id],
    providers: { home: { apiKey: 'key-of-the-home-server' } },
    authority: { deny: expect.arrayContaining(['tool:bash']) },
    mcpServers: { files: { disabled: true } },
  });
  expect(
    await bot.rows("SELECT allowed FROM places WHERE place IN ('telegram:-5', 'telegram:-6') ORDER BY place"),
  ).toEqual([{ allowed: 0 }, { allowed: 1 }]);
  expect(await bot.rows("SELECT level FROM levels WHERE person = 'telegram:1004'")).toEqual([{ level: 1 }]);
  expect(await bot.rows('SELECT id FROM schedules')).toHaveLength(1);
  expect(await owner.dm.asks('/cron')).toContain('Tides?');
  expect(await owner.dm.asks('/skills')).toContain('knots');
  await owner.dm.asks('hello');
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/like a sailor.*Puffin/);
});

test('the command takes the name of the source, then its folder', () => {
  expect(readArguments(['import', 'openclaw', 'here'])).toMatchObject({ given: { operand: 'here' } });
  expect(() => readArguments(['import', 'here'])).toThrow('errand import openclaw DIR');
});
