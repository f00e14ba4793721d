import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { erasing, sql } from '../../src/store/database.ts';
import { openSqlite, sqliteFile } from '../../src/store/sqlite.ts';
import { dayMs } from '../../src/util/time.ts';
import { openConsole } from '../console/kit.ts';
import { openMemory } from '../features/memory/setup.ts';
import { call, crashAtEveryCommit, noCards, puppet, until } from '../kit/index.ts';
import { scratchFolder } from '../kit/scratch.ts';

/** Another process reads, because closing a file here would drop SQLite's locks on it. */
function filesWith(folder: string, word: string): string[] {
  return spawnSync('grep', ['-rlai', word, folder], { encoding: 'utf8' }).stdout.split('\n').filter(Boolean);
}

const sizeOf = (folder: string) => statSync(sqliteFile(folder)).size;
const isGone = (folder: string, word: string) =>
  until(
    () => filesWith(folder, word).length === 0,
    () => `"${word}" to leave ${filesWith(folder, word)}`,
  );

const table =
  'CREATE TABLE said (id INTEGER PRIMARY KEY, chat INTEGER, words TEXT); CREATE INDEX by_words ON said (words)';

describe('the SQLite file', () => {
  test('keeps no scrap of one chat after another, however their rows are mixed, and shrinks', async () => {
    const folder = scratchFolder();
    const database = openSqlite(folder);
    await database.define(table, []);
    let seed = 7;
    const random = (below: number) => {
      seed = (seed * 48271) % 2147483647;
      return seed % below;
    };
    const rows = Array.from({ length: 1500 }, () => random(4)).map(
      (chat) => sql`INSERT INTO said (chat, words) VALUES (${chat}, ${`chat${chat}said `.repeat(1 + random(60))})`,
    );
    await database.write(rows);
    let size = Infinity;
    for (const chat of [0, 1, 2]) {
      await database.write([erasing`DELETE FROM said WHERE chat = ${chat}`]);
      await isGone(folder, `chat${chat}said`);
      expect(sizeOf(folder)).toBeLessThan(size);
      size = sizeOf(folder);
    }
    expect(filesWith(folder, 'chat3said')).not.toEqual([]);
    await database.close();
  });

  test('loses the words and shrinks at once when it is too large to rebuild', async () => {
    const folder = scratchFolder();
    const database = openSqlite(folder);
    await database.define('CREATE TABLE said (chat INTEGER, words TEXT)', []);
    const said = (chat: number, word: string) => sql`INSERT INTO said VALUES (${chat}, ${word.repeat(2 ** 18)})`;
    await database.write([said(1, 'kumquat '), ...Array(9).fill(said(2, 'another '))]);
    await database.write([sql`INSERT INTO said VALUES (2, 'more')`]);
    const size = sizeOf(folder);
    await database.write([erasing`DELETE FROM said WHERE chat = 1`]);
    expect(filesWith(folder, 'kumquat')).toEqual([]);
    expect(sizeOf(folder)).toBeLessThan(size - 2_000_000);
    // The rebuild is still owed.
    expect(await database.all(sql`PRAGMA user_version`)).toEqual([{ user_version: 1 }]);
    await database.close();
  });

  test('loses what an earlier release had deleted, when it is opened', async () => {
    const folder = scratchFolder();
    const old = new Sqlite(sqliteFile(folder));
    old.exec(`PRAGMA journal_mode = WAL; ${table}`);
    old.prepare('INSERT INTO said (words) VALUES (?), (?)').run('kumquat '.repeat(20_000), 'kept');
    old.exec('DELETE FROM said WHERE id = 1').close();
    const size = sizeOf(folder);
    expect(filesWith(folder, 'kumquat')).not.toEqual([]);

    const database = openSqlite(folder);
    expect(filesWith(folder, 'kumquat')).toEqual([]);
    expect(sizeOf(folder)).toBeLessThan(size / 4);
    expect(await database.all(sql`SELECT words FROM said`)).toEqual([{ words: 'kept' }]);
    expect(await database.all(sql`PRAGMA auto_vacuum`)).toEqual([{ auto_vacuum: 2 }]);
    await database.close();
  });

  test('does not wait for a backup that is reading, and finishes after it', async () => {
    const folder = scratchFolder();
    const database = openSqlite(folder);
    await database.define(table, [sql`INSERT INTO said (words) VALUES ('kumquat')`]);
    const reader = new Sqlite(sqliteFile(folder), { readonly: true });
    reader.exec('BEGIN').prepare('SELECT * FROM said').all();
    const startedAt = performance.now();
    await database.write([erasing`DELETE FROM said`]);
    expect(performance.now() - startedAt).toBeLessThan(4000);
    expect(filesWith(folder, 'kumquat')).not.toEqual([]);
    reader.close();
    await isGone(folder, 'kumquat');
    await database.close();
  });
});

