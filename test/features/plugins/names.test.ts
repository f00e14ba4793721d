// A plugin written for 0.1.0 may have any name that was free then.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { schemasOf } from '../../../src/app.ts';
import { sql } from '../../../src/store/database.ts';
import { migrate } from '../../../src/store/migrate.ts';
import { openPostgres } from '../../../src/store/postgres.ts';
import { openSqlite } from '../../../src/store/sqlite.ts';
import { isReserved } from '../../../src/util/reserved-names.ts';
import { backup, restore } from '../../cli/backup/kit.ts';
import { call, openWorld } from '../../kit/index.ts';
import { lacksPostgres } from '../../kit/postgres.ts';

const released = join(import.meta.dirname, '../../store/released');

test('every table, index and format added since 0.1.0 has the prefix', async () => {
  const first = JSON.parse(readFileSync(join(released, '0.1.0.json'), 'utf8'));
  const schemas = schemasOf((await openWorld()).bot.core);
  const named = /(?:CREATE(?: \w+)? (?:TABLE|INDEX|TRIGGER|VIEW|SEQUENCE)(?: IF NOT EXISTS)?|RENAME TO)\s+(\w+)/g;
  const namesIn = (steps) =>
    steps.flatMap((step) =>
      [
        ...Object.values({ ...(step.sqlite ? step : [step]) })
          .join()
          .matchAll(named),
      ].map(([, name]) => name),
    );
  const old = schemas.flatMap(({ name, steps }) => (first[name] ? namesIn(steps.slice(0, first[name].length)) : []));
  const added = schemas
    .flatMap(({ name, steps }) => [...(isReserved('feature', name) ? [] : [name]), ...namesIn(steps)])
    .filter((name) => !old.includes(name));
  expect(added).toEqual(expect.arrayContaining(['errand_work', 'errand_passage_terms']));
  expect(added.filter((name) => !name.startsWith('errand_'))).toEqual([]);
});

const schema = [
  'CREATE TABLE links (url TEXT NOT NULL); CREATE INDEX links_by_person ON links (url)',
  'CREATE TABLE work (id TEXT); CREATE TABLE uploads (id TEXT); CREATE TABLE passages (id TEXT)',
];
const bookmarks = `export default ({ core, z, tool, sql, types, inBoth, errandKind, variable }) => {
  const count = { key: 'history.windowTokens', type: types.text, default: '', appliesTo: 'all', help: inBoth('Mine') };
  const save = errandKind('context.new');
  const last = variable('context.repliedAt');
  return {
    name: 'links',
    schema: ${JSON.stringify(schema)},
    settings: [count],
    errands: [save.handledBy((_scope, url) => [sql\`INSERT INTO links VALUES (\${url})\`, last.set(url)])],
    commands: [{ name: 'new', help: inBoth('Save a link'), run: (url, { chat }) => ({ reply: 'Saved', changes: save.post(chat.id, url) }) }],
    tools: [tool({
      name: 'read_help', description: 'List links', input: z.object({}), risk: 'safe',
      async run(_input, { settings, state }) {
        const rows = await core.store.all(sql\`SELECT url FROM links ORDER BY url\`);
        return { result: [settings.get(count), ...rows.map(({ url }) => url), 'last', last.get(state)].join(' ') };
      },
    })],
  };
};`;

test.for(['sqlite', 'postgres'] as const)('a plugin keeps its names and data, on %s', async (kind, { skip }) => {
  skip(kind === 'postgres' && lacksPostgres);
  const world = await openWorld({
    database: kind,
    config: { plugins: ['./config/links.mjs'] },
    settings: { 'history.windowTokens': 'mine' },
    files: { 'links.mjs': bookmarks },
  });
  const { bot, owner, model } = world;
  await bot.stop();
  await restore(world, join(released, '0.1.0.tar.gz'), { replace: true });
  const database = world.databaseUrl ? await openPostgres(world.databaseUrl) : openSqlite(world.dataDir);
  await migrate(database, [{ name: 'links', steps: schema }]);
  await database.write([sql`INSERT INTO links VALUES ('a.example')`]);
  await database.close();
  await bot.start();

  expect(await owner.dm.asks('/new b.example')).toBe('Saved');
  await owner.dm.asks('Hello');
  const listed = 'mine a.example b.example last b.example';
  expect(await owner.dm.asks(call('read_help'))).toContain(listed);
  expect(model.requests.at(-1)?.raw).toContain('Hello');

  await bot.stop();
  await backup(world, join(world.dir, 'backup.tar.gz'));
  expect((await restore(world, join(world.dir, 'backup.tar.gz'), { replace: true })).warnings).toEqual([]);
  await bot.start();
  expect(await owner.dm.asks(call('read_help'))).toContain(listed);
  expect(await owner.dm.asks('/link')).toContain('/link ');
  await owner.dm.asks('/errand_new');
  await owner.dm.asks('Again');
  expect(model.requests.at(-1)?.raw).not.toContain('Hello');
});
