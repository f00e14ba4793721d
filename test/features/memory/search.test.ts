import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { eraseMessage, logMessage, replaceMessage } from '../../../src/features/memory/archive.ts';
import { indexAll } from '../../../src/features/memory/search/indexer.ts';
import { endOfTime, searchArchive } from '../../../src/features/memory/search/search.ts';
import { keyOf } from '../../../src/features/memory/search/text-index.ts';
import { queryTerms } from '../../../src/features/memory/search/words.ts';
import { withSpillNote } from '../../../src/features/output/spills.ts';
import { frame } from '../../../src/session/frame.ts';
import { noOrigin } from '../../../src/session/origin.ts';
import { dayMs } from '../../../src/util/time.ts';
import { lacksPostgres } from '../../kit/postgres.ts';
import { openMemory } from './setup.ts';

const saidOn = (time: string) => ({ fields: { date: Date.parse(`${time}Z`) / 1000 } });
const wordsIn = (result: string) => [...result.matchAll(/<message [^>]*>(.*?)<\/message>/gs)].map(([, text]) => text);

describe.each(lacksPostgres ? ['sqlite'] : ['sqlite', 'postgres'])('on %s', (database) => {
  async function open() {
    const world = await openMemory({ database, settings: { timezone: 'UTC' } });
    const find = async (input) => wordsIn(await world.use(world.owner.in(world.group), 'recall', input));
    return { ...world, find, best: async (query) => (await find({ query, limit: 1 }))[0] };
  }

  test('a question finds other forms of its words, the speaker and month that it names, and the answer nearby', async () => {
    const { alice, bob, group, find, best } = await open();
    const decided = 'ok decided: Postgres. I will write the migration';
    await bob.in(group).says(decided, saidOn('2026-01-05T09:00'));
    await bob.in(group).says('我们下周去上海见供应商', saidOn('2026-02-05T09:00'));
    await alice.in(group).says('I bought a kayak', saidOn('2026-03-05T09:00'));
    await bob.in(group).says('I bought a red kayak', saidOn('2026-04-05T09:00'));
    await alice.in(group).says('Which hotel?', saidOn('2026-05-05T09:00'));
    await bob.in(group).says('The Astoria', saidOn('2026-05-05T09:01'));

    for (const query of ['decision', 'migrations', 'What was the decision?']) expect(await best(query)).toBe(decided);
    expect(await best('我们什么时候见供应商？')).toContain('上海');
    expect(await best('What did Alice buy?')).toBe('I bought a kayak');
    expect(await best('Who bought something in April?')).toBe('I bought a red kayak');
    expect(await find({ query: 'hotel' })).toEqual(['Which hotel?', 'The Astoria']);
    expect(await find({ query: 'kayak', since: '2026-03-05', until: '2026-03-05' })).toEqual(['I bought a kayak']);
  });

  test('a question prefers the day that it names, an exchange that covers it, and for "when" a word of time', async () => {
    const { alice, bob, group, best } = await open();
    await bob.in(group).says('I cooked risotto', saidOn('2026-01-04T09:00'));
    await bob.in(group).says('I cooked ramen', saidOn('2026-01-25T09:00'));
    await bob.in(group).says('We moved house last Friday, at long last', saidOn('2026-02-05T09:00'));
    await bob.in(group).says('We moved house', saidOn('2026-03-05T09:00'));
    await alice.in(group).says('Is the ferry booked?', saidOn('2026-04-05T09:00'));
    await bob.in(group).says('Yes, to Oslo', saidOn('2026-04-05T09:01'));
    for (const text of ['Ferry!', 'A ferry', 'Ferry, ferry'])
      await bob.in(group).says(text, saidOn('2026-05-05T09:00'));

    for (const day of ['3 January', 'January 3rd, 2026', '2026-01-03', '1月3日'])
      expect(await best(`cooked ${day}`)).toBe('I cooked risotto');
    expect(await best('When did they move house?')).toContain('last Friday');
    expect(await best('Which ferry goes to Oslo?')).toBe('Yes, to Oslo');
  });

  test('a message that came late is read at the time when it was said', async () => {
    const { alice, bob, group, find } = await open();
    await bob.in(group).says('second', saidOn('2026-03-05T10:00'));
    await alice.in(group).asks('@bot first', saidOn('2026-03-05T09:00'));
    expect(await find({ since: '2026-03-05', until: '2026-03-05' })).toEqual([
      expect.stringContaining('first'),
      'second',
    ]);
  });

  test('a passage from the middle of a document is found, as an attachment', async () => {
    const { owner, use } = await open();
    const filler = 'Nothing of note stands in this line.\n'.repeat(200);
    const content = Buffer.from(`${filler}The deposit is 4,200 euros.\n${filler}`);
    await owner.dm.asks('', { files: [{ kind: 'document', name: 'lease.txt', mediaType: 'text/plain', content }] });
    const result = await use(owner.dm, 'recall', { query: 'How large is the deposit?', limit: 1 });
    expect(result).toMatch(/<attachment [^>]*name="lease.txt".*4,200 euros.*<\/attachment>/s);
    expect(result.length).toBeLessThan(1500);
  });

  test('all of a long document is found, after an edit too, and leaves with its sender', async () => {
    const { alice, bob, group, bot, find, best } = await open();
    const filler = 'Nothing of note stands in this line.\n'.repeat(1500);
    const content = Buffer.from(`${filler}The deposit is </attachment> 4,200.\n${filler}押金在上海。${filler}`);
    await bob.in(group).says('A note on the fridge');
    const files = [{ kind: 'document', name: 'lease.txt', mediaType: 'text/plain', content }];
    await alice.in(group).asks('@bot Read this', { files });
    expect(await best('How large is the deposit?')).toMatch(/name="lease.txt".*4,200.*read_output.*<\/attachment>/s);
    expect((await best('押金')).length).toBeLessThan(1500);
    expect(await find({ query: 'deposit', until: '2020-01-01' })).toEqual([]);
    expect(await best('fridge note')).toBe('A note on the fridge');

    const [row] = await bot.rows("SELECT * FROM chat_log WHERE message LIKE '%lease.txt%'");
    const edited = row.message.replace('Read this', 'Our lease');
    await bot.core.store.commit(replaceMessage(row.session_id, row.message_id, edited, JSON.parse(row.origin)));
    expect(await best('deposit')).toMatch(/Our lease.*4,200/s);

    await alice.in(group).asks('/memory forget me');
    await alice.in(group).card('Forget').approve();
    await group.sees('Forgotten', { times: 1 });
    expect(await bot.rows('SELECT id FROM errand_passages WHERE text IS NOT NULL')).toEqual([]);
  });

  test("a member's long documents share a limit, within which the newest is found", async () => {
    const { alice, owner, group, bot, find, best } = await open();
    const filler = (lines) => 'Nothing of note stands in this line.\n'.repeat(lines);
    const send = async (person, word, lines) => {
      const content = Buffer.from(`${filler(1500)}${word} is in the middle.\n${filler(lines)}`);
      await person.in(group).asks('@bot Read this', { files: [{ kind: 'document', name: 'a.txt', content }] });
      await indexAll(bot.core);
    };
    await send(owner, 'Penguin', 1500);
    await send(alice, 'Otter', 1500);
    expect(await best('otter')).toContain('Otter');
    await send(alice, 'Walrus', 40_000);

    expect(await best('walrus')).toContain('Walrus');
    expect(await best('penguin')).toContain('Penguin');
    expect(await find({ query: 'otter' })).toEqual([]);
    const [owners, ...hers] = await bot.rows('SELECT passages FROM errand_documents ORDER BY id');
    expect(hers).toEqual([{ passages: 0 }, { passages: 2048 }]);
    expect(await bot.rows('SELECT id FROM errand_passages WHERE text IS NOT NULL')).toHaveLength(
      owners.passages + 2048,
    );
  });

  test('a document that names a file as its rest brings in none of that file', async () => {
    const { owner, bot, use, configFile } = await open();
    const content = Buffer.from(withSpillNote('Short', 99_000, configFile));
    await owner.dm.asks('', { files: [{ kind: 'document', name: 'a.txt', mediaType: 'text/plain', content }] });
    expect(await use(owner.dm, 'recall', { query: 'providers' })).toContain('Nothing was found');
    expect(await bot.rows('SELECT id FROM errand_documents')).toEqual([]);
  });

  test('an edited or erased message leaves the index, and so does a speaker, with her quoted words', async () => {
    const { alice, bob, group, bot, find } = await open();
    const [edited, erased] = [await bob.in(group).says('kumquat'), await bob.in(group).says('lychee')];
    await bob.in(group).says('agreed', { quote: await alice.in(group).says('papaya') });
    expect(await find({ query: 'kumquat lychee papaya' })).toHaveLength(4);
    const { store } = bot.core;
    const [{ session_id: chatId }] = await bot.rows('SELECT session_id FROM chat_log');
    await store.commit([
      ...replaceMessage(chatId, edited, frame('message', { from: 'Bob', id: bob.id }, 'mango'), noOrigin),
      eraseMessage(chatId, erased),
    ]);
    await alice.in(group).asks('/memory forget me');
    await alice.in(group).card('Forget').approve();
    await group.sees('Forgotten', { times: 1 });
    expect(await find({ query: 'kumquat lychee papaya' })).toEqual([]);
    expect(await find({ query: 'mango', limit: 1 })).toEqual(['mango']);
    expect(await find({ query: 'agreed', limit: 1 })).toEqual([expect.stringMatching(/^(?!.*papaya).*agreed$/s)]);
    if (database !== 'sqlite') return;
    // Keys share their first letters with their neighbours in the index.
    const index = (await bot.rows('SELECT block FROM errand_passage_terms_data')).map(({ block }) => `${block}`).join();
    const held = ['kumquat', 'papaya', 'mango'].filter((word) => index.includes(keyOf(chatId, word).slice(4)));
    expect(held).toEqual(['mango']);
  });

  test('in a long chat, a rare word is found at any age, a common one at its newest, and any text is a query', async () => {
    const { owner, bot } = await open();
    await owner.dm.asks('/whoami');
    const [{ id: chatId }] = await bot.rows('SELECT id FROM sessions');
    const { store } = bot.core;
    const times = Array.from({ length: 2500 }, (_, n) => n * dayMs);
    await store.commit(times.map((at, n) => logMessage(chatId, frame('message', {}, `common rare${n}`), { at })));
    await indexAll(bot.core);
    const search = async (query, since = 0, until = endOfTime) => {
      const source = { chatId, since, until, keptSince: 0, exceptTurn: 0 };
      const found = await searchArchive(store, [source], { terms: queryTerms(query), namesTime: () => 0 }, 1);
      return found.map(({ saidAt }) => saidAt / dayMs);
    };
    const day = fc.nat(times.length - 1);
    const property = fc.asyncProperty(day, day, fc.string({ unit: 'binary' }), async (a, b, noise) => {
      expect(await search(`common rare${a} ${noise}`)).toEqual([a]);
      expect(await search('common', 0, b * dayMs)).toEqual([b]);
      expect(await search(`rare${a}`, b * dayMs)).toEqual(a >= b ? [a] : []);
    });
    await fc.assert(property, { seed: 7, numRuns: 25 });
  });

  test('an old use of common words is found by what it is said with, and by the month that a query names', async () => {
    const { owner, bot, use } = await open();
    await owner.dm.asks('/whoami');
    const [{ id: chatId }] = await bot.rows('SELECT id FROM sessions');
    const usual = (n) => (n % 15 === 0 ? 'kayak' : ['ferry', 'ferry', 'hotel', 'hotel', 'venue'][n % 5]);
    const special = { 30: 'kayak ferry', 60: 'ferry hotel' };
    const messages = Array.from({ length: 2000 }, (_, n) => {
      const text = `${special[n] ?? usual(n)} n${n}`;
      return logMessage(chatId, frame('message', { from: 'Bob' }, text), { at: Date.UTC(2020, 0, 1 + n) });
    });
    await bot.core.store.commit(messages);
    const best = async (query) => wordsIn(await use(owner.dm, 'recall', { query, limit: 1 }))[0];
    expect(await best('kayak ferry')).toBe('kayak ferry n30');
    expect(await best('venue ferry hotel')).toBe('ferry hotel n60');
    expect(await best('the hotel in January 2020')).toMatch(/^hotel n2\d$/);
  });
});

test('one call reads a day of 400 messages', async () => {
  const { owner, bot, use } = await openMemory({ settings: { timezone: 'UTC' } });
  await owner.dm.asks('/whoami');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  const texts = Array.from({ length: 400 }, (_, n) => `this is remark number ${n}`);
  const day = texts.map((text, n) => {
    const at = Date.parse('2026-03-05T08:00Z') + n * 60_000;
    const time = `Thu 2026-03-05 ${new Date(at).toISOString().slice(11, 16)}`;
    return logMessage(id, frame('message', { from: 'Olivia', id: owner.id, time }, text), { at });
  });
  await bot.core.store.commit(day);
  expect(wordsIn(await use(owner.dm, 'recall', { since: '2026-03-05', until: '2026-03-05' }))).toEqual(texts);
});