describe.skipIf(process.env.ERRAND_TEST_DATABASE === 'postgres')('no file in the data folder has the words', () => {
  test('after /clear, with cards, subtasks and command output', async () => {
    const model = (request) =>
      request.tools.includes('report_to_parent') ? 'kumquat '.repeat(20_000) : puppet(request);
    const { owner, bot, dataDir } = await openConsole({ model });
    await owner.dm.asks(`kumquat ${'pip '.repeat(900)}`);
    await owner.dm.says(call('create_subtask', { task: 'count each kumquat' }));
    await owner.dm.card('create_subtask').approve();
    await bot.settle();
    await until(() => filesWith(dataDir, 'kumquat').some((file) => file.includes('report-')), 'the long report');
    await bot.settle();
    await owner.dm.says(call('bash', { command: 'echo kumquat', background: true }));
    await owner.dm.card('bash').approve();
    await until(() => filesWith(`${dataDir}/output`, '^kumquat$').length > 0, 'the output');
    await until(async () => (await bot.rows('SELECT id FROM jobs')).length === 0, 'the job to end');
    await bot.settle();
    await owner.dm.says('/clear');
    await owner.dm.card('Clear this chat').approve();
    await owner.dm.sees('Cleared');
    await isGone(dataDir, 'kumquat');
    expect(await bot.rows("SELECT id FROM audit WHERE event = 'approve'")).toHaveLength(3);
  });

  test.each(['clear', 'delete'])("after a %s of the console's own chat", async (act) => {
    const { api, bot, dataDir } = await openConsole();
    await api.say('chat', 'kumquat');
    await api.sees('chat', 'You said');
    await bot.settle();
    const [{ id }] = await bot.rows('SELECT id FROM sessions');
    await api.post(`/sessions/${id}/${act}`);
    await isGone(dataDir, 'kumquat');
  });

  test('after a subtask is deleted, of what only it had seen', async () => {
    const model = (request) => {
      if (request.results.length > 0) return 'Done';
      if (request.tools.includes('report_to_parent'))
        return { calls: [{ name: 'bash', input: { command: 'echo kumquat' } }] };
      return request.fresh.includes('begin')
        ? { calls: [{ name: 'create_subtask', input: { task: 'look' } }] }
        : 'Fine';
    };
    const { api, owner, bot, dataDir } = await openConsole({ model });
    await owner.dm.says('begin');
    await owner.dm.card('create_subtask').approve();
    await owner.dm.card('kumquat').approve();
    await owner.dm.sees('Fine');
    const [{ id }] = await bot.rows('SELECT id FROM subtasks');
    await api.post(`/sessions/${id}/delete`);
    await isGone(dataDir, 'kumquat');
    expect(await bot.rows("SELECT id FROM audit WHERE detail LIKE '%create_subtask%'")).toHaveLength(1);
  });

  test.each(['command', 'tool'])('after a note is erased by %s, wherever it was shown', async (way) => {
    const { owner, bot, use, remember, delegate, lastRequest, dataDir } = await openMemory({ config: noCards });
    const id = await remember(owner.dm, 'The "key" is <under> the kumquat\ntree');
    await remember(owner.dm, 'Tea at four');
    await use(owner.dm, 'recall');
    await delegate(owner.dm, 'recall', { query: 'nothing' });
    await bot.settle();
    await (way === 'tool' ? use(owner.dm, 'forget', { id }) : owner.dm.asks(`/memory forget ${id}`));
    await isGone(dataDir, 'kumquat');
    for (const restart of [false, true]) {
      if (restart) await bot.restart();
      await owner.dm.asks('hello');
      expect(lastRequest().raw).not.toContain('kumquat');
      expect(lastRequest().raw).toContain('Tea at four</quote>');
    }
  });

  test('after a note is erased, wherever a crash falls', () =>
    crashAtEveryCommit(
      {
        model: ({ results }) =>
          results.length > 0 ? 'Fine' : { calls: [{ name: 'remember', input: { text: 'kumquat' } }] },
      },
      async ({ owner, bot, dataDir }) => {
        await owner.dm.says('go');
        await owner.dm.sees('Fine');
        await owner.dm.says('/memory forget all');
        await owner.dm.sees('Erased 1 note');
        await bot.settle();
        await isGone(dataDir, 'kumquat');
      },
    ));

  test('after overheard messages expire', async () => {
    const { alice, group, bot, dataDir } = await openMemory();
    await alice.in(group).asks('@bot hello');
    await alice.in(group).says('kumquat');
    await bot.settle();
    expect(filesWith(dataDir, 'kumquat')).not.toEqual([]);
    await bot.advance(400 * dayMs);
    await isGone(dataDir, 'kumquat');
  });
});
