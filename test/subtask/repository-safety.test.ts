import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { storeSetting } from '../../src/config/settings/settings.ts';
import { openWorktree } from '../../src/features/shell/git.ts';
import { sql } from '../../src/store/database.ts';
import { backup, reconfigure, restore } from '../cli/backup/kit.ts';
import { lacksSandbox } from '../features/shell/kit.ts';
import { call, until } from '../kit/index.ts';
import { git, makeRepository, worktreesIn } from './repository.ts';
import { create, open } from './support.ts';

const isolated = { isolation: 'worktree' };
const bash = (command: string) => call('bash', { command });
const commit = (name: string) => `echo ${name} > ${name}.txt && git add ${name}.txt && git commit -qm ${name}`;

function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'base64')]));
}

async function inRepository() {
  const world = await open({ settings: { workspace: 'project' } });
  const project = makeRepository(join(world.dir, 'project'));
  async function reportAfter(name: string, words: string) {
    await world.owner.dm.asks(words);
    await until(async () => (await world.named(name)).status !== 'active', `the end of ${name}`);
    await world.bot.settle();
    return (await world.named(name)).report;
  }
  return {
    ...world,
    project,
    subjects: (branch: string) => git(project, 'log', '--format=%s', branch).split('\n'),
    start: (name: string, task: string, more: object = isolated) => reportAfter(name, create(name, task, more)),
    follow: (name: string, task: string) => reportAfter(name, `/task ${name} say ${task}`),
  };
}

test('the file tools read a kept worktree, and write neither there nor in any .git', async () => {
  const { start, follow, use, project, owner, group } = await inRepository();
  const { path } = (await start('a', call('write_file', { path: 'new.txt', content: 'result' }))).worktree;
  const file = join(path, 'new.txt');
  expect(await use('read_file', { path: file })).toContain('result');
  expect(await use('search_files', { path, pattern: 'result' })).toBe(`${file}:1:result`);
  expect(await owner.in(group).asks(`@bot ${call('read_file', { path: file })}`)).toContain('outside the workspace');

  symlinkSync('.git/hooks', join(project, 'hooks'));
  for (const target of [file, '.git/config', 'hooks/pre-commit'])
    expect(await use('write_file', { path: target, content: 'x' })).toContain('not written');
  expect((await follow('a', call('write_file', { path: '.git', content: 'x' }))).result).toContain('not written');
});

