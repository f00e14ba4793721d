import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { textEntry } from '../../../src/cli/backup/tar.ts';
import { buildProcessWorld, call, openWorld } from '../../kit/index.ts';
import { errand } from '../kit.ts';
import { backup, reconfigure, repacked, restore, treeOf } from './kit.ts';

async function saved() {
  const world = await openWorld({ database: 'sqlite' });
  await world.owner.dm.asks(call('write_file', { path: 'notes.txt', content: 'Kept' }));
  const [id] = fs.readdirSync(join(world.dataDir, 'workspaces'));
  const workspace = join(world.dataDir, 'workspaces', id);
  fs.writeFileSync(join(workspace, 'noise.bin'), randomBytes(300_000));
  const file = join(world.dir, 'b.tar.gz');
  await backup(world, file);
  return { ...world, file, workspace };
}

const withManifest = (change) => (entries) => [
  textEntry(entries[0].path, JSON.stringify(change(JSON.parse(entries[0].body[0])))),
  ...entries.slice(1),
];

test('a backup that is damaged, foreign, newer or reaches outside is refused, and nothing changes', async () => {
  const world = await saved();
  await world.bot.stop();
  const good = fs.readFileSync(world.file);
  const flipped = (at: number) => Buffer.from(good.map((byte, index) => (index === at ? byte ^ 1 : byte)));
  const adding = (...more) => repacked(good, (entries) => [...entries.slice(0, -1), ...more, entries.at(-1)]);
  const link = (path: string, linkpath: string, type = 'SymbolicLink') => ({ path, type, linkpath, size: 0, body: [] });
  const outside = join(world.dir, 'outside');
  fs.mkdirSync(outside);

  const cases: [RegExp, Buffer][] = [
    [/is damaged/, good.subarray(0, 30)],
    [/is damaged/, good.subarray(0, good.length / 2)],
    [/is damaged/, good.subarray(0, -1)],
    [/is damaged/, flipped(good.length - 100_000)],
    [/is damaged/, flipped(good.length - 6)],
    [/is damaged/, gzipSync(gunzipSync(good).subarray(0, 100_000))],
    [/part of it is missing/, await repacked(good, (all) => all.filter(({ path }) => !path.endsWith('notes.txt')))],
    [/part of it is missing/, await repacked(good, (all) => all.slice(0, -1))],
    [/is damaged/, await adding(textEntry('tables/holds/9.jsonl', '["a", "b"]\n'))],
    [/is damaged/, Buffer.alloc(0)],
    [/not an Errand backup/, fs.readFileSync(world.configFile)],
    [/not an Errand backup/, await repacked(good, (all) => all.slice(1))],
    [
      /newer Errand \(9.0.0\)/,
      await repacked(
        good,
        withManifest(() => ({ version: 2, release: '9.0.0' })),
      ),
    ],
    [
      /newer Errand/,
      await repacked(
        good,
        withManifest((old) => ({ ...old, formats: { ...old.formats, journal: 99 } })),
      ),
    ],
    [
      /newer Errand/,
      await repacked(
        good,
        withManifest((old) => ({ ...old, release: '10.0.0', formats: { new: 1 } })),
      ),
    ],
    [/outside the data/, await adding(textEntry('workspaces/../../../outside/a', 'a'))],
    [/outside the data/, await adding(textEntry(join(outside, 'a'), 'a'))],
    [/outside the data/, await adding(textEntry('console.json', '{}'))],
    [/outside the data/, await adding(link('output', outside))],
    [/outside the data/, await adding(link('workspaces/door', outside), textEntry('workspaces/door/a', 'a'))],
    [
      /Nothing was changed/,
      await adding(link('workspaces/door', join(outside, 'a')), textEntry('workspaces/door', 'a')),
    ],
    [/of the kind Link/, await adding(link('workspaces/twin', world.configFile, 'Link'))],
  ];
  const before = treeOf(world.dataDir);
  for (const [index, [refusal, bytes]] of cases.entries()) {
    fs.writeFileSync(world.file, bytes);
    await expect(restore(world, world.file, { replace: true }), `case ${index}`).rejects.toThrow(refusal);
  }
  expect(treeOf(world.dataDir)).toEqual(before);
  expect(treeOf(outside)).toEqual({});
});

