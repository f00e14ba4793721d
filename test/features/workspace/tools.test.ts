import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { secretMask } from '../../../src/util/secrets.ts';
import { call, crashAtEveryCommit, noCards, openWorld } from '../../kit/index.ts';

async function openDesk(files: Record<string, string | Buffer> = {}, workspace = 'desk') {
  const world = await openWorld({ config: noCards, settings: { workspace } });
  const at = (path: string) => join(world.dir, workspace, path);
  const put = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  };
  for (const [path, content] of Object.entries(files)) put(path, content);
  return { ...world, at, put, use: (tool: string, input: unknown) => world.owner.dm.asks(call(tool, input)) };
}

test('files are written, edited, listed, searched and read', async () => {
  const { use } = await openDesk({ 'node_modules/x/a.md': 'tea', 'logo.png': Buffer.from([137, 0, 1]) });
  expect(await use('write_file', { path: 'notes/a.md', content: 'milk\ncoffee\n' })).toContain('Wrote 12 bytes');
  await use('edit_file', { path: 'notes/a.md', old_text: 'coffee', new_text: 'Tea $&' });
  expect(await use('read_file', { path: 'notes/a.md', offset: '2' })).toMatch(/gave: 2\sTea \$&/);
  expect(await use('list_files', {})).toContain('logo.png\nnode_modules/\nnotes/');
  expect(await use('list_files', { glob: '*.md' })).toMatch(/gave: notes\/a.md\s*$/);
  expect(await use('list_files', { glob: 'a'.padEnd(5, '\\') })).toContain('cannot end in a backslash');
  expect(await use('search_files', { pattern: '(?i)^tea' })).toContain('gave: notes/a.md:2:Tea $&\n[1 binary');
  expect(await use('search_files', { pattern: '(' })).toContain('backslash');
  expect(await use('read_file', { path: 'logo.png' })).toContain('format is unknown');
  expect(await use('read_file', { path: 'nope' })).toContain('nope does not exist');
});

test('search results continue where the last page ended', async () => {
  const { use } = await openDesk({ a: 'x\n'.repeat(150), b: 'x\n'.repeat(52) });
  expect(await use('search_files', { pattern: 'x' })).toContain('b:50:x\n[There are more. Continue with offset 200.]');
  expect(await use('search_files', { pattern: 'x', offset: 200 })).toMatch(/gave: b:51:x\nb:52:x\s*$/);
});

test('a search shows the part of a long line that matches', async () => {
  const { use } = await openDesk({ 'app.min.js': `${'a();'.repeat(5000)}needle();${'b();'.repeat(5000)}` });
  expect(await use('search_files', { pattern: 'needle' })).toMatch(/app.min.js:1:…[a();]{100}needle[b();]{194}…/);
});

test('an edit keeps the BOM, line ends and mode, and refuses what it would damage', async () => {
  const latin = Buffer.from('caf\xe9', 'latin1');
  const { use, at } = await openDesk({ 'a.sh': '\ufeffone\r\ntwo\r\ntwo\r\n', latin });
  chmodSync(at('a.sh'), 0o750);
  expect(await use('edit_file', { path: 'a.sh', old_text: 'two', new_text: '2' })).toContain('occurs 2 times');
  await use('edit_file', { path: 'a.sh', old_text: 'one\ntwo', new_text: '1\n2' });
  expect(readFileSync(at('a.sh'), 'utf8')).toBe('\ufeff1\r\n2\r\ntwo\r\n');
  expect(statSync(at('a.sh')).mode & 0o777).toBe(0o750);
  expect(await use('edit_file', { path: 'latin', old_text: 'c', new_text: 'C' })).toContain('not UTF-8');
  expect(readFileSync(at('latin'))).toEqual(latin);
});

test('no path, link or pipe leads out of the workspace', async () => {
  const { use, at, dir, put } = await openDesk({ 'real.txt': 'inside' });
  put('../desk-2/private.txt', 'classified');
  symlinkSync(join(dir, 'desk-2'), at('out'));
  symlinkSync(join(dir, 'desk-2/new.txt'), at('dangling'));
  symlinkSync('real.txt', at('alias'));
  execFileSync('mkfifo', [at('pipe')]);
  for (const path of ['../desk-2/private.txt', join(dir, 'desk-2/private.txt'), 'out/private.txt', 'out/a/b']) {
    expect(await use('read_file', { path })).toContain('outside the workspace');
    expect(await use('write_file', { path, content: 'x' })).toContain('outside the workspace');
  }
  expect(await use('write_file', { path: 'dangling', content: 'x' })).toContain('regular file');
  expect(await use('read_file', { path: 'pipe' })).toContain('regular file');
  expect(await use('search_files', { pattern: 'classified' })).toContain('No matches');
  expect(await use('read_file', { path: 'alias' })).toContain('inside');
  expect(readdirSync(join(dir, 'desk-2'))).toEqual(['private.txt']);
});

