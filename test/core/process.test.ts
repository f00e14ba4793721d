// The built command, in its own process.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { buildProcessWorld, until } from '../kit/index.ts';
import { builtCommand } from '../kit/process-bot.ts';
import { askAndApprove, changeTheModel, hearTheResult, vendorModel } from './main-job.ts';

const startOnce = (configFile: string) =>
  spawnSync(process.execPath, [builtCommand, 'start', '--config', configFile], { encoding: 'utf8', timeout: 30_000 });

const stackFrame = /^\s+at /m;

test('the main job runs with a config that has every section', async () => {
  const env: Record<string, string> = {};
  const world = await buildProcessWorld({ model: vendorModel, env });
  const { bot, model, platform } = world;
  Object.assign(env, {
    LOCAL_KEY: model.apiKey,
    ANTHROPIC_API_KEY: 'never-used-key',
    TELEGRAM_BOT_TOKEN: platform.token,
  });
  writeFileSync(
    world.configFile,
    `owners: [telegram:1001, discord:81234]
dataDir: data
providers:
  local: { type: openai-compatible, baseUrl: "${model.baseUrl}", apiKey: "\${LOCAL_KEY}" }
  claude: { type: anthropic, apiKey: "\${ANTHROPIC_API_KEY}" }
adapters:
  telegram: { token: "\${TELEGRAM_BOT_TOKEN}", apiRoot: "${platform.apiRoot}" }
console: { enabled: true, host: 127.0.0.1, port: 0 }
authority:
  restrictedPolicy: { allow: [] }
  thresholds: { "tool:web_fetch": 1 }
  deny: []
mcpServers: {}
plugins: []
settings:
  model: local/qwen3
  subtask.idleDeleteHours: 0.0003
`,
  );
  await bot.start();
  await askAndApprove(world);
  await hearTheResult(world);
  await until(
    () => bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'").length === 0,
    'the subtask to be deleted',
  );
  await changeTheModel(world);

  const paths = [world.dataDir, ...readdirSync(world.dataDir).map((name) => join(world.dataDir, name))];
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test('the main job survives kill -9 in each of its model calls, and while the card is open', async () => {
  const world = await buildProcessWorld();
  const { bot, owner, group } = world;
  const interrupted = new Set<string>();
  let restarting = Promise.resolve();
  world.model.respond(async (request) => {
    if (interrupted.has(request.raw)) return vendorModel(request);
    interrupted.add(request.raw);
    // Nothing is being sent then, so no message may be repeated.
    await bot.delivered();
    restarting = restarting.then(() => bot.crashAndRestart());
    return { hang: true };
  });
  await bot.start();

  await owner.in(group).says('@bot compare these three in the background');
  await owner.dm.card('create_subtask').find();
  await bot.settle();
  await bot.crashAndRestart();
  await owner.dm.card('create_subtask').approve();

  await group.sees('Vendor B is cheapest', { times: 1 });
  await restarting;
  await owner.dm.sees('Approved by Olivia', { times: 1 });
  expect(bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'")).toHaveLength(1);
  expect(interrupted.size).toBeGreaterThanOrEqual(3);
});

test('SIGTERM ends the process in mid-turn, and the next start answers, however often that happens', async () => {
  const { bot, owner, model } = await buildProcessWorld({ model: () => ({ hang: true }) });
  await bot.start();
  await owner.dm.says('hello');
  for (const starts of [1, 2, 3]) {
    await until(() => model.requests.length === starts, 'the model call');
    await bot.stop();
    expect(bot.child?.exitCode).toBe(0);
    if (starts === 3) model.respond(() => 'Hello again');
    await bot.start();
  }
  await owner.dm.sees('Hello again', { times: 1 });
});

test('a second process on the same data folder is refused', async () => {
  const { bot, configFile, dataDir, owner } = await buildProcessWorld();
  await bot.start();
  const second = startOnce(configFile);
  expect(second.status).toBe(1);
  expect(second.stderr).toContain(`Another Errand is already using ${dataDir}`);
  await owner.dm.says('still you?');
  await owner.dm.sees('You said: still you?');
});

test('data from a newer release is refused and left alone', async () => {
  const { bot, configFile, dataDir } = await buildProcessWorld();
  await bot.start();
  await bot.stop();
  const file = join(dataDir, 'errand.db');
  new Sqlite(file).exec("UPDATE formats SET version = 99 WHERE name = 'journal'").close();
  const before = readFileSync(file);

  const { status, stderr } = startOnce(configFile);
  expect(status).toBe(1);
  expect(stderr).toMatch(/newer Errand: its "journal" format is version 99/);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test.each([
  ['settings:\n  subtask.idleDeleteHour: 2\n', /errand\.yaml:2.*Did you mean "subtask.idleDeleteHours"/s],
  ['settings:\n  subtask:\n    idleDeleteHours: soon\n', /errand\.yaml:3.*takes a number/s],
  ['settings:\n  model: nowhere/x\n', /errand\.yaml:2.*nowhere/s],
  ['owners: [telegram:1\n', /errand\.yaml:\d/],
])('a bad config stops the start with its line, and no stack: %j', async (text, expected) => {
  const { configFile } = await buildProcessWorld();
  writeFileSync(configFile, text);
  const { status, stderr } = startOnce(configFile);
  expect(status).toBe(1);
  expect(stderr).toMatch(expected);
  expect(stderr).not.toMatch(stackFrame);
});

test('a wrong token is explained without a stack or the token', async () => {
  const { bot, configFile, platform } = await buildProcessWorld({ expectedErrors: /token is wrong/ });
  writeFileSync(
    configFile,
    readFileSync(configFile, 'utf8').replace(platform.token, '42:not-the-token-0123456789abcdefghijklmn'),
  );
  await bot.start();
  await until(() => bot.logs.some((line) => /token is wrong.*BotFather/.test(line)), 'the cure');
  expect(bot.logs.join('\n')).not.toMatch(/not-the-token|^\s+at /m);
});
