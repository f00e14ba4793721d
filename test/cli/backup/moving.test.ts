import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { minuteMs } from '../../../src/util/time.ts';
import { freshDatabase } from '../../kit/databases.ts';
import { call, openWorld, until } from '../../kit/index.ts';
import { lacksPostgres, postgresSuite, queryPostgres } from '../../kit/postgres.ts';
import { git, makeRepository, worktreesIn } from '../../subtask/repository.ts';
import { create, hold, open } from '../../subtask/support.ts';
import { backup, reconfigure, restore } from './kit.ts';

/** A subtask that waits for an answer, so that it needs no tool of the test's own. */
const asking = (name: string) =>
  create(name, call('ask_user', { question: `Which, ${name}?`, options: ['Red', 'Blue'] }));
const delegating = { config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } } };

async function moveTo(world, name: string, database?: string) {
  const file = join(world.dir, `${name}.tar.gz`);
  await world.bot.settle();
  await backup(world, file);
  const { dataDir } = world.bot.core.config.values;
  await world.bot.stop();
  rmSync(dataDir, { recursive: true });
  reconfigure(world, { dataDir: join(world.dir, name), database });
  const restored = await restore(world, file);
  await world.bot.start();
  return restored;
}

test('outputs and worktrees are found again in another data folder', async () => {
  const world = await openWorld({ config: { authority: { restrictedPolicy: { allow: ['tool:*'] } } } });
  const { owner, bot, dir, dataDir } = world;
  await owner.dm.asks('Hello');
  const [{ id }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  const repository = makeRepository(join(dataDir, 'workspaces', id));
  const edit = call('write_file', { path: 'new.txt', content: 'made in the worktree' });
  await owner.dm.asks(create('editor', edit, { isolation: 'worktree' }));
  await owner.dm.sees('Heard:');
  expect(worktreesIn(repository)).toHaveLength(1);

  await moveTo(world, 'a "new" place');
  const moved = join(dir, 'a "new" place');
  const [worktree] = worktreesIn(join(moved, 'workspaces', id));
  expect(git(worktree, 'status', '--porcelain')).toBe('?? new.txt');
  expect(git(join(moved, 'workspaces', id), 'worktree', 'list')).not.toContain('prunable');
  await owner.dm.asks(`/task editor say ${call('read_file', { path: 'new.txt' })}`);
  await owner.dm.sees(/read_file gave:.*made in the worktree/s);
  const [{ path }] = await bot.rows<{ path: string }>('SELECT path FROM outputs');
  expect(path).toContain(moved);
  expect(await owner.dm.asks(call('read_output', { path }))).toContain('new.txt');
  expect(JSON.stringify(await bot.rows('SELECT events FROM journal'))).not.toContain(`${dataDir}/`);
  expect(existsSync(dataDir)).toBe(false);
});

test("a plugin's table that the config no longer knows is left out, and named", async () => {
  const world = await open();
  await world.owner.dm.asks(create('a', hold));
  await backup(world, join(world.dir, 'b.tar.gz'));
  await world.bot.stop();
  const { warnings } = await restore(world, join(world.dir, 'b.tar.gz'), { replace: true });
  expect(warnings).toEqual([expect.stringMatching(/table chores was left out.*add the plugin/)]);
  await world.bot.start();
  expect(await world.subtasks()).toMatchObject([{ name: 'a', status: 'active' }]);
});

test.for([
  ['sqlite', 'BLOB', "X'00ff'", 'hex(odd)'],
  ['postgres', 'JSONB', "'[1, [2]]'", 'odd'],
])("a plugin's first rows, large ids and own types come back as they were, on %s", async (kind, { skip }) => {
  const [database, type, value, shown] = kind;
  skip(database === 'postgres' && lacksPostgres);
  const schema = [
    `CREATE TABLE kept (id INTEGER PRIMARY KEY, done BOOLEAN, odd ${type}) -- Of any type`,
    `INSERT INTO kept VALUES (1234567890123456789, TRUE, ${value})`,
  ];
  const world = await openWorld({
    database,
    config: { plugins: ['./config/kept.mjs'] },
    files: { 'kept.mjs': `export default () => (${JSON.stringify({ name: 'kept', schema })});` },
  });
  const read = () => world.bot.rows(`SELECT CAST(id AS TEXT) AS id, done, ${shown} AS odd FROM kept`);
  const before = await read();
  expect(before).toMatchObject([{ id: '1234567890123456789' }]);
  await backup(world, join(world.dir, 'b.tar.gz'));
  await world.bot.stop();
  await restore(world, join(world.dir, 'b.tar.gz'), { replace: true });
  await world.bot.start();
  expect(await read()).toEqual(before);
});

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('cards, timers and subtasks go on working after a move to PostgreSQL, and after the move back', async () => {
    const world = await openWorld({ ...delegating, database: 'sqlite' });
    const { owner, alice, group, bot } = world;
    for (const [name, minutes] of [
      ['first', 10],
      ['second', 30],
    ]) {
      await alice.in(group).asks(`@bot ${call('remind', { at: `in ${minutes}m`, text: `${name} reminder` })}`);
      await owner.in(group).asks(`@bot ${call('cron_create', { at: 'in 50h', prompt: `${name} job` })}`);
    }
    await owner.dm.asks(`${asking('first child')}\n${asking('second child')}`);
    const goesOn = async (name: string) => {
      await owner.dm.card(`${name} job`).approve();
      await until(
        async () => (await bot.rows(`SELECT 1 FROM schedules WHERE schedule LIKE '%${name} job%'`)).length,
        'the job',
      );
      await owner.dm.card(`Which, ${name} child?`).press('Blue');
      await owner.dm.sees(new RegExp(`Heard:.*${name} child.*Blue`, 's'), { times: 1 });
      await group.neverSees(`⏰ ${name} reminder`);
      await bot.advance(16 * minuteMs);
      await group.sees(`⏰ ${name} reminder`, { times: 1 });
    };
    const counts = async () =>
      bot.rows('SELECT (SELECT COUNT(*) FROM journal) AS journal, (SELECT COUNT(*) FROM audit) AS audit');
    const lastMail = async () => (await bot.rows<{ id: number }>('SELECT MAX(id) AS id FROM inbox'))[0].id;

    const before = await counts();
    await moveTo(world, 'shared', await freshDatabase());
    expect(bot.core.store.database.relay).toBeDefined();
    expect(await counts()).toEqual(before);
    await goesOn('first');
    await owner.dm.asks('/session.set --at global maxSteps 7');
    await bot.core.config.addOwner('discord:81234');

    const highest = await lastMail();
    const { warnings } = await moveTo(world, 'alone');
    expect(bot.core.store.database.relay).toBeUndefined();
    await goesOn('second');
    expect(await lastMail()).toBeGreaterThan(highest);
    expect(readFileSync(world.configFile, 'utf8')).toMatch(/discord:81234.*maxSteps: 7/s);
    expect(warnings).toHaveLength(2);
  });

  test('a database in use is refused, and one with data is kept', async () => {
    const world = await openWorld({ database: 'postgres' });
    const { owner, bot, dir, dataDir, databaseUrl = '' } = world;
    const file = join(dir, 'b.tar.gz');
    const notes = async (schema: string) => (await queryPostgres(databaseUrl, `SELECT 1 FROM ${schema}.notes`)).length;
    await owner.dm.asks(call('remember', { text: 'One' }));
    await backup(world, file);
    await owner.dm.asks(call('remember', { text: 'Two' }));
    mkdirSync(join(dataDir, 'workspaces'), { recursive: true });
    writeFileSync(join(dataDir, 'workspaces/later.txt'), 'later');

    await expect(restore(world, file, { replace: true })).rejects.toThrow('Errand is running on this database');
    await bot.stop();
    await until(
      async () => (await queryPostgres(databaseUrl, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")).length === 0,
      'the locks to go',
    );
    await expect(restore(world, file)).rejects.toThrow(/already holds data.*--replace/);
    writeFileSync(join(dir, 'cut.tar.gz'), readFileSync(file).subarray(0, -4));
    await expect(restore(world, join(dir, 'cut.tar.gz'), { replace: true })).rejects.toThrow('is damaged');
    expect(await notes('public')).toBe(2);

    const { setAside } = await restore(world, file, { replace: true });
    expect([await notes('public'), await notes(setAside[1].split(' ').at(-1))]).toEqual([1, 2]);
    expect(readFileSync(join(setAside[0], 'workspaces/later.txt'), 'utf8')).toBe('later');
    await bot.start();
    await owner.dm.asks(call('remember', { text: 'Three' }));
    expect(await notes('public')).toBe(2);
    const links = (schema: string) =>
      queryPostgres(
        databaseUrl,
        `SELECT conname FROM pg_constraint WHERE connamespace = '${schema}'::regnamespace ORDER BY 1`,
      );
    expect(await links('public')).toEqual(await links(setAside[1].split(' ').at(-1)));
  });
});