test("a workspace that holds Errand's config and data does not show them", async () => {
  const { use, owner } = await openDesk({ 'a.txt': 'owners' }, '.');
  expect(await use('list_files', {})).toMatch(/gave: a.txt\s*$/);
  expect(await use('search_files', { pattern: 'owners' })).toMatch(/gave: a.txt:1:owners\s*$/);
  expect(await use('read_file', { path: 'config/errand.yaml' })).toContain('out of reach');
  expect(await use('write_file', { path: 'data/x', content: '' })).toContain('out of reach');
  for (const folder of ['config', 'data', 'data/workspaces', 'data/output']) {
    await owner.dm.asks(`/session.set workspace ${folder}`);
    expect(await use('list_files', {})).toContain('cannot be a workspace');
  }
});

test('a worktree that was replaced by a link is refused', async () => {
  const { use, dir } = await openDesk({}, 'repo/.errand/worktrees/agent-1');
  mkdirSync(join(dir, 'repo/.errand/worktrees'), { recursive: true });
  symlinkSync(dir, join(dir, 'repo/.errand/worktrees/agent-1'));
  expect(await use('list_files', {})).toContain('is a link');
});

test('each chat has its own files, and members cannot read them', async () => {
  const { owner, alice, group } = await openWorld();
  await owner.dm.asks(call('write_file', { path: 'a', content: 'mine' }));
  expect(await owner.in(group).asks(`@bot ${call('read_file', { path: 'a' })}`)).toContain('does not exist');
  expect(await alice.in(group).asks(`@bot ${call('read_file', { path: 'a' })}`)).toMatch(/refused/i);
});

test('a masked secret can be neither written back nor searched for', async () => {
  const { use, put, at, model } = await openDesk();
  put('.env', `KEY=${model.apiKey}\nPORT=1\n`);
  expect(await use('read_file', { path: '.env' })).toContain(`KEY=${secretMask}`);
  expect(await use('search_files', { pattern: `KEY=${model.apiKey.slice(0, 3)}` })).toContain('No matches');
  const content = `KEY=${secretMask}\nPORT=2\n`;
  expect(await use('write_file', { path: '.env', content })).toContain('unchanged');
  expect(await use('edit_file', { path: '.env', old_text: 'PORT=1', new_text: content })).toContain('unchanged');
  expect(await use('edit_file', { path: '.env', old_text: secretMask, new_text: '' })).toContain('unchanged');
  expect(readFileSync(at('.env'), 'utf8')).toBe(`KEY=${model.apiKey}\nPORT=1\n`);
});

test('AGENTS.md is sent once, its changes are appended, and subtasks get it', async () => {
  const { owner, model, put, bot, use } = await openDesk({ 'AGENTS.md': '\ufeffUse tabs.\r\n' });
  const sent = () => JSON.stringify(model.requests.at(-1)?.messages);
  await owner.dm.asks('one');
  await owner.dm.asks('two');
  const before = sent();
  expect(before.match(/Use tabs/g)).toHaveLength(1);
  put('AGENTS.md', 'Use spaces.');
  await bot.advance(31_000);
  await owner.dm.asks('three');
  expect(sent().startsWith(before.slice(0, -1))).toBe(true);
  expect(sent()).toContain('Use spaces.');
  await use('create_subtask', { task: 'hello' });
  const ofChild = model.requests.find(({ tools }) => tools.includes('report_to_parent'));
  expect(JSON.stringify(ofChild?.messages)).toContain('Use spaces.');
});

test('a write survives a crash at every commit', { timeout: 120_000 }, async () => {
  await crashAtEveryCommit({ settings: { workspace: 'desk' } }, async ({ owner, dir }) => {
    await owner.dm.says(call('write_file', { path: 'a', content: 'whole' }));
    await owner.dm.sees('Wrote 5 bytes', { times: 1 });
    expect(readFileSync(join(dir, 'desk/a'), 'utf8')).toBe('whole');
  });
});