test('existing data is refused, and with --replace it is set aside, even if it cannot be read', async () => {
  const world = await saved();
  await expect(restore(world, world.file, { replace: true })).rejects.toThrow('Errand is running');
  await world.bot.stop();
  await expect(restore(world, world.file)).rejects.toThrow(/already holds data.*--replace/);

  fs.writeFileSync(join(world.dataDir, 'errand.db'), 'Not a database any more');
  fs.mkdirSync(join(world.dataDir, 'restoring/workspaces'), { recursive: true });
  const before = treeOf(world.dataDir);
  const { setAside } = await restore(world, world.file, { replace: true });
  expect(treeOf(setAside[0])).toMatchObject({ 'errand.db': before['errand.db'], workspaces: before.workspaces });
  await world.bot.start();
  expect(await world.owner.dm.asks(call('read_file', { path: 'notes.txt' }))).toContain('Kept');
});

test('odd files come back as they were, and a link is never followed', async () => {
  const world = await saved();
  const { workspace, dir } = world;
  const deep = join(workspace, ...Array(4).fill('很长的文件夹'.repeat(10)));
  fs.mkdirSync(deep, { recursive: true });
  fs.mkdirSync(join(workspace, 'empty'));
  for (const name of ['a\nb', 'back\\slash', ' -rf ', '😀']) fs.writeFileSync(join(deep, name), name);
  fs.writeFileSync(join(workspace, 'run.sh'), '', { mode: 0o700 });
  fs.symlinkSync(world.configDir, join(workspace, 'config'));
  fs.writeFileSync(join(workspace, 'ancient'), '');
  fs.utimesSync(join(workspace, 'ancient'), new Date(-1500), new Date(-1500));
  fs.symlinkSync('x'.repeat(200), join(workspace, 'dangling'));
  const before = treeOf(join(world.dataDir, 'workspaces'));
  execFileSync('mkfifo', [join(workspace, 'pipe')]);
  fs.writeFileSync(Buffer.from(`${workspace}/caf\xe9`, 'latin1'), '');

  const { warnings } = await backup(world, world.file, { replace: true });
  expect(warnings).toEqual([expect.stringContaining('its name is not UTF-8')]);
  expect(gunzipSync(fs.readFileSync(world.file)).includes(world.model.apiKey)).toBe(false);
  expect(execFileSync('tar', ['-tzf', world.file], { encoding: 'utf8' })).toMatch(/.{100}\/ -rf $/m);
  reconfigure(world, { dataDir: join(dir, 'new') });
  const restored = await restore(world, world.file);
  expect(restored.warnings).toEqual([expect.stringMatching(/When the backup was made: .*caf.* is left out/)]);
  expect(treeOf(join(dir, 'new/workspaces'))).toEqual(before);
  execFileSync('rm', ['-r', workspace]);
});

test('folders nested past the longest path cost only themselves', async () => {
  const world = await saved();
  execFileSync('mkdir', ['-p', `${'d'.repeat(29)}/`.repeat(140)], { cwd: world.workspace });
  try {
    const { warnings } = await backup(world, world.file, { replace: true });
    expect(warnings).toEqual([expect.stringContaining('is left out')]);
    reconfigure(world, { dataDir: join(world.dir, 'a data folder with a longer name') });
    expect((await restore(world, world.file)).warnings[0]).toContain('its path is too long');
    const restored = world.workspace.replace('/data/', '/a data folder with a longer name/');
    expect(fs.readFileSync(join(restored, 'notes.txt'), 'utf8')).toBe('Kept');
  } finally {
    execFileSync('rm', ['-r', world.workspace]);
  }
});