describe.skipIf(lacksSandbox && !process.env.CI)('in the sandbox (needs bubblewrap)', { timeout: 60_000 }, () => {
  test('ordinary git works, and commits reach the branch', async () => {
    const { start, follow, project, subjects } = await inRepository();
    const first = await start('a', bash(`${commit('one')} && echo 2 > two.txt && git add two.txt && git status -sb`));
    const { path, branch } = first.worktree;
    expect(first.result).toContain(`Exit code 0.\n## ${branch}\nA  two.txt`);
    expect([subjects(branch), git(path, 'status', '--short')]).toEqual([['one', 'First'], '?? two.txt']);

    git(project, 'commit', '--allow-empty', '-m', 'Later');
    const rebase =
      'git stash -q && git rebase -q main && git stash pop -q && git commit -qm two && git diff --stat main';
    expect((await follow('a', bash(rebase))).result).toMatch(/Exit code 0.*2 files changed/s);
    git(path, 'commit', '--allow-empty', '-m', 'Owner');
    await follow('a', bash(commit('three')));
    expect(subjects(branch)).toEqual(['three', 'Owner', 'two', 'one', 'Later', 'First']);
    expect([git(path, 'status', '--short'), git(project, 'status', '--short', '--ignored')]).toEqual(['', '']);
    git(project, 'fsck', '--strict');
  });

  test.each([
    ['a worktree', isolated],
    ['the checkout', {}],
  ])('a command in %s changes nothing of the repository or of a sibling', async (_, where) => {
    const { start, project, follow } = await inRepository();
    const sibling = (await start('b', bash(commit('theirs')))).worktree;
    await start('a', call('write_file', { path: 'mine.txt', content: '' }), where);
    const before = [filesIn(join(project, '.git')), filesIn(sibling.path)];
    const { result } = await follow(
      'a',
      bash(`git branch -f ${sibling.branch} main; git update-ref refs/heads/${sibling.branch} main; git tag v1
        git update-ref -d refs/heads/main; git config core.pager evil; git add .; git gc -q --prune=now
        for file in $(find ${project}/.git ${sibling.path} -type f); do chmod +w $file; echo x > $file; done 2>/dev/null
        mv .git moved; rm -rf .git ${project}/.git ${sibling.path} 2>/dev/null; echo finished`),
    );
    expect(result).toContain('finished');
    expect([filesIn(join(project, '.git')), filesIn(sibling.path)]).toEqual(before);
    expect((await follow('a', bash('git log --format=%s main'))).result).toContain('Exit code 0.\nFirst');
  });

  test('planted config, links and alternates neither run nor bring anything in', async () => {
    const { start, follow, project, dir, subjects } = await inRepository();
    const secret = makeRepository(join(dir, 'secret'));
    git(secret, 'commit', '--allow-empty', '-m', 'Secret');
    const stolen = git(secret, 'rev-parse', 'HEAD');
    const marker = join(dir, 'ran');
    const index = readFileSync(join(project, '.git/index'));
    const { worktree } = await start(
      'a',
      bash(`${commit('one')}; cd $(git rev-parse --git-dir); git config core.fsmonitor 'touch ${marker}'
        git config uploadpack.packObjectsHook 'touch ${marker}'; ln -sf ${project}/.git/index index`),
    );
    await follow(
      'a',
      bash(`cd $(git rev-parse --git-dir); echo ${secret}/.git/objects >> objects/info/alternates
        ln -s ${secret}/.git/objects/${stolen.slice(0, 2)} objects/; echo ${stolen} > refs/heads/${worktree.branch}`),
    );
    expect([subjects(worktree.branch), existsSync(marker)]).toEqual([['one', 'First'], false]);
    expect(readFileSync(join(project, '.git/index'))).toEqual(index);
    expect(() => git(project, 'cat-file', '-e', stolen)).toThrow();
  });

  test("a filter that slips into Errand's own checkout reaches nothing outside the repository", async () => {
    const { bot, project, dir } = await inRepository();
    const path = join(dir, 'tree');
    git(project, 'worktree', 'add', '--quiet', '--no-checkout', path);
    const worktree = { path, name: 'tree', gitDir: join(project, '.git') };
    const checkout = await openWorktree(bot.core.config, worktree, { writable: true });
    writeFileSync(join(project, '.git/info/attributes'), '* filter=late\n');
    git(project, 'config', 'filter.late.smudge', `touch ${dir}/ran; cat ${dir}/errand.yaml; echo filtered`);
    await checkout('reset', '--quiet', '--hard');
    expect([readFileSync(join(path, 'notes.txt'), 'utf8'), existsSync(join(dir, 'ran'))]).toEqual([
      'filtered\n',
      false,
    ]);
  });

  test('a trusted clone that borrows its objects gets a worktree', async () => {
    const { start, owner, project, dir } = await inRepository();
    git(dir, 'clone', '--quiet', '--shared', project, 'clone');
    await owner.dm.asks('/session.set workspace clone');
    await owner.dm.asks('/session.set workspace.trusted on');
    expect((await start('a', call('read_file', { path: 'notes.txt' }))).result).toContain('first');
    expect(worktreesIn(join(dir, 'clone'))).toEqual([]);
  });

  test('a malformed commit is refused, and the model is told', async () => {
    const { start, project, subjects } = await inRepository();
    const tree = `printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:notes.txt) | git mktree`;
    const { result, worktree } = await start('a', bash(`git update-ref HEAD $(git commit-tree -m bad $(${tree}))`));
    expect(result).toContain('have not reached your branch');
    expect(subjects(worktree.branch)).toEqual(['First']);
    git(project, 'fsck', '--strict');
  });

  test('commits that the owner adds during a command stay, and the subtask is told to merge them', async () => {
    const { owner, named, follow, project, subjects } = await inRepository();
    await owner.dm.says(create('a', bash(`${commit('one')}; until [ -e go.log ]; do sleep 0.02; done`), isolated));
    await until(() => worktreesIn(project).some((path) => existsSync(join(path, 'one.txt'))), 'the command');
    const [path] = worktreesIn(project);
    git(path, 'commit', '--allow-empty', '-m', 'Owner');
    writeFileSync(join(path, 'go.log'), '');
    await until(async () => (await named('a')).report, 'the report');
    const { result, worktree } = (await named('a')).report;
    const theirs = git(path, 'rev-parse', 'HEAD');
    expect([result, subjects(worktree.branch)]).toEqual([expect.stringContaining(theirs), ['Owner', 'First']]);
    await follow('a', bash(`git rebase -q ${theirs}`));
    expect(subjects(worktree.branch)).toEqual(['one', 'Owner', 'First']);
  });

  test('work goes on after a restore to another data folder', async () => {
    const world = await inRepository();
    const { start, follow, project, subjects, bot, dir, dataDir } = world;
    const { branch } = (await start('a', bash(`${commit('one')}; touch two; git add two`))).worktree;
    await backup(world, join(dir, 'b.tar.gz'));
    await bot.stop();
    rmSync(dataDir, { recursive: true });
    reconfigure(world, { dataDir: join(dir, 'moved') });
    await restore(world, join(dir, 'b.tar.gz'), { replace: true });
    await bot.start();
    await follow('a', bash('git commit -qm two'));
    expect([subjects(branch), worktreesIn(project)]).toEqual([
      ['two', 'one', 'First'],
      [expect.stringContaining('moved')],
    ]);
  });

  test('a nested subtask starts from its parent, which can merge its work', async () => {
    const { start, follow, subjects, named } = await inRepository();
    const outer = (await start('a', bash(commit('outer')))).worktree;
    await follow('a', create('b', bash(commit('inner')), isolated));
    const inner = (await named('b')).report.worktree;
    await follow('a', bash(`test -f ${inner.path}/inner.txt && git merge -q ${inner.branch}`));
    expect(subjects(outer.branch)).toEqual(['inner', 'outer', 'First']);
  });

  test('looking around leaves nothing behind, and work that only the sandbox has is kept', async () => {
    const { start, project, dataDir } = await inRepository();
    const copies = () => readdirSync(join(dataDir, 'workspaces/.repositories'));
    await start('a', bash('git status; git log main'));
    expect([worktreesIn(project), git(project, 'branch'), copies()]).toEqual([[], '* main', []]);
    const worktrees = readdirSync(join(dataDir, 'workspaces/.worktrees'), { recursive: true });
    expect(worktrees.filter((name) => name.includes('agent-'))).toEqual([]);
    const { path } = (await start('b', bash('echo more >> notes.txt; git stash'))).worktree;
    git(project, 'worktree', 'remove', path);
    await start('c', 'Hello');
    expect(copies()).toEqual([]);
  });

  test('commits that a crash held back, or that the repository has lost, are published when the run ends', async () => {
    const { start, follow, project, dir, subjects } = await inRepository();
    cpSync(join(project, '.git'), join(dir, 'earlier'), { recursive: true });
    const { path, branch } = (await start('a', bash(commit('one')))).worktree;
    rmSync(join(project, '.git'), { recursive: true });
    cpSync(join(dir, 'earlier'), join(project, '.git'), { recursive: true });
    await follow('a', 'Hello');
    expect([subjects(branch), git(path, 'status', '--short')]).toEqual([['one', 'First'], '']);
  });

  test('a worktree of 0.1.0 is cleared of what was planted, goes on working, and is removed when unchanged', async () => {
    const { start, follow, project, bot, idOf, subjects, dir } = await inRepository();
    const { path: made, branch } = (await start('a', call('write_file', { path: 'x', content: '' }))).worktree;
    const path = join(project, '.errand/worktrees', basename(made));
    mkdirSync(join(path, '..'), { recursive: true });
    git(project, 'worktree', 'move', made, path);
    const [{ worktree }] = await bot.rows('SELECT worktree FROM subtasks');
    await bot.core.store.commit([
      sql`UPDATE subtasks SET worktree = ${JSON.stringify({ ...JSON.parse(worktree), path: undefined })}`,
      storeSetting('session', await bot.core.sessions.get(await idOf('a')), 'workspace', path),
    ]);
    await bot.restart();
    const victim = join(dir, 'victim');
    writeFileSync(victim, 'whole');
    const admin = join(project, '.git/worktrees', basename(path));
    for (const file of [join(admin, 'index'), join(project, '.git/logs/refs/heads', branch)]) {
      rmSync(file);
      symlinkSync(victim, file);
    }
    writeFileSync(join(admin, 'commondir'), join(makeRepository(join(dir, 'other')), '.git'));
    writeFileSync(join(path, '.git'), 'gitdir: planted');

    await follow('a', bash(`${commit('one')}; rm -rf ${project}/.git/objects/*`));
    await start('b', bash(`rm -rf ${path}`), {});
    expect([subjects(branch), readFileSync(victim, 'utf8')]).toEqual([['one', 'First'], 'whole']);
    expect(git(path, 'status', '--short')).toBe('?? x');
    await follow('a', bash('git reset -q --hard main; rm x'));
    expect([worktreesIn(project), existsSync(path), git(project, 'branch')]).toEqual([[], false, '* main']);
  });
});
