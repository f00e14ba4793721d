import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clearLog, dropUnaddressed, logMessage } from '../../../src/features/memory/log.ts';
import { searchLog } from '../../../src/features/memory/search.ts';
import { frame } from '../../../src/session/frame.ts';
import { openWorld } from '../../kit/index.ts';

/** 3,500 messages, of which every third is unaddressed. Message n is written at time n. */
async function longChat() {
  const { owner, bot } = await openWorld();
  await owner.dm.asks('/whoami');
  const [{ id: chatId }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  const { store } = bot.core;
  const texts = Array.from({ length: 3500 }, (_, n) => `note${n}. topic${n % 700}\n第${Math.floor(n / 900)}季度`);
  await store.commit(
    texts.map((text, at) => logMessage(chatId, frame('message', {}, text), { at, expires: at % 3 === 0 })),
  );
  const search = async (words, since?) =>
    (await searchLog(store, { chatId, words, since, keptSince: 0, exceptTurn: 1, limit: 31 })).map(({ at }) => at);
  const digested = async () => (await bot.rows('SELECT words FROM chat_digests')).map(({ words }) => words).join(' ');
  return { store, chatId, texts, search, digested };
}

test('a search that skips stretches finds what reading every message would', async () => {
  const { texts, search, digested } = await longChat();
  const word = fc.oneof(
    fc.nat(3600).map((n) => `note${n}`),
    fc.constantFrom('note999.', 'note1000.', 'note2999.', 'note3000.', 'pic69', '2季', '季度', 'absent'),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(word, { maxLength: 2 }),
      fc.option(fc.nat(3600), { nil: undefined }),
      async (words, since) => {
        const all = [...texts.keys()].filter(
          (at) => at >= (since ?? 0) && words.every((each) => texts[at].includes(each)),
        );
        expect(await search(words, since)).toEqual((since === undefined ? all.reverse() : all).slice(0, 31));
      },
    ),
    { seed: 7, numRuns: 200 },
  );
  expect(await digested()).toContain('note2999.');
});

test('the words of expired and cleared messages leave the digests with them', async () => {
  const { store, chatId, search, digested } = await longChat();
  expect(await search(['note1200.'])).toEqual([1200]);
  await store.commit(dropUnaddressed(chatId, 1500));
  expect(await digested()).not.toContain('note1200.');
  expect([await search(['note1200.']), await search(['note1201.'])]).toEqual([[], [1201]]);
  expect(await digested()).toContain('note1201.');

  await store.commit(clearLog(chatId));
  expect(await digested()).toBe('');
});
