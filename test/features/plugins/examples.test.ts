// Runs the example plugin, and each example in the manual exactly as it is printed there.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkConfig } from '../../../src/config/config.ts';
import { parseSkill } from '../../../src/features/skills/skill.ts';
import { call, crashAtEveryCommit, openWorld, until, use } from '../../kit/index.ts';
import { scratchFolder } from '../../kit/scratch.ts';

const inProject = (path: string) => join(import.meta.dirname, '../../..', path);
const blocksOf = (page: string, language: string) =>
  [...readFileSync(inProject(page), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(
    ([, code]) => code,
  );

const sources = {
  ...Object.fromEntries(blocksOf('docs/extending.md', 'js').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code])),
  'dice.mjs': readFileSync(inProject('examples/plugins/dice.mjs'), 'utf8'),
};

const withPlugin = (file: string, config = {}) => ({
  config: { plugins: [`./config/plugins/${file}`], ...config },
  files: { [`plugins/${file}`]: sources[file] },
});

test("a plugin's tool, setting, command and table work together", async () => {
  const world = await openWorld({ ...withPlugin('dice.mjs'), settings: { 'dice.sides': 2 } });
  const alice = world.alice.in(world.group);
  expect(await alice.asks('/help')).toContain('Count the dice');
  expect(await alice.asks('/rolls')).toBe('Nobody has rolled here yet. Ask me to.');
  expect(await use(world, alice, 'roll_dice', { count: 20 })).toMatch(/^\{"faces":\[([12],){19}[12]\]\}$/);
  expect(await use(world, alice, 'roll_dice', { count: 21 })).toContain('20');
  expect(await alice.asks('/rolls')).toBe('Dice rolled here: 20');
});

test("a plugin's effects happen once, wherever a crash falls", { timeout: 300_000 }, async () => {
  await crashAtEveryCommit(withPlugin('dice.mjs'), async ({ owner, bot }) => {
    await owner.dm.says(call('roll_dice', { count: 3 }));
    await owner.dm.sees('faces', { times: 1 });
    expect(await bot.rows('SELECT face FROM rolls')).toHaveLength(3);
  });
});

test("the manual's tool", async () => {
  const world = await openWorld(withPlugin('count.mjs'));
  expect(await use(world, world.alice.in(world.group), 'count_words', { text: 'a b  c' })).toBe('{"words":3}');
});

test("the manual's command and setting", async () => {
  const { admin, trusted, alice, group } = await openWorld(withPlugin('rules.mjs'));
  await trusted.in(group).asks('/session.set rules.text Anything goes');
  expect(await alice.in(group).asks('/rules')).toContain('There are none yet');
  await admin.in(group).asks('/session.set rules.text Be kind');
  expect(await alice.in(group).asks('/rules')).toBe('Be kind');
});

test("the manual's adapter", async () => {
  const { dataDir } = await openWorld(withPlugin('letters.mjs', { owners: ['telegram:1001', 'letters:me'] }));
  const outbox = join(dataDir, 'letters/out');
  await until(() => existsSync(outbox), 'the folders');
  writeFileSync(join(dataDir, 'first.txt'), 'Hello');
  renameSync(join(dataDir, 'first.txt'), join(dataDir, 'letters/in/first.txt'));
  const replies = () => readdirSync(outbox).map((name) => readFileSync(join(outbox, name), 'utf8'));
  await until(() => replies().join(), 'a reply');
  expect(replies()).toEqual(['You said: Hello']);
});

test("the manual's configs and skill load", () => {
  const configs = ['docs/extending.md', 'docs/web.md'].flatMap((page) => blocksOf(page, 'yaml'));
  expect(configs.length).toBeGreaterThan(3);
  expect(configs.map((text) => Object.keys(checkConfig(parse(text))))).toEqual(configs.map(() => ['config']));
  expect(parseSkill('SKILL.md', blocksOf('docs/extending.md', 'markdown')[0]).name).toBe('expenses');
});

test('every example has the types that the package exports', { timeout: 120_000 }, () => {
  const dir = scratchFolder();
  const compilerOptions = {
    noEmit: true,
    declaration: false,
    emitDeclarationOnly: false,
    rootDir: '/',
    typeRoots: [inProject('node_modules/@types')],
    paths: { 'errand-bot': [inProject('src/index.ts')] },
  };
  const project = { extends: inProject('tsconfig.json'), compilerOptions, include: ['*.mjs'] };
  for (const [name, text] of Object.entries({ ...sources, 'tsconfig.json': JSON.stringify(project) }))
    writeFileSync(join(dir, name), text);
  const { stdout, status } = spawnSync(process.execPath, [inProject('node_modules/typescript/bin/tsc'), '-p', dir]);
  expect([String(stdout), status]).toEqual(['', 0]);
});
