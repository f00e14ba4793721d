import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { installSkills, parseGitSource } from '../../../src/features/skills/install.ts';
import { call, noCards, openWorld, use } from '../../kit/index.ts';

const skill = (name, body = `Do ${name}.`) => `---\nname: ${name}\ndescription: For ${name}.\n---\n${body}`;

async function withSource(files) {
  const world = await openWorld();
  const source = join(world.dir, 'source');
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(source, path)), { recursive: true });
    writeFileSync(join(source, path), content);
  }
  return { ...world, source, skills: join(world.configDir, 'skills') };
}

test("a repository's skills are installed, all or one, and a broken one costs only itself", async () => {
  const world = await withSource({
    'skills/tea/SKILL.md': skill('tea'),
    'skills/tea/pot.txt': 'A pot',
    'skills/up/SKILL.md': skill('../up'),
    'skills/broken/SKILL.md': 'Words',
  });
  const { source, skills, bot, owner } = world;
  const git = (...args) => execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@t', ...args], { cwd: source });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Skills');

  await installSkills(`file://${source}#skills/tea`, skills);
  expect(readdirSync(skills)).toEqual(['tea']);
  expect((await installSkills(`file://${source}`, skills)).problems).toEqual([
    expect.stringContaining('starts with front matter'),
    expect.stringContaining('--replace'),
  ]);
  expect(readdirSync(skills)).toEqual(['-up', 'tea']);
  await bot.advance(2000);
  expect(await use(world, owner.dm, 'read_skill', { name: 'tea', file: 'pot.txt' })).toBe('A pot');
  await expect(installSkills(`file://${source}-gone`, skills)).rejects.toThrow('could not clone');
  await expect(installSkills(`file://${source}#../..`, skills)).rejects.toThrow('no folder');
});

test('a folder is copied without its links, and replaces a skill only when told to', async () => {
  const { source, skills, configFile } = await withSource({ 'SKILL.md': skill('tea'), '.git/config': '' });
  symlinkSync(configFile, join(source, 'link'));
  await installSkills(source, skills);
  writeFileSync(join(skills, 'tea/old.txt'), '');
  expect((await installSkills(source, skills)).installed).toEqual([]);
  await installSkills(join(source, 'SKILL.md'), skills, true);
  expect(readdirSync(skills, { recursive: true })).toEqual(['tea', 'tea/SKILL.md']);
  await expect(installSkills(`${source}-gone`, skills)).rejects.toThrow('neither a folder nor a git URL');
});

test.each(['tree/main/skills/tea', 'blob/main/skills/tea/SKILL.md', '-/tree/main/skills/tea?ref_type=heads'])(
  'the page %s of a repository names a branch and a folder',
  (page) => {
    const url = 'https://example.com/mira/kit';
    expect(parseGitSource(`${url}/${page}`)).toEqual({ url, branch: 'main', folder: 'skills/tea' });
  },
);

test('the model writes a skill only on a card that shows all of it, even where nothing else needs one', async () => {
  const world = await openWorld({ config: noCards });
  const { owner, configDir, model } = world;
  const files = [{ path: 'scripts/pour.sh', content: 'echo poured' }];
  const tea = { name: 'tea', description: 'Use when: "tea"', instructions: 'Boil first.', files };
  await owner.dm.asks(call('write_skill', tea));
  const card = await owner.dm.card().find();
  expect(card.text).toMatch(/Use when: "tea".*Boil first\..*scripts\/pour\.sh.*echo poured/s);
  expect(existsSync(join(configDir, 'skills'))).toBe(false);
  await owner.dm.card().approve();
  await owner.dm.sees('is saved');

  await use(world, owner.dm, 'read_skill', { name: 'tea' });
  expect(model.requests.at(-1).messages.at(-1).content).toMatch(/Boil first\..*scripts\/pour\.sh/s);
  expect(await use(world, owner.dm, 'write_skill', tea)).toContain('That skill exists');
  const escaping = { ...tea, name: 'up', files: [{ path: '../../errand.yaml', content: '' }] };
  expect(await use(world, owner.dm, 'write_skill', escaping)).toContain('expected a path');
});

test('a long skill comes in pages that together hold every line', async () => {
  const lines = Array.from({ length: 3000 }, (_, n) => `Step ${n}: 倒茶, then wait a while.`);
  const world = await openWorld({ files: { 'skills/tea/SKILL.md': skill('tea', lines.join('\n')) } });
  const pages: string[] = [];
  do {
    await use(world, world.owner.dm, 'read_skill', { name: 'tea', page: pages.length + 1 });
    pages.push(world.model.requests.at(-1).messages.at(-1).content);
  } while (pages.at(-1).includes(`with page ${pages.length + 1}`));
  expect(pages.join('\n').match(/^Step .*while\./gm)).toEqual(lines);
  expect(await use(world, world.owner.dm, 'read_skill', { name: 'tea', page: 99 })).toContain('ends with page 5');
});
