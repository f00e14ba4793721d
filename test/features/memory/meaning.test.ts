import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dayMs } from '../../../src/util/time.ts';
import { crashAtEveryCommit } from '../../kit/index.ts';
import { openMemory, untilEmbedded } from './setup.ts';

const settings = { 'embedding.model': 'local/small' };
const topics = [/dog|puppy/, /bill|invoice/, /rain|weather/];
const byTopic = (text: string) => [...topics.map((topic) => (topic.test(text) ? 1 : 0)), 0.1];

async function open(embedder: (text: string, model: string) => number[] | number = byTopic) {
  const world = await openMemory({ settings });
  const { alice, bob, group, model, use } = world;
  model.embed(embedder);
  for (const text of ['We adopted a puppy', 'The invoice is late', 'More rain today']) await bob.in(group).says(text);
  return { ...world, best: (query) => use(alice.in(group), 'recall', { query, limit: 1 }) };
}

test('a question finds a message that shares no word with it, and the calls count as usage', async () => {
  const { bot, alice, best } = await open();
  await untilEmbedded(bot);
  expect(await best('dog')).toContain('puppy');
  const spent = await bot.rows("SELECT person, input FROM usage WHERE model = 'local/small' ORDER BY person");
  expect(spent).toEqual([
    { person: '', input: 21 },
    { person: alice.id, input: 7 },
  ]);
});

test('words serve while the model is down, and it catches up afterwards', async () => {
  const { bot, model, best } = await open(() => 503);
  expect(await best('invoices')).toContain('is late');
  model.embed(byTopic);
  await bot.advance(60_000);
  await untilEmbedded(bot);
  expect(await best('bill')).toContain('is late');
});

test('a text that the server refuses holds up no other', async () => {
  const { bot, best } = await open((text) => (text.includes('invoice') ? 400 : byTopic(text)));
  await untilEmbedded(bot);
  expect(await best('weather')).toContain('More rain');
  expect(await best('dog')).toContain('puppy');
});

test('another model re-indexes by itself', async () => {
  const { bot, best, configFile } = await open((text, model) =>
    model === 'small' ? byTopic(text) : [0, ...byTopic(text)],
  );
  await untilEmbedded(bot);
  writeFileSync(configFile, readFileSync(configFile, 'utf8').replace('local/small', 'local/large'));
  await bot.restart();
  await untilEmbedded(bot, 'local/large');
  expect(await bot.rows('SELECT DISTINCT model FROM errand_passage_vectors')).toEqual([{ model: 'local/large' }]);
  expect(await best('dog')).toContain('puppy');
});

test('vectors go when their messages do', async () => {
  const { bot, best } = await open();
  await untilEmbedded(bot);
  expect(await bot.rows('SELECT id FROM errand_passage_vectors')).toHaveLength(3);
  await bot.advance(40 * dayMs);
  await expect.poll(() => bot.rows('SELECT id FROM errand_passage_vectors')).toEqual([]);
  expect(await best('dog')).toContain('Nothing was found');
});

test('indexing resumes after a crash at any commit', { timeout: 300_000 }, () =>
  crashAtEveryCommit({ settings }, async ({ bob, group, bot, model }) => {
    model.embed(byTopic);
    await bob.in(group).says('We adopted a puppy');
    await untilEmbedded(bot);
    expect(
      await bot.rows('SELECT part FROM errand_passages JOIN errand_passage_vectors ON passage_id = errand_passages.id'),
    ).toEqual([{ part: 0 }]);
  }),
);

test(
  'a long document is read to its end after a crash at any commit, and only its two ends are embedded',
  { timeout: 300_000 },
  () =>
    crashAtEveryCommit({ settings, model: () => 'Fine' }, async ({ owner, bot, model }) => {
      model.embed(byTopic);
      const content = Buffer.from(`${'-'.repeat(33_000)} puppy`);
      await owner.dm.asks('/session.set contextTokens 8000');
      await owner.dm.asks('', { files: [{ kind: 'document', name: 'a.txt', mediaType: 'text/plain', content }] });
      await untilEmbedded(bot);
      await expect.poll(() => bot.rows('SELECT next_byte FROM errand_documents')).toEqual([{ next_byte: null }]);
      expect(await bot.rows("SELECT embedded_by FROM errand_passages WHERE text LIKE '%puppy'")).toEqual([
        { embedded_by: null },
      ]);
    }),
);

test("a speaker's name is left out of what a question means, unless it is all of it", async () => {
  const embedded: string[] = [];
  const { bot, best } = await open((text) => {
    embedded.push(text);
    return byTopic(text);
  });
  await untilEmbedded(bot);
  await best("Is Bob's dog from Paris?");
  await best('Bob');
  expect(embedded).toEqual(expect.arrayContaining(['Is dog from Paris?', 'Bob']));
});
