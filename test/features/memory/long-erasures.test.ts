// Erasing from a long archive takes many commits, so that other chats go on, and a crash between them loses nothing.
import { expect, test, vi } from 'vitest';
import { deleteChat } from '../../../src/console/delete-chat.ts';
import { sql } from '../../../src/store/database.ts';
import { minuteMs } from '../../../src/util/time.ts';
import { openWorld } from '../../kit/index.ts';

/** Has each of Alice's and Bob's exchanges 256 times. */
async function openLongChat() {
  const world = await openWorld({ model: () => 'Alice grows quince trees' });
  const { alice, bob, group, bot } = world;
  await alice.in(group).asks('@bot Alice grows quince trees');
  await bob.in(group).asks('@bot who grows what?');
  const { store, sessions } = bot.core;
  const copy = sql`
    INSERT INTO chat_log (session_id, at, said_at, speaker, turn, expires, message, origin)
    SELECT session_id, at, said_at, speaker, turn, expires, message, origin FROM chat_log ORDER BY id`;
  await store.commit(Array(8).fill(copy));
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  const commit = store.commit.bind(store);
  return { ...world, chat: await sessions.get(id), commit, commits: vi.spyOn(store, 'commit') };
}

test.each([1, 2, 4])('forgetting a person is done in batches, and finishes after a crash at batch %i', async (nth) => {
  const { alice, group, bot, commit, commits } = await openLongChat();
  const sizes: number[] = [];
  commits.mockImplementation((changes) => {
    if (changes.length >= 250 && sizes.push(changes.length) === nth)
      bot.crashAt = { commit: bot.commits + 1, when: 'after' };
    return commit(changes);
  });
  await alice.in(group).asks('/memory forget me');
  await alice.in(group).card('Forget').approve();
  await group.sees('Forgotten', { times: 1 });
  expect(bot.crashes).toBe(1);
  expect(Math.max(...sizes)).toBeLessThan(300);
  const left = (await bot.rows('SELECT message FROM chat_log')).map(({ message }) => message);
  expect(left.filter((message) => message.includes('quince'))).toEqual([]);
  expect(left).toHaveLength(512);
});

test('a chat whose deletion is cut short after its batches goes all the same', async () => {
  const { bot, chat, commits } = await openLongChat();
  await deleteChat(bot.core, chat);
  expect(commits.mock.calls.length).toBeGreaterThan(4);
  expect((await bot.rows('SELECT id FROM chat_log')).length).toBeLessThan(250);
  await bot.restart();
  await bot.advance(minuteMs);
  expect(await bot.rows('SELECT id FROM sessions')).toEqual([]);
});
