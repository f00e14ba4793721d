import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { hourMs } from '../../src/util/time.ts';
import { call } from '../kit/index.ts';
import { git, makeRepository, worktreesIn } from './repository.ts';
import { create, hold, open, together } from './support.ts';

const isolated = { isolation: 'worktree' };

async function inRepository() {
  const world = await open({ settings: { workspace: 'project' } });
  return { ...world, project: makeRepository(join(world.dir, 'project')) };
}

test('unchanged worktrees go with their runs, and a revival uses the workspace of the parent', async () => {
  const { owner, project, release, named } = await inRepository();
  await owner.dm.asks(together(create('a', hold, isolated), create('b', create('c', hold, isolated), isolated)));
  expect(worktreesIn(project).map((path) => readFileSync(join(path, 'notes.txt'), 'utf8'))).toEqual(
    Array(3).fill('first\n'),
  );
  expect(readdirSync(project).sort()).toEqual(['.git', '.gitignore', 'notes.txt']);
  await release('a', 'c');
  expect(worktreesIn(project)).toEqual([]);
  expect([git(project, 'branch'), git(project, 'worktree', 'list').split('\n').length]).toEqual(['* main', 1]);

  writeFileSync(join(project, 'notes.txt'), 'second\n');
  await owner.dm.asks(`/task a say ${call('read_file', { path: 'notes.txt' })}`);
  expect((await named('a')).report.result).toContain('second');
});

test.each([
  ['an edit', (path) => writeFileSync(join(path, 'notes.txt'), 'edited')],
  ['an ignored file', (path) => writeFileSync(join(path, 'run.log'), '')],
  ['a commit', (path) => git(path, 'commit', '--allow-empty', '-m', 'Second')],
])('a worktree with %s stays, through expiry too, and the notice names it', async (_, change) => {
  const { owner, project, release, notices, bot, subtasks } = await inRepository();
  await owner.dm.asks(create('a', hold, isolated));
  const [path] = worktreesIn(project);
  change(path);
  await release('a');
  expect(notices()[0]).toContain(`worktree ${path}, on the branch errand/${basename(path)}`);
  await bot.advance(25 * hourMs);
  expect(await subtasks()).toEqual([]);
  expect(git(path, 'branch', '--show-current')).toBe(`errand/${basename(path)}`);
});

test("a revival goes on in the kept worktree, or in the parent's workspace once that is gone", async () => {
  const { owner, project, named } = await inRepository();
  const read = `/task a say ${call('read_file', { path: 'notes.txt' })}`;
  await owner.dm.asks(create('a', call('write_file', { path: 'notes.txt', content: 'mine' }), isolated));
  await owner.dm.asks(read);
  expect((await named('a')).report.result).toContain('mine');
  git(project, 'worktree', 'remove', '--force', worktreesIn(project)[0]);
  await owner.dm.asks(read);
  expect((await named('a')).report.result).toContain('first');
});

test('deleting the parent removes the unchanged worktree of a running child', async () => {
  const { owner, project, use, idOf } = await inRepository();
  await owner.dm.asks(create('a', create('b', hold, isolated)));
  expect(worktreesIn(project)).toHaveLength(1);
  await use('delete_subtask', { id: await idOf('a') });
  expect(worktreesIn(project)).toEqual([]);
});

test('no program that the repository configures is run', async () => {
  const { owner, project, release, dir, statuses } = await inRepository();
  writeFileSync(join(project, '.gitattributes'), '*.txt filter=odd=name\n*.md filter=late\n');
  writeFileSync(join(project, 'more.md'), 'more\n');
  git(project, 'add', '.');
  git(project, 'commit', '-m', 'Attributes');
  const marker = join(dir, 'ran');
  const program = `#!/bin/sh\ntouch ${marker}\ncat\n`;
  for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change', 'spy'])
    writeFileSync(join(project, '.git/hooks', hook), program, { mode: 0o755 });
  const spy = join(project, '.git/hooks/spy');
  for (const key of ['core.fsmonitor', 'filter.odd=name.smudge', 'filter.odd=name.clean'])
    git(project, 'config', key, spy);
  writeFileSync(join(project, '.git/late'), `[filter "late"]\nsmudge = ${spy}\nclean = ${spy}\nrequired = true\n`);
  git(project, 'config', 'includeIf.onbranch:errand/**.path', 'late');

  await owner.dm.asks(create('a', hold, isolated));
  // The same content at a later time makes git read the file again, through its filter.
  writeFileSync(join(worktreesIn(project)[0], 'notes.txt'), 'first\n');
  await release('a');
  expect([await statuses(), worktreesIn(project), existsSync(marker)]).toEqual([{ a: 'completed' }, [], false]);
  git(project, 'status');
  expect(existsSync(marker)).toBe(true);
});

test('a worktree is refused outside a repository, inside a larger one, or with links that lead out', async () => {
  const { use, project, dir, dataDir, owner, named } = await inRepository();
  const attempt = () => use('create_subtask', { task: 'x', name: 'a', ...isolated });
  const secret = makeRepository(join(dir, 'secret'));

  mkdirSync(join(dir, 'outside'));
  mkdirSync(join(dataDir, 'workspaces'), { recursive: true });
  symlinkSync(join(dir, 'outside'), join(dataDir, 'workspaces/.worktrees'));
  await attempt();
  expect((await named('a')).report).toMatchObject({
    status: 'error',
    reason: expect.stringContaining('symbolic link'),
  });
  expect(readdirSync(join(dir, 'outside'))).toEqual([]);

  rmSync(join(project, '.git/objects'), { recursive: true });
  symlinkSync(join(secret, '.git/objects'), join(project, '.git/objects'));
  expect(await attempt()).toContain('refers to files outside');
  rmSync(join(project, '.git'), { recursive: true });
  writeFileSync(join(project, '.git'), `gitdir: ${secret}/.git\n`);
  expect(await attempt()).toContain('refers to files outside');
  rmSync(join(project, '.git'));
  git(project, 'init', '--quiet');
  expect(await attempt()).toContain('no commit yet');
  await owner.dm.asks(`/session.set workspace ${secret}/part`);
  expect(await attempt()).toContain('needs a git repository');
});
