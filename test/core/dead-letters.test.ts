import { expect, test } from 'vitest';
import type { HealthView } from '../../src/console/shapes.ts';
import { deadLetters } from '../../src/gateway/inbound/dead-letters.ts';
import { defineAction } from '../../src/session/actions.ts';
import { sql } from '../../src/store/database.ts';
import { minuteMs } from '../../src/util/time.ts';
import { openConsole } from '../console/kit.ts';
import { document } from '../features/media/files.ts';
import { crashAtEveryCommit, openWorld, until } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';

const notTaken = 'could not take this message in';
const expectedErrors = /could not be handled|A step failed/;

/** A message with "poison" in it fails in its commit, where no hook's fault can be contained. */
const poisonous = () => ({
  name: 'poisonous',
  heard: ({ message }) => (message.text.includes('poison') ? [sql`DELETE FROM no_such_table`] : undefined),
  moved: () => [sql`DELETE FROM no_such_table`],
});
const poisoned = { features: [poisonous], expectedErrors };

test.each([
  ['a mention', {}, '@bot poison', 1],
  ['a name', { names: ['Max'] }, 'Max, poison', 1],
  ['trigger all', { trigger: 'all' }, 'poison', 1],
  ['a command', {}, '/help poison', 1],
  ['nothing', {}, 'poison', 0],
])('a message addressed by %s is kept, and answered if it expects that', async (_, settings, text, times) => {
  const { alice, group, bot } = await openWorld({ ...poisoned, settings });
  await alice.in(group).asks(text);
  expect(group.texts).toEqual(Array(times).fill(expect.stringContaining(notTaken)));
  expect(await deadLetters(bot.core.store)).toMatchObject([{ kind: 'message', sender: { id: alice.id } }]);
});

test('a flood of them is bounded in what is kept and said, and /clear erases them', async () => {
  const { owner, bot, platform } = await openWorld(poisoned);
  for (let n = 0; n < 30; n++) platform.say(owner.account, owner.dm.room, `poison ${n}`);
  await owner.dm.says('/clear');
  await owner.dm.sees(notTaken, { times: 3 });
  const kept = await deadLetters(bot.core.store);
  expect([kept.length, kept[0]?.text]).toEqual([20, 'poison 29']);
  await owner.dm.card().approve();
  await bot.settle();
  expect(await deadLetters(bot.core.store)).toEqual([]);
});

test.each([
  ['Telegram', undefined, { fields: { entities: 7 } }],
  ['Discord', startDiscord, { raw: { attachments: null } }],
  ['QQ', startOneBot, { raw: { message: [{ type: 'text' }] } }],
])('a message that %s garbles is kept, and holds up no other', async (_, start, options) => {
  const { owner, bot, platform } = await openWorld({ platform: start as never, expectedErrors });
  platform.say(owner.account, owner.dm.room, 'garbled', options as object);
  await owner.dm.says('next');
  await owner.dm.sees('You said: next');
  await owner.dm.sees(notTaken, { times: 1 });
  expect(await deadLetters(bot.core.store)).toMatchObject([{ kind: 'message', sender: { id: owner.id } }]);
});

test('a press and a move that fail are kept, and whoever pressed is told', async () => {
  const { owner, group, bot, platform } = await openWorld(poisoned);
  await owner.dm.says('/clear');
  await owner.dm.card().find();
  bot.core.cards.answer = () => Promise.reject(new TypeError('a bug'));
  expect(await owner.dm.card().approve()).toContain('that press did not count');
  platform.say(owner.account, group.room, '', { fields: { migrate_to_chat_id: -100999 } });
  await expect
    .poll(() => deadLetters(bot.core.store))
    .toMatchObject([{ kind: 'move' }, { kind: 'press', error: 'a bug' }]);
  expect(await owner.dm.asks('next')).toContain('You said: next');
});

test('a command that hangs delays no other chat, and what waits behind it survives a crash', async () => {
  let runs = 0;
  const hang = { name: 'hang', help: { en: 'Hangs', zh: '卡住' }, run: () => new Promise<never>(() => runs++) };
  const features = [() => ({ name: 'hanging', commands: [hang] })];
  const { owner, trusted, bot, platform } = await openWorld({ features, expectedErrors });
  platform.say(owner.account, owner.dm.room, '/hang');
  await owner.dm.says('behind', { files: [document('notes.txt', 'buy milk')] });
  await trusted.dm.says('elsewhere');
  await trusted.dm.sees('You said: elsewhere');
  await until(() => platform.unconfirmed === 0, 'everything to be confirmed');
  await bot.crashAndRestart();
  await until(() => runs === 2, 'the command to run again');
  bot.clock.jump(minuteMs);
  await owner.dm.sees(/You said: behind.*buy milk/s, { times: 1 });
  expect(owner.dm.texts).toHaveLength(2);
});

const chore = defineAction('chores.do');
const chores = (handlers: object[]) => () => ({
  name: 'chores',
  handlers,
  heard: ({ chat, message }) => (message.text === 'chore' ? chore.post(chat.id, undefined) : undefined),
});

test('mail that keeps failing is given up, and can be retried or dismissed under Health', async () => {
  let attempts = 0;
  const handler = chore.handledBy(() => {
    if (++attempts <= 3) throw new Error('not today');
    return [];
  });
  const { owner, bot, api } = await openConsole({ features: [poisonous, chores([handler])] as never, expectedErrors });
  await owner.dm.asks('chore');
  for (let minute = 0; minute < 5; minute++) await bot.advance(minuteMs);
  await owner.dm.sees('I gave up on some work', { times: 1 });
  await owner.dm.asks('poison');
  const [message, mail] = (await api.get<HealthView>('/health')).deadLetters;
  expect([attempts, mail]).toMatchObject([3, { kind: 'mail', text: 'chores.do', error: 'not today', canRetry: true }]);
  expect(await api.get('/overview')).toMatchObject({ deadLetters: 2 });

  await expect(api.post(`/dead-letters/${message?.id}/retry`)).rejects.toThrow('Too little');
  await api.post(`/dead-letters/${message?.id}/dismiss`);
  await api.post(`/dead-letters/${mail?.id}/retry`);
  await bot.settle();
  expect([attempts, (await api.get<HealthView>('/health')).deadLetters]).toEqual([4, []]);
});

test(
  'a dead message, and mail whose plugin is gone, are kept once wherever the bot crashes',
  { timeout: 120_000 },
  () =>
    crashAtEveryCommit(
      { features: [poisonous, chores([])] as never, expectedErrors },
      async ({ owner, bot, platform }) => {
        platform.say(owner.account, owner.dm.room, 'chore');
        platform.say(owner.account, owner.dm.room, 'poison');
        await owner.dm.sees(notTaken, { times: 1 });
        await bot.advance(minuteMs);
        await bot.advance(minuteMs);
        await owner.dm.sees('chores.do', { times: 1 });
        expect(await bot.rows('SELECT id FROM errand_dead_letters')).toHaveLength(2);
        expect(await bot.rows('SELECT id FROM inbox')).toEqual([]);
      },
    ),
);
