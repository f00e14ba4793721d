import { expect, test } from 'vitest';
import { crashAtEveryCommit, openWorld } from '../kit/index.ts';

const paragraphs = Array.from({ length: 3 }, (_, index) => `Part ${index} ${'word '.repeat(700).trim()}`);

test('a split reply arrives whole and in order, wherever the crash falls', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({ model: () => paragraphs.join('\n\n') }, async ({ owner }) => {
    await owner.dm.says('tell me a lot');
    await owner.dm.sees('Part 2', { times: 1 });
    expect(owner.dm.texts).toEqual(paragraphs);
  });
});

test('a chat that is told to wait keeps its order, and holds up no other', async () => {
  const { owner, trusted, platform } = await openWorld();
  const toOwner = ({ chat_id }: Record<string, unknown>) => `${chat_id}` === owner.account.id;
  const lift = platform.fail('sendMessage', { with: { code: 429, retryAfter: 1 }, when: toOwner });
  await owner.dm.says('/stop');
  await owner.dm.says('second');
  await trusted.dm.says('meanwhile');
  await trusted.dm.sees('You said: meanwhile');
  expect(owner.dm.texts).toEqual([]);
  lift();
  await owner.dm.sees('You said: second', { times: 1 });
  expect(owner.dm.texts).toEqual(['Nothing is running.', 'You said: second']);
});

test('a send that can never succeed is marked failed and blocks nothing', async () => {
  const { owner, platform, bot } = await openWorld();
  platform.blockDms(owner.account);
  expect(await owner.dm.asks('one')).toBe('');
  platform.blockDms(owner.account, false);
  expect(await owner.dm.asks('two')).toBe('You said: two');
  expect(await bot.rows('SELECT error FROM outbox')).toEqual([{ error: expect.stringContaining('blocked') }]);
});

test('a reply follows a group that moved without notice, and so does its history', async () => {
  const { owner, group, groupAt, platform, model } = await openWorld();
  const supergroup = groupAt('100999', 'Team');
  await owner.in(group).asks('@bot remember the plan');
  model.respond(() => {
    if (model.requests.length === 2)
      platform.migrate(owner.account, group.room, supergroup.room.id, { announce: false });
    return `Answer ${model.requests.length}`;
  });
  await owner.in(group).says('@bot moving now');
  await supergroup.sees('Answer 2', { times: 1 });
  expect(await owner.in(supergroup).asks('@bot and here?')).toBe('Answer 3');
  expect(model.requests.at(-1)?.raw).toContain('remember the plan');
});

test('a message that comes in the same batch as a move is answered in the same session', async () => {
  const { owner, alice, group, groupAt, platform, model } = await openWorld();
  const supergroup = groupAt('100999', 'Team');
  await owner.in(group).asks('@bot remember the plan');
  platform.migrate(owner.account, group.room, supergroup.room.id);
  expect(await alice.in(supergroup).asks('@bot hello')).toBe('You said: hello');
  expect(model.requests.at(-1)?.raw).toContain('remember the plan');
});