test('a file that grows or shrinks while it is read spoils nothing else', async () => {
  const world = await saved();
  const [growing, shrinking] = ['growing', 'shrinking'].map((name) => join(world.workspace, name));
  fs.writeFileSync(growing, 'a');
  fs.writeFileSync(shrinking, 'b'.repeat(1000));
  // Progress is told between the look at a file's size and the reading of it.
  const progress = () => {
    fs.appendFileSync(growing, 'a');
    fs.truncateSync(shrinking, fs.statSync(shrinking).size - 1);
  };
  const { warnings } = await backup(world, world.file, { replace: true, progress });
  expect(warnings).toEqual([expect.stringContaining('shrinking changed while it was read')]);
  await world.bot.stop();
  await restore(world, world.file, { replace: true });
  expect(fs.readFileSync(growing, 'utf8')).toMatch(/^a+$/);
  expect(fs.readFileSync(join(world.workspace, 'notes.txt'), 'utf8')).toBe('Kept');
});

test('a backup goes nowhere that it would do harm, and an interrupted one leaves nothing', async () => {
  const world = await saved();
  await expect(backup(world, world.configFile)).rejects.toThrow(/exists.*--replace/);
  await expect(backup(world, world.dir)).rejects.toThrow('is not a file');
  await expect(backup(world, join(world.dir, 'no/b.tar.gz'))).rejects.toThrow('There is no folder');
  await expect(backup(world, join(world.workspace, 'b.tar.gz'))).rejects.toThrow('A chat could read');

  const [names, whole] = [fs.readdirSync(world.dir), fs.readFileSync(world.file)];
  const stopping = new AbortController();
  const interrupted = { replace: true, signal: stopping.signal, progress: () => stopping.abort() };
  await expect(backup(world, world.file, interrupted)).rejects.toThrow('No backup was saved');
  expect([fs.readdirSync(world.dir), fs.readFileSync(world.file).equals(whole)]).toEqual([names, true]);
});

test('a backup from before a feature existed is brought up to date by the next start', async () => {
  const world = await saved();
  await world.bot.stop();
  const older = withManifest(({ formats: { schedule, ...formats }, tables, ...rest }) => {
    expect(schedule).toBeGreaterThan(0);
    return { ...rest, formats, tables: tables.filter(({ name }) => name !== 'schedules') };
  });
  fs.writeFileSync(world.file, await repacked(fs.readFileSync(world.file), older));
  await restore(world, world.file, { replace: true });
  await world.bot.start();
  expect(await world.owner.dm.asks(call('remind', { at: 'in 10m', text: 'Tea' }))).toContain('Set t_');
});

test('the command saves one moment of a bot that is busy in another process, privately', async () => {
  const world = await buildProcessWorld();
  const { bot, owner, dir, configFile } = world;
  const file = join(dir, 'busy.tar.gz');
  await bot.start();
  await owner.dm.asks('Hello');
  let isSaving = true;
  const saving = errand('backup', file, '--config', configFile).finally(() => {
    isSaving = false;
  });
  while (isSaving) await owner.dm.says('And again');
  expect(await saving).toMatchObject({ code: 0, out: expect.stringMatching(/^Saved [\d,]+ rows/) });
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(await errand('restore', file, '--config', configFile)).toMatchObject({
    code: 1,
    err: expect.stringContaining('Errand is running'),
  });

  reconfigure(world, { dataDir: join(dir, 'copy') });
  expect(await errand('restore', file, '--config', configFile)).toMatchObject({ code: 0, err: '' });
  const copy = new Sqlite(join(dir, 'copy/errand.db'), { readonly: true });
  const { epoch, last } = copy.prepare('SELECT epoch, (SELECT MAX(epoch) FROM journal) AS last FROM sessions').get();
  copy.close();
  expect(epoch).toBeGreaterThan(0);
  expect(last).toBe(epoch);
  expect(fs.statSync(join(dir, 'copy/errand.db')).mode & 0o777).toBe(0o600);
});

test('the exit codes and last words of both commands say that a file was left out', async () => {
  const world = await saved();
  const { file, configFile, workspace, dir } = world;
  const odd = Buffer.from(`${workspace}/caf\xe9`, 'latin1');
  fs.writeFileSync(odd, '');
  const incomplete = { code: 3, err: expect.stringMatching(/caf.* is left out.*INCOMPLETE.* 1 path/s) };
  expect(await errand('backup', file, '--replace', '--config', configFile)).toMatchObject(incomplete);
  fs.rmSync(odd);
  reconfigure(world, { dataDir: join(dir, 'copy') });
  expect(await errand('restore', file, '--config', configFile)).toMatchObject(incomplete);
});
