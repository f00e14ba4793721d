import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseSkill } from '../../../src/features/skills/skill.ts';
import { openWorld, use } from '../../kit/index.ts';

const example = join(import.meta.dirname, '../../../examples/skills/minutes');
const skill = (name: string, more = '') => `---\nname: ${name}\ndescription: For ${name}.\n${more}---\nDo ${name}.`;

test('a request says what a skill is for, and its instructions come only when asked for', async () => {
  const world = await openWorld();
  const { alice, group, model, bot, configDir } = world;
  const seat = alice.in(group);
  await seat.asks('@bot hello');
  expect(model.requests[0].raw).not.toMatch(/read_skill|skills/);

  cpSync(example, join(configDir, 'skills/minutes'), { recursive: true });
  await bot.advance(2000);
  expect(await use(world, seat, 'more_tools', { describe: 'skills' })).toContain('- minutes: Write up what a group');
  expect(model.requests[1].raw).toContain('first, for minutes: Write up');
  expect(model.requests[1].raw).not.toContain('Call `recall`');
  expect(model.requests[2].raw).not.toContain('Call `recall`');

  await use(world, seat, 'read_skill', { name: 'Minutes' });
  expect(model.requests.at(-1).messages.at(-1)).toEqual({
    role: 'user',
    content: expect.stringMatching(/^<notice type="skill">.*1\. Call `recall`.*: template\.md<\/notice>$/s),
  });
  expect(await use(world, seat, 'read_skill', { name: 'minutes', file: './template.md' })).toContain('**Decided**');

  rmSync(join(configDir, 'skills'), { recursive: true });
  expect(await use(world, seat, 'read_skill', { name: 'minutes' })).toMatch(/no such skill|no tool/i);
});

test("only a skill's own visible text files can be read", async () => {
  const world = await openWorld({
    files: {
      'skills/tea/SKILL.md': skill('tea'),
      'skills/tea/.env': 'hidden',
      'skills/tea/notes/pot.bin': Buffer.from([0, 255]),
    },
  });
  symlinkSync(world.configFile, join(world.configDir, 'skills/tea/link.md'));
  symlinkSync(world.configDir, join(world.configDir, 'skills/tea/up'));
  const read = (file) => use(world, world.owner.dm, 'read_skill', { name: 'tea', file });
  for (const file of ['../../errand.yaml', world.configFile, '.env', 'link.md', 'up/errand.yaml'])
    expect(await read(file)).toContain('no such file. It has: notes/pot.bin.');
  expect(await read('notes/pot.bin')).toContain('not UTF-8 text');
});

test('a broken skill is reported once, and the others work wherever they were put', async () => {
  const world = await openWorld({
    files: {
      'skills/a/SKILL.md': 'Just words',
      'skills/b/SKILL.md': '---\nname: b\n---\nWords',
      'skills/c/SKILL.md': '---\ndescription: C\nname: [c]\n---\nWords',
      'skills/d/SKILL.md': skill('d') + 'x'.repeat(2 ** 20),
      'skills/manual/SKILL.md': skill('manual', 'disable-model-invocation: true\n'),
      'skills/repository/skills/nested/skill.md': skill('nested'),
      'skills/twin/SKILL.md': skill('Nested'),
    },
  });
  const { dir, configDir, bot, owner } = world;
  mkdirSync(join(dir, 'elsewhere'));
  writeFileSync(join(dir, 'elsewhere/SKILL.md'), '---\ndescription: Has no name.\n---\nWords');
  symlinkSync(join(dir, 'elsewhere'), join(configDir, 'skills/linked'));
  expect(await use(world, owner.dm, 'read_skill', { name: 'manual' })).toContain('There are: linked, nested.');
  expect(bot.logs.filter((line) => line.includes('A skill was skipped'))).toEqual([
    expect.stringContaining('a/SKILL.md:1: a skill starts with front matter'),
    expect.stringContaining('b/SKILL.md:2: add a "description:"'),
    expect.stringContaining('c/SKILL.md:3: name: expected'),
    expect.stringContaining('d/SKILL.md: it is larger than 1 MB'),
    expect.stringMatching(/twin\/SKILL\.md: .*nested\/skill\.md has the same name/),
  ]);
});

const clean = '---\nname: tea\ndescription: Use when: tea #1\n---\nBoil.\n\n---\nPour.\n';

test.each([
  ['a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ['a folded description', clean.replace('Use when: ', '>-\n  Use when:\n  ')],
  ['capital keys', clean.replace('name', 'Name').replace('description', 'Description')],
  [
    "other tools' fields",
    clean.replace('name', 'argument-hint: [pot] [cups]\nallowed-tools: Bash(git: *)\nmetadata:\n  v: 1\nname'),
  ],
])('a skill with %s reads the same', (_, content) => {
  expect(parseSkill('tea/SKILL.md', content)).toMatchObject({
    name: 'tea',
    description: 'Use when: tea #1',
    instructions: 'Boil.\n\n---\nPour.',
  });
});
