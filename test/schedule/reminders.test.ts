import { expect, test } from 'vitest';
import { setLevel } from '../../src/authority/authority.ts';
import { allowPlace } from '../../src/gateway/inbound/access.ts';
import { dayMs, hourMs, minuteMs } from '../../src/util/time.ts';
import { Chat } from '../kit/dialogue.ts';
import { call, openWorld, puppet, until } from '../kit/index.ts';
import { advanceTo, idIn, stored } from './kit.ts';

const remind = (text: string, more = {}) => `@bot ${call('remind', { at: 'in 10m', text, ...more })}`;
const daily = (text: string) => `@bot ${call('remind', { cron: '0 9 * * *', text })}`;

test('a reminder pings its asker with no model call, and the next turn knows of it', async () => {
  const world = await openWorld();
  const { alice, group, bot, model } = world;
  await alice.in(group).asks(remind('**remind me** to stretch'));
  const calls = model.requests.length;
  await bot.advance(9 * minuteMs);
  await group.neverSees('⏰');
  await bot.advance(1.1 * minuteMs);
  const posted = await group.sees('⏰ **remind me** to stretch', { times: 1 });
  expect(posted.pinged).toEqual([alice.account.id]);
  expect(posted.text).not.toContain('Late');
  expect(model.requests).toHaveLength(calls);
  expect(await stored(world)).toEqual([]);

  await alice.in(group).asks('@bot snooze that');
  expect(model.requests.at(-1)?.fresh).toContain('<result>**remind me** to stretch</result>');
});

test('a member may have five pending, of which three may recur, and only for herself', async () => {
  const world = await openWorld();
  const { alice, bob, group } = world;
  const six = await alice.in(group).asks(Array.from({ length: 6 }, (_, index) => remind(`r${index}`)).join('\n'));
  expect(six).toContain('already has 5 reminders');
  const nagging = call('remind', { cron: '0 9 * * *', text: 'dishes', for: 'Alice' });
  expect(await bob.in(group).asks(`@bot ${nagging}`)).toContain('needs level 1');
  for (const text of ['pills', 'plants', 'post']) expect(await bob.in(group).asks(daily(text))).toContain('Set t_');
  expect(await bob.in(group).asks(daily('more'))).toContain('already has 3 recurring reminders');
  expect(await bob.in(group).asks(remind('his own'))).toContain('Set t_');
  expect(await stored(world)).toHaveLength(9);
});

test('daily reminders at 01:30 and 02:30 in New York come once each day across both clock changes', async () => {
  const world = await openWorld({ settings: { timezone: 'America/New_York' } });
  const { trusted, bot } = world;
  const year = new Date().getUTCFullYear() + 1;
  const sunday = (month: number, first: number) =>
    Date.UTC(year, month, first + ((7 - new Date(Date.UTC(year, month, first)).getUTCDay()) % 7));
  for (const [season, change] of [
    ['spring', sunday(2, 8)],
    ['autumn', sunday(10, 1)],
  ] as const) {
    await bot.advance(change - bot.clock.now());
    for (const hour of [1, 2])
      await trusted.dm.asks(call('remind', { cron: `30 ${hour} * * *`, text: `${season} ${hour}` }));
    for (const day of [1, 2]) {
      await advanceTo(world, dayMs, 4.5 * hourMs);
      for (let hour = 0; hour < 5; hour++) await bot.advance(hourMs);
      for (const hour of [1, 2]) await trusted.dm.sees(`⏰ ${season} ${hour}`, { times: day });
    }
    await trusted.dm.asks('/cron delete mine');
  }
  await trusted.dm.neverSees('Late');
});

test('in a turn of several people, only one of them can be reminded', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const world = await openWorld({ model: (request) => held.then(() => puppet(request)) });
  const { owner, alice, bob, group, bot, model } = world;
  await owner.in(group).says('@bot hello');
  await until(() => model.requests.length > 0, 'the first turn');
  await alice.in(group).says(remind('for the owner', { for: owner.id }));
  await bob.in(group).says(remind('for Bob', { for: bob.id }));
  release();
  await group.sees(`the one who asked: ${alice.id}, ${bob.id}`);
  await bot.advance(11 * minuteMs);
  expect((await group.sees('⏰', { times: 1 })).pinged).toEqual([bob.account.id]);
});

test("people list and delete their own; others' need a level; other chats' do not exist", async () => {
  const world = await openWorld();
  const { owner, admin, trusted, alice, bob, group, bot } = world;
  const hers = idIn(await alice.in(group).asks(remind('hers')));
  const his = idIn(await bob.in(group).asks(remind('his')));

  expect(await alice.in(group).asks('/cron')).toMatch(new RegExp(`^${hers} · reminder · Alice: hers\n.*\n\nTo delete`));
  expect(await trusted.in(group).asks('/cron LIST')).toMatch(/hers.*his/s);
  expect(await alice.in(group).asks(`@bot ${call('cron_list')}`)).toContain('needs level 1');
  expect((await alice.in(group).asks(`@bot ${call('cron_list', { mine: true })}`)).match(/t_\w+/g)).toEqual([hers]);

  expect(await alice.in(group).asks(`@bot ${call('cron_delete', { id: his })}`)).toContain('needs level 2');
  expect(await trusted.in(group).asks('/cron delete all')).toContain('level 2');
  expect(await owner.dm.asks(`/cron delete ${his}`)).toContain('There is no schedule');
  expect(await owner.dm.asks(call('cron_delete', { id: his }))).toContain('There is no schedule');
  expect(await alice.in(group).asks(`/cron delete ${hers} t_000000`)).toContain('There is no schedule');
  expect(await stored(world)).toHaveLength(2);

  expect(await alice.in(group).asks(`@bot ${call('cron_delete', { id: hers })}`)).toContain('Deleted');
  expect(await admin.in(group).asks(`/cron rm \`${his.slice(2, 8).toUpperCase()}\``)).toContain('Deleted');
  await bot.advance(hourMs);
  await group.neverSees('⏰');
  expect(await bot.rows('SELECT id FROM inbox')).toEqual([]);
});

test('nothing is posted for someone who was banned, or in a group that was disallowed', async () => {
  const world = await openWorld({ settings: { timezone: 'UTC' } });
  const { trusted, alice, group, bot } = world;
  await advanceTo(world, dayMs, 0);
  await alice.in(group).asks(remind('banned'));
  await trusted.in(group).asks(daily('stand-up'));
  await bot.core.store.commit([setLevel(alice.id, -1)]);
  await bot.advance(hourMs);
  await bot.core.store.commit([allowPlace(`telegram:${group.room.id}`, false)]);
  await bot.advance(dayMs);
  await group.neverSees('⏰');
  await bot.core.store.commit([allowPlace(`telegram:${group.room.id}`, true)]);
  await bot.advance(dayMs);
  expect((await group.sees('⏰', { times: 1 })).text).toContain('stand-up');
});

test('a reminder follows its group into a supergroup', async () => {
  const { owner, alice, groupAt, platform, bot } = await openWorld();
  const small = groupAt('4200', 'Small');
  await owner.in(small).asks('@bot hello');
  await alice.in(small).asks(remind('moved'));
  const large = new Chat(small.stage, platform.migrate(owner.account, small.room, '-1004200'));
  expect(await alice.in(large).asks('/cron')).toContain('moved');
  await bot.advance(11 * minuteMs);
  await large.sees('⏰ moved', { times: 1 });
});
