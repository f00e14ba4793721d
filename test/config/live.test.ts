import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { call, openWorld, until } from '../kit/index.ts';
import { startModel } from '../standins/model.ts';
import { load } from './files.ts';

function edited({ configFile }, change) {
  const config = parse(readFileSync(configFile, 'utf8'));
  change(config);
  return stringify(config);
}
const edit = (world, change) => writeFileSync(world.configFile, edited(world, change));
const adapterOf = ({ bot }) => bot.core.platforms.adapter('telegram');
const toolNames = ({ bot }) => bot.core.features.flatMap(({ tools = [] }) => tools).map(({ name }) => name);

test('a file that is saved by a rename takes effect by itself, and leaves the platform connected', async () => {
  const world = await openWorld();
  const adapter = adapterOf(world);
  const text = edited(world, (config) => {
    config.owners.push(world.alice.id);
    config.search = { type: 'searxng', baseUrl: world.model.baseUrl };
    config.authority = { deny: ['command:status'] };
  });
  writeFileSync(`${world.configFile}~`, text);
  renameSync(`${world.configFile}~`, world.configFile);
  await until(() => toolNames(world).includes('web_search'), 'the edit to be applied');
  expect(await world.alice.dm.asks('/reload')).toContain('up to date');
  expect(world.bot.core.authority.requirementOf({ capability: 'command:status' }).denied).toBe(true);
  expect(adapterOf(world)).toBe(adapter);
});

test('the first half of a save is never applied', async () => {
  const world = await openWorld();
  const seen = [];
  world.bot.core.config.follow({ apply: () => void seen.push(world.bot.core.config.values.owners) });
  const text = edited(world, (config) => config.owners.push(world.alice.id));
  writeFileSync(world.configFile, text.slice(0, text.indexOf('\n') + 1));
  await sleep(700);
  writeFileSync(world.configFile, text);
  await until(() => seen.length > 0, 'the edit to be applied');
  expect(seen).toEqual([[world.owner.id, world.alice.id]]);
});

test('a broken edit changes nothing, and the owner is told its line', async () => {
  const world = await openWorld();
  const text = edited(world, (config) => {
    config.owners = [world.alice.id];
    config.settings.model = 'nowhere/test';
  });
  writeFileSync(world.configFile, text);
  const line = text.split('\n').findIndex((each) => each.includes('nowhere')) + 1;
  await world.owner.dm.sees(`errand.yaml:${line}: settings.model`, { times: 1 });
  expect(world.bot.core.authority.owners).toEqual([world.owner.id]);
  expect(await world.owner.in(world.group).asks('/reload')).not.toContain('errand.yaml');

  for (const [broken, problem] of [
    ['', 'the file is empty'],
    ['owners: [half', 'not valid YAML'],
    ['mcpServers: { files: { args: [] } }', 'mcpServers.files.command'],
  ]) {
    writeFileSync(world.configFile, broken);
    expect(await world.owner.dm.asks('/reload')).toContain(problem);
  }
});

test('a provider and its key are replaced, and both keys stay masked', async () => {
  const world = await openWorld();
  const other = await startModel();
  onTestFinished(() => other.close());
  other.respond(() => ({ text: `From the other, not ${world.model.apiKey} or a-new-token-123.` }));
  await world.owner.dm.asks('hello');
  writeFileSync(join(world.configDir, '.env'), `OTHER_KEY=${other.apiKey}\nSOME_TOKEN=a-new-token-123\n`);
  edit(world, ({ providers }) => Object.assign(providers.local, { baseUrl: other.baseUrl, apiKey: '${OTHER_KEY}' }));
  expect(await world.owner.dm.asks('/reload')).toContain('Changed: providers.local.');
  expect(await world.owner.dm.asks('hello')).toBe('From the other, not [secret hidden] or [secret hidden].');
});

test('a key that needs a restart says so, and keeps its value', async () => {
  const world = await openWorld();
  edit(world, (config) => {
    config.dataDir = join(world.dir, 'elsewhere');
    config.settings.language = 'zh';
  });
  expect(await world.owner.dm.asks('/reload')).toMatch(/settings\.language.*Errand.*dataDir/s);
  await world.bot.core.config.addOwner(world.alice.id);
  expect(world.bot.core.config.values.dataDir).toBe(world.dataDir);
  expect(await world.owner.dm.asks('/reload')).toContain('需要重启');
});

test('a claim opens when the last owner goes, and closes when the file names one', async () => {
  const world = await openWorld();
  const { config } = world.bot.core;
  await config.save({ set: [{ key: ['owners'] }] });
  const [claim] = /\/claim \w+/.exec(world.bot.logs.join('\n'));
  await config.save({ set: [{ key: ['owners'], value: [world.owner.id] }] });
  expect(await world.bob.dm.asks(claim)).toContain('already have an owner');
});

