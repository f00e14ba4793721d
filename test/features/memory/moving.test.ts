import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { schemasOf } from '../../../src/app.ts';
import { indexAll } from '../../../src/features/memory/search/indexer.ts';
import { endOfTime, searchArchive } from '../../../src/features/memory/search/search.ts';
import { queryTerms } from '../../../src/features/memory/search/words.ts';
import { frame } from '../../../src/session/frame.ts';
import { insertSession, newChat } from '../../../src/session/records.ts';
import { sql } from '../../../src/store/database.ts';
import { migrate } from '../../../src/store/migrate.ts';
import { openPostgres } from '../../../src/store/postgres.ts';
import { openSqlite } from '../../../src/store/sqlite.ts';
import { Store } from '../../../src/store/store.ts';
import { backup, reconfigure, restore } from '../../cli/backup/kit.ts';
import { freshDatabase } from '../../kit/databases.ts';
import { lacksPostgres } from '../../kit/postgres.ts';
import { scratchFolder } from '../../kit/scratch.ts';
import { openMemory, untilEmbedded } from './setup.ts';

test.each(lacksPostgres ? ['sqlite'] : ['sqlite', 'postgres'])('what 0.1.0 archived is found, on %s', async (kind) => {
  const database = kind === 'sqlite' ? openSqlite(scratchFolder()) : await openPostgres(await freshDatabase());
  onTestFinished(() => database.close());
  const schemas = schemasOf((await openMemory()).bot.core);
  await migrate(
    database,
    schemas.map(({ name, steps }) => ({ name, steps: name === 'memory' ? steps.slice(0, 1) : steps })),
  );
  const store = new Store(database);
  const chat = newChat({ platform: 'telegram', type: 'dm', chat: '1' }, 'Olivia', 0);
  const message = frame('message', { from: 'Olivia', id: 'telegram:1' }, 'ok decided: Postgres');
  await store.commit([
    ...insertSession(chat),
    sql`INSERT INTO chat_log (session_id, at, turn, expires, words, message) VALUES (${chat.id}, 5, 1, 0, '', ${message})`,
  ]);

  await migrate(database, schemas);
  await indexAll({ store, mask: (text) => text });
  const source = { chatId: chat.id, since: 0, until: endOfTime, keptSince: 0, exceptTurn: 2 };
  const question = { terms: queryTerms('decision'), namesTime: () => false };
  expect(await searchArchive(store, [source], question, 5)).toMatchObject([{ message, saidAt: 5, origin: null }]);
  expect(await store.all(sql`SELECT speaker FROM chat_log`)).toEqual([{ speaker: 'telegram:1' }]);
});

test.skipIf(lacksPostgres)(
  'words and vectors survive a move to PostgreSQL and back',
  { timeout: 120_000 },
  async () => {
    const world = await openMemory({ database: 'sqlite', settings: { 'embedding.model': 'local/small' } });
    const { alice, bob, group, bot, model, use, dir } = world;
    const embedded: string[] = [];
    model.embed((text) => {
      embedded.push(text);
      return /dog|puppy/.test(text) ? [1, 0, 0] : text === 'invoices' ? [0, 1, 0] : [0, 0, 1];
    });
    for (const text of ['We adopted a puppy', 'The invoice is late']) await bob.in(group).says(text);
    await untilEmbedded(bot);

    for (const [name, database] of [['shared', await freshDatabase()], ['alone']]) {
      const file = join(dir, `${name}.tar.gz`);
      await backup(world, file);
      const { dataDir } = bot.core.config.values;
      await bot.stop();
      rmSync(dataDir, { recursive: true });
      reconfigure(world, { dataDir: join(dir, name), database });
      await restore(world, file);
      await bot.start();
      expect(await use(alice.in(group), 'recall', { query: 'invoices', limit: 1 })).toContain('is late');
      expect(await use(alice.in(group), 'recall', { query: 'dog', limit: 1 })).toContain('puppy');
    }
    expect(embedded.filter((text) => text.includes('puppy'))).toHaveLength(1);
  },
);
