import { expect, test } from 'vitest';
import { setLevel } from '../../src/authority/authority.ts';
import { minuteMs } from '../../src/util/time.ts';
import { platforms } from '../contract/platforms.ts';
import { call, crashAtEveryCommit, openWorld } from '../kit/index.ts';
import { idIn, stored } from './kit.ts';

const remind = (whom: string) => `@bot ${call('remind', { at: 'in 10m', text: 'stretch', for: whom })}`;

test.each(platforms)('on $name, a reminder pings the member it names, and says who asked', async ({ platform }) => {
  const { alice, bob, group, bot } = await openWorld({ platform });
  await bob.in(group).says('good morning');
  for (const whom of [bob.id, 'Bob']) expect(await alice.in(group).asks(remind(whom))).toContain(`for ${bob.id}`);
  await bot.advance(11 * minuteMs);
  const reminder = await group.sees('⏰', { times: 2 });
  expect(reminder).toMatchObject({ pinged: [bob.account.id], text: expect.stringContaining('From Alice') });
});

test('nobody is reminded who is elsewhere, banned or one of two namesakes', async () => {
  const world = await openWorld();
  const { alice, bob, trusted, group, member, bot } = world;
  await trusted.dm.asks('hello');
  for (const each of [bob, member('1006', 'Sam Lee'), member('1007', 'SAM LEE')]) await each.in(group).says('hi');
  expect(await alice.in(group).asks(remind(trusted.id))).toContain('Not set');
  expect(await trusted.dm.asks(remind(bob.id))).toContain('Not set');
  expect(await alice.in(group).asks(remind('SamLee'))).toContain('telegram:1006, telegram:1007');
  await bot.core.store.commit([setLevel(bob.id, -1)]);
  expect(await alice.in(group).asks(remind(bob.id))).toContain('Not set');
  expect(await stored(world)).toEqual([]);
});

test("it counts against the asker's limit, and the one to be reminded may delete it", async () => {
  const { alice, bob, group } = await openWorld();
  await bob.in(group).says('good morning');
  for (let set = 0; set < 5; set++) await alice.in(group).asks(remind('@bob'));
  expect(await alice.in(group).asks(remind('@bob'))).toContain('the limit');
  expect(await bob.in(group).asks(remind('me'))).toContain('Set t_');
  expect(await bob.in(group).asks(`/cron delete ${idIn(await alice.in(group).asks('/cron'))}`)).toContain('Deleted');
});

test('it pings once, wherever the crash falls', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({}, async ({ alice, bob, group, bot }) => {
    await bob.in(group).says('good morning');
    await alice.in(group).asks(remind(bob.id));
    await bot.advance(11 * minuteMs);
    expect((await group.sees('⏰', { times: 1 })).pinged).toEqual([bob.account.id]);
  });
});
