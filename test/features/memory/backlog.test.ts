import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { logMessage } from '../../../src/features/memory/archive.ts';
import { indexAll, indexNewest } from '../../../src/features/memory/search/indexer.ts';
import { saveVector, VectorIndex } from '../../../src/features/memory/search/vectors.ts';
import { warmUp } from '../../../src/features/memory/search/warm-up.ts';
import { frame } from '../../../src/session/frame.ts';
import { sql } from '../../../src/store/database.ts';
import { until } from '../../kit/index.ts';
import { lacksPostgres } from '../../kit/postgres.ts';
import { openMemory } from './setup.ts';

describe.each(lacksPostgres ? ['sqlite'] : ['sqlite', 'postgres'])('on %s', (database) => {
  async function open() {
    const world = await openMemory({ database });
    const { owner, bot } = world;
    await owner.dm.asks('/whoami');
    const [{ id: chatId }] = await bot.rows('SELECT id FROM sessions');
    const archive = (length) =>
      bot.core.store.commit(
        Array.from({ length }, (_, at) => logMessage(chatId, frame('message', {}, `word${at}`), { at })),
      );
    const count = async (where) => (await bot.rows(`SELECT id FROM chat_log WHERE ${where}`)).length;
    return { ...world, chatId, archive, count };
  }

  test('a backlog is indexed newest first, recall says so meanwhile, and a start does not wait for it', async () => {
    const { owner, bot, use, archive, count, model } = await open();
    await archive(3000);
    model.respond(({ results }) =>
      results.length > 0 ? 'Fine' : { calls: [{ name: 'recall', input: { query: 'word2999 word0' } }] },
    );
    await owner.dm.asks('go');
    const { text } = model.requests.at(-1).results[0];
    expect(text).toMatch(/word2999.*still being indexed/s);
    expect(text).not.toContain('word0');

    await archive(3000);
    await bot.restart();
    expect(await count('indexed = 0')).toBeGreaterThan(0);
    await until(async () => (await count('indexed = 0')) === 0, 'the index');
    const later = await use(owner.dm, 'recall', { query: 'word0', limit: 2 });
    expect(later.match(/word0/g)).toHaveLength(2);
    expect(later).not.toContain('still being indexed');
  });

  test('positions follow the order of arrival, wherever indexing is cut off', async () => {
    const { bot, chatId, archive } = await open();
    const property = fc.asyncProperty(fc.array(fc.nat(300), { maxLength: 3 }), async (lengths) => {
      for (const length of lengths) {
        await archive(length);
        const stopping = new AbortController();
        const oneBatch = indexNewest(bot.core, chatId, stopping.signal);
        stopping.abort();
        await oneBatch;
      }
      await indexAll(bot.core);
      const rows = await bot.rows('SELECT position FROM errand_passages ORDER BY id');
      expect(rows.map(({ position }) => position)).toEqual(rows.map((_, index) => index + 1));
    });
    await fc.assert(property, { seed: 7, numRuns: 6 });
  });

  test('/clear erases a long chat in many commits, and says that it is done only then', async () => {
    const { owner, bot, archive, count } = await open();
    await archive(1100);
    await indexAll(bot.core);
    const write = vi.spyOn(bot.core.store.database, 'write');
    await owner.dm.asks('/clear');
    await owner.dm.card().approve();
    await owner.dm.sees(/cleared/i);
    expect(await count('id > 0')).toBe(0);
    expect(await bot.rows('SELECT id FROM errand_passages')).toEqual([]);
    const erasures = write.mock.calls.filter(([writes]) =>
      writes.some(({ strings }) => strings[0].includes('DELETE FROM chat_log')),
    );
    expect(erasures.length).toBeGreaterThan(4);
  });

  test("a long chat's vectors are read before its first search, which finds the nearest among them", async () => {
    const { bot, chatId, archive } = await open();
    const { store } = bot.core;
    await archive(2100);
    await indexAll(bot.core);
    const passages = await bot.rows('SELECT id, terms FROM errand_passages ORDER BY id');
    const vectorOf = (n) => Array.from({ length: 12 }, (_, bit) => ((n >> bit) & 1) - 0.5);
    await store.commit(passages.flatMap((passage, n) => saveVector(passage, 'local/small', vectorOf(n))));
    const vectors = new VectorIndex(store);
    await warmUp(store, vectors, 'local/small', new AbortController().signal);

    const read = vi.spyOn(store, 'all');
    const source = { chatId, since: 0, until: 3000, keptSince: 0, exceptTurn: 0 };
    expect((await vectors.nearest(source, 'local/small', vectorOf(1234)))[0].id).toBe(passages[1234].id);
    expect((await Promise.all(read.mock.results.map(({ value }) => value))).flat().length).toBeLessThan(500);
  });

  test('the vector of words that were edited meanwhile is not saved', async () => {
    const { bot, archive } = await open();
    const { store } = bot.core;
    await archive(1);
    await indexAll(bot.core);
    const [passage] = await bot.rows('SELECT id, terms FROM errand_passages');
    await store.commit([
      sql`UPDATE chat_log SET message = ${frame('message', {}, 'other')}, indexed = 0`,
      sql`DELETE FROM errand_passages`,
    ]);
    await indexAll(bot.core);
    await store.commit(saveVector(passage, 'local/small', [1, 0]));
    expect(await bot.rows('SELECT id FROM errand_passage_vectors')).toEqual([]);
  });
});
