import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call } from '../../kit/index.ts';
import { openWorkflows, resultOf, script, structured } from './kit.ts';

async function openProject(options: Parameters<typeof openWorkflows>[0] = {}) {
  const world = await openWorkflows(options);
  const project = join(world.dir, 'project');
  mkdirSync(join(project, '.errand/workflows'), { recursive: true });
  await world.owner.dm.asks(`/session.set workspace ${project}`);
  return { ...world, project };
}

test.each([
  { input: { name: 'Mine.js' }, file: 'config/workflows/mine.js' },
  { input: { scriptPath: 'mine.js' }, file: 'project/mine.js' },
])('the card shows the text of $file, and that is what runs', async ({ input, file }) => {
  const { owner, dir } = await openProject({ config: {}, files: { 'workflows/mine.js': '' } });
  writeFileSync(join(dir, file), script('return "as shown";'));
  await owner.dm.says(call('run_workflow', input));
  expect((await owner.dm.card('run_workflow').find()).text).toContain('return "as shown";');
  writeFileSync(join(dir, file), script('return "swapped";'));
  await owner.dm.card('run_workflow').approve();
  await owner.dm.sees('<result>as shown</result>');
});

test("a workspace's saved scripts count only once it is trusted", async () => {
  const files = { 'workflows/which.js': script('return "config";') };
  const { owner, project, start, notice } = await openProject({ files });
  writeFileSync(join(project, '.errand/workflows/which.js'), script('return "workspace";'));
  expect(await notice(await start({ name: 'which' }))).toContain('<result>config<');
  await owner.dm.asks('/session.set workspace.trusted on');
  expect(await notice(await start({ name: 'which' }))).toContain('<result>workspace<');
  expect(await owner.dm.asks(call('run_workflow', { name: '../which' }))).toContain('are: research, review, which');
});

test('scriptPath stays in the workspace, and tells nothing about other files', async () => {
  const { owner, dir, project } = await openProject();
  writeFileSync(join(dir, 'outside.js'), script('return 1;'));
  symlinkSync(join(dir, 'outside.js'), join(project, 'link.js'));
  writeFileSync(join(project, 'notes.txt'), 'private words');
  for (const scriptPath of ['../outside.js', 'link.js', 'notes.txt', 'missing.js', '.']) {
    expect(await owner.dm.asks(call('run_workflow', { scriptPath }))).toContain(`"${scriptPath}" is not a workflow`);
  }
});

test('a file as editors save it keeps its line numbers', async () => {
  const text = '\ufeff// Mine\r\n/* notes */\r\n\r\nexport  const meta={name:"x"}\r\nnull.x // the end';
  const { start, notice } = await openWorkflows({ files: { 'workflows/Windows.JS': text } });
  expect(await notice(await start({ name: 'windows' }))).toContain('Line 5: TypeError');
});

test('research has each claim checked by another agent, and says what it could not research', async () => {
  const { start, notice } = await openWorkflows({
    agent(task) {
      if (task.startsWith('Split')) return structured({ angles: ['price', 'speed'] });
      if (task.includes('web: speed')) return { status: 400 };
      if (task.includes('web: price'))
        return structured({ claims: ['cheap', 'free'].map((claim) => ({ claim, source: 'a page' })) });
      if (task.startsWith('Try to refute'))
        return structured({ verdict: task.includes('"free"') ? 'refuted' : 'confirmed', evidence: 'seen' });
      return task.slice(task.indexOf('{'));
    },
  });
  expect(resultOf(await notice(await start({ name: 'research', args: { question: 'Which vendor?' } })))).toMatchObject({
    claims: [
      { claim: 'cheap', verdict: 'confirmed' },
      { claim: 'free', verdict: 'refuted' },
    ],
    unresearched: ['speed'],
  });
});

test('review works in worktrees, drops what is not real, and the notice names a worktree with changes', async () => {
  const findings = ['a.js:1', 'a.js:2'].map((where) => ({ where, problem: 'wrong', severity: 'high' }));
  const { start, notice, project } = await openProject({
    agent(task, { results }) {
      if (task.startsWith('Review')) return structured({ findings });
      const real = task.includes('a.js:1');
      if (!real || results.length > 0) return structured({ real, evidence: 'ran it' });
      return { calls: [{ name: 'write_file', input: { path: 'proof.js', content: 'proof' } }] };
    },
  });
  const git = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], { cwd: project }).toString();
  git('init', '-q');
  git('commit', '-q', '--allow-empty', '-m', 'Begin');
  const ended = await notice(await start({ name: 'review', args: { concerns: ['correctness'] } }));
  expect(resultOf(ended)).toMatchObject({ confirmed: [{ where: 'a.js:1' }], dismissed: 1, unreviewed: [] });
  const [, path] = /verify a\.js:1: Its changes are in (\S+), on the branch/.exec(ended) ?? [];
  expect(git('-C', path ?? ended, 'status', '--short')).toBe('?? proof.js\n');
  expect(git('status', '--short')).not.toContain('proof.js');
});