test('a changed threshold changes which tools a request lists', async () => {
  const { bot, model, trusted } = await openWorld();
  await trusted.dm.asks('hello');
  expect(model.requests.at(-1).tools).toContain('web_fetch');
  await bot.core.config.save({ set: [{ key: ['authority', 'thresholds', 'tool:web_fetch'], value: { level: 2 } }] });
  await trusted.dm.asks('hello again');
  expect(model.requests.at(-1).tools).not.toContain('web_fetch');
});

test('100 reloads under load lose no turn or card, and leave nothing behind', async () => {
  const world = await openWorld({ config: { authority: { thresholds: { 'tool:write_file': { confirm: true } } } } });
  const { owner, bot, platform } = world;
  const { config } = bot.core;
  await owner.dm.says(call('write_file', { path: 'kept.txt', content: 'kept' }));
  const card = await owner.dm.card().find();
  const { apiRoot } = platform.adapterConfig.telegram;
  const member = world.trusted.dm;
  const reload = (round) =>
    config.save({
      env: { SOME_TOKEN: `token-of-round-${round}` },
      set: [
        { key: ['providers', 'local', 'headers'], value: { 'x-round': String(round) } },
        {
          key: ['adapters', 'telegram', 'apiRoot'],
          value: round % 2 ? apiRoot : apiRoot.replace('127.0.0.1', 'localhost'),
        },
      ],
    });
  const adapters = [];
  await reload(1);
  await bot.settle();
  const handles = process.getActiveResourcesInfo().length;

  for (let round = 0; round < 100; round++) {
    adapters.push(new WeakRef(adapterOf(world)));
    await Promise.all([reload(round), round % 4 === 0 && member.says(`round-${round}.`)]);
    await until(() => adapterOf(world), 'the platform to be served');
  }
  await bot.settle();
  const asked = JSON.stringify(world.model.requests.at(-1));
  for (let round = 0; round < 100; round += 4) expect(asked.split(`round-${round}.`).length).toBeGreaterThan(1);
  await owner.dm.card(card).approve();
  await bot.settle();
  expect(JSON.stringify(world.model.requests.at(-1))).toMatch(/"role":"tool".*kept\.txt/);

  expect(new Set(adapters.map((each) => each.deref() ?? each)).size).toBe(100);
  await until(() => process.getActiveResourcesInfo().length <= handles + 5, 'the handles to be closed');
  process.getBuiltinModule('node:v8').setFlagsFromString('--expose-gc');
  await sleep(0);
  process.getBuiltinModule('node:vm').runInNewContext('gc')();
  expect(adapters.filter((each) => each.deref()).length).toBeLessThan(5);
}, 120_000);

test('a set of edits is saved whole, or not at all', async () => {
  const { config, root, written } = await load('# Mine\nowners: telegram:1\n', {
    dotEnv: 'OLD=1\n',
    env: { SET: 'a' },
  });
  const files = () => [written(), readFileSync(join(root, '.env'), 'utf8')];
  const before = files();
  const env = { TOKEN: 'secret-token', OLD: undefined };
  const token = { key: ['adapters', 'telegram', 'token'], value: '${TOKEN}' };

  await expect(config.save({ env, set: [token, { key: ['console', 'port'], value: 'high' }] })).rejects.toMatchObject({
    problems: [{ key: ['console', 'port'] }],
  });
  await expect(config.save({ env: { SET: 'b' } })).rejects.toThrow('comes before .env');
  expect((await config.preview({ env, set: [token] })).adapters.telegram.token).toBe('secret-token');
  expect([files(), config.values.adapters.telegram]).toEqual([before, undefined]);

  appendFileSync(config.path, 'proxy: off\n');
  expect((await config.save({ env, set: [token] })).changed.sort()).toEqual(['adapters.telegram', 'proxy']);
  expect(files()).toEqual([
    `${before[0]}proxy: off\nadapters:\n  telegram:\n    token: \${TOKEN}\n`,
    'TOKEN=secret-token\n',
  ]);
});

test('.env is put back if the config cannot be written', async () => {
  const { config, root } = await load('owners: [telegram:1]\n', { dotEnv: 'OLD=1\n' });
  const breakConfig = () => {
    rmSync(config.path);
    mkdirSync(config.path);
  };
  config.follow({ check: breakConfig, apply() {} });
  await expect(config.save({ env: { OLD: '2' }, set: [{ key: ['proxy'], value: 'off' }] })).rejects.toThrow(
    config.path,
  );
  expect(readFileSync(join(root, '.env'), 'utf8')).toBe('OLD=1\n');
});

test('/skills and /version tell the state', async () => {
  const skill = '---\nname: minutes\ndescription: Writes up a meeting\n---\nBe brief.';
  const { trusted } = await openWorld({ files: { 'skills/minutes/SKILL.md': skill } });
  expect(await trusted.dm.asks('/skills')).toContain('minutes: Writes up a meeting');
  expect(await trusted.dm.asks('/version')).toMatch(/^Errand \d+\.\d+\.\d+/);
});
