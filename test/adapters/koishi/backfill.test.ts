import { describe, expect, test } from 'vitest';
import { crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { startLark } from '../../standins/lark.ts';
import { startOneBot } from '../../standins/onebot.ts';
import { startSlack } from '../../standins/slack.ts';
import { eventually } from '../fake-host.ts';
import { alice, connected, dm, group, started } from './setup.ts';

const bob = { id: '1002', name: 'Bob' };
const bobsDm = { type: 'dm', id: bob.id } as const;
const historyActions = ['get_group_msg_history', 'get_friend_msg_history', 'get_recent_contact'];
const numbers = (count: number) => Array.from({ length: count }, (_, n) => String(n + 1));

/** A bot that has heard "0" in the group and in Alice's DM. `away` cuts it off while its argument runs. */
async function acquainted(how?) {
  const bot = await connected(how);
  const { qq, gateway } = bot;
  await Promise.all([qq.say(alice, group, '0'), qq.say(alice, dm, '0')].map(gateway.message));
  return {
    ...bot,
    textsIn: ({ id }) => gateway.messages().flatMap(({ address, text }) => (address.chat === id ? text : [])),
    async away(meanwhile: () => void) {
      const reports = gateway.health.length;
      qq.disconnect();
      meanwhile();
      await eventually(() => expect(gateway.health.slice(reports).at(-1)?.state).toBe('up'));
    },
  };
}

describe('on QQ', () => {
  test.each([false, true])(
    'what was missed arrives once, in order, before live ones (reverse: %s)',
    async (reverse) => {
      const { qq, gateway, away, textsIn } = await acquainted({ reverse });
      await away(() => {
        for (const text of numbers(30)) qq.say(alice, group, text);
        qq.say(alice, dm, 'missed');
        qq.say(bob, bobsDm, 'first ever');
        // Lagrange may give a live message another time than its history does.
        qq.knobs.onGreeting = () => [group, dm].map((room) => qq.say(alice, room, 'live', { raw: { time: 2e9 } }));
      });
      await Promise.all(
        [qq.say(alice, group, 'end'), qq.say(alice, dm, 'end'), qq.say(bob, bobsDm, 'end')].map(gateway.message),
      );
      expect(textsIn(group)).toEqual(['0', ...numbers(30), 'live', 'end']);
      expect(textsIn(dm)).toEqual(['0', 'missed', 'live', 'end']);
      expect(textsIn(bobsDm)).toEqual(['first ever', 'end']);
      expect(gateway.logs).toEqual([]);
    },
  );

  test('only the last day and the newest 500 messages of a chat are read', async () => {
    const { qq, gateway, away, textsIn } = await acquainted();
    gateway.messages()[1].at -= 3 * 86_400_000;
    qq.stored(gateway.messages()[1].id).time -= 3 * 86_400;
    await away(() => {
      for (const text of numbers(510)) qq.stored(qq.say(alice, group, text)).time += 5;
      qq.stored(qq.say(alice, dm, 'stale')).time -= 2 * 86_400;
      qq.say(alice, dm, 'fresh');
    });
    await Promise.all([qq.say(alice, group, 'end'), qq.say(alice, dm, 'end')].map(gateway.message));
    expect(textsIn(group).length).toBeOneOf([501, 502]);
    expect(textsIn(group).slice(-400)).toEqual([...numbers(510).slice(-399), 'end']);
    expect(textsIn(dm)).toEqual(['0', 'fresh', 'end']);
  });

  test('a first start reads no history', async () => {
    const { qq, gateway } = await started();
    qq.say(alice, dm, 'from before Errand was installed');
    await gateway.becomes('up');
    await gateway.message(qq.say(alice, dm, 'hello'));
    expect(gateway.texts()).toEqual(['hello']);
    expect(qq.historyAsked).toEqual([]);
  });

  test.each([1404, 'hang'] as const)('an implementation without histories (%s) goes on quietly', async (failure) => {
    const { qq, gateway, away } = await acquainted();
    for (const action of historyActions) qq.knobs.failing.set(action, failure);
    await away(() => qq.say(alice, dm, 'lost'));
    await gateway.message(qq.say(alice, dm, 'live'));
    expect(gateway.texts()).toEqual(['0', '0', 'live']);
    expect(gateway.logs).toEqual([]);
  });

  test('a chat does not wait for the histories of others', async () => {
    const { qq, gateway, away } = await acquainted();
    qq.knobs.failing.set('get_group_msg_history', 'hang').set('get_recent_contact', 'hang');
    await away(() => qq.say(alice, dm, 'missed'));
    await Promise.all([qq.say(alice, group, 'held'), qq.say(alice, dm, 'live')].map(gateway.message));
    expect(gateway.texts()).toEqual(['0', '0', 'missed', 'live', 'held']);
  });

  test('what was recalled meanwhile is deleted, or never heard', async () => {
    const { qq, gateway, away, textsIn } = await acquainted();
    const [{ id, address }] = gateway.messages();
    await away(() => {
      for (const recalled of [id, qq.say(alice, group, 'oops')]) qq.stored(recalled).message = [];
    });
    await gateway.message(qq.say(alice, group, 'live'));
    expect(gateway.events().filter(({ type }) => type === 'inbound:deletion')).toMatchObject([{ address, ids: [id] }]);
    expect(textsIn(group)).toEqual(['0', 'live']);
  });

  test('a missed message is answered once, with a crash at every commit', { timeout: 180_000 }, () =>
    crashAtEveryCommit({ platform: startOneBot }, async ({ owner: { dm }, platform, bot }) => {
      // Until a first message is stored, Errand cannot tell a restart from its first start.
      const { crashAt } = bot;
      bot.crashAt = undefined;
      await dm.asks('one');
      await bot.settle();
      Object.assign(bot, { crashAt, commits: 0 });
      const restarted = bot.crashAndRestart();
      platform.say(dm.account, dm.room, 'two');
      await restarted;
      await dm.sees('two', { times: 1 });
    }),
  );
});

test.each([
  ['Slack', startSlack],
  ['Lark', () => startLark({ socket: true })],
])('on %s, what was said in a DM, a group and a thread while Errand was down is answered once', async (_, start) => {
  const { bot, platform, owner, group } = await openWorld({ platform: start });
  const root = await owner.in(group).says('a topic');
  const rooms = [owner.dm.room, group.room, { ...group.room, thread: root }];
  const answers = () => rooms.map((room) => platform.seen(room).map(({ text }) => /(\w+)\W*$/.exec(text)[1]));
  const sayEverywhere = (text) => rooms.map((room) => platform.say(owner.account, room, `@bot ${text}`));
  sayEverywhere('one');
  await eventually(() => expect(answers()).toEqual(rooms.map(() => ['one'])));
  await bot.stop();
  platform.knobs.dropsEvents = true;
  sayEverywhere('two');
  platform.knobs.dropsEvents = false;
  await bot.start();
  await eventually(() => expect(answers()).toEqual(rooms.map(() => ['one', 'two'])));
  await bot.settle();
  expect(answers().flat()).toHaveLength(6);
});

test('on Lark, a DM that was recalled while Errand was down leaves the archive', async () => {
  const { bot, platform, owner } = await openWorld({ platform: () => startLark({ socket: true }) });
  const id = await owner.dm.says('oops');
  await owner.dm.sees('oops');
  const archived = () => bot.rows('SELECT message_id FROM chat_log WHERE message_id IS NOT NULL');
  expect(await archived()).toEqual([{ message_id: id }]);
  platform.messages.get(id).deleted = true;
  await bot.restart();
  await eventually(async () => expect(await archived()).toEqual([]));
});

test('on Slack, the newest messages are read when a group and a thread have more than is caught up', async () => {
  const { bot, platform, owner, group } = await openWorld({ platform: startSlack });
  const thread = await owner.in(group).says('a topic');
  const rooms = [group.room, { ...group.room, thread }];
  const answers = () => rooms.map((room) => platform.seen(room).length);
  for (const room of rooms) platform.say(owner.account, room, '@bot one');
  await eventually(() => expect(answers()).toEqual([1, 1]));
  await bot.stop();
  platform.knobs.dropsEvents = true;
  for (const room of rooms) {
    for (const text of numbers(210)) platform.say(owner.account, room, text);
    platform.say(owner.account, room, '@bot two');
  }
  platform.knobs.dropsEvents = false;
  await bot.start();
  await eventually(() => expect(answers()).toEqual([2, 2]));
});
