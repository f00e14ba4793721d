import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';

test('/level finds a person by id, number, handle, mention or reply, as people type them', async () => {
  const { owner, alice, group } = await openWorld();
  const quote = await alice.in(group).says('hello');
  const user = { id: 1004, is_bot: false, first_name: 'Alice', last_name: 'B' };
  const mention = { fields: { entities: [{ type: 'text_mention', offset: 7, length: 3, user }] } };
  for (const [line, options, level] of [
    ['/level telegram:1004 1', {}, 1],
    ['/LEVEL  Telegram：1004   admin ', {}, 2],
    ['/level 1004 ０', {}, 0],
    ['/level@bot @ALICE trusted', {}, 1],
    ['/level Ali 2', mention, 2],
    ['/level 0', { quote }, 0],
  ]) {
    expect(await owner.in(group).asks(line, options), line).toMatch(/^Alice.* \(telegram:1004\) is now/);
    expect(await alice.in(group).asks('/whoami'), line).toContain(`(level ${level})`);
  }
});

test('a mistyped /level says what would work, and changes nothing', async () => {
  const { owner, bot, group } = await openWorld();
  const before = await bot.rows('SELECT * FROM levels');
  for (const [line, cure] of [
    ['/level 1004 7', 'The level comes last'],
    ['/level 1 1004', 'The level comes last'],
    ['/level 2', 'Whose level?'],
    ['/level Alice 1', 'do not go by names'],
    ['/level @stranger 1', 'do not go by names'],
    ['/level telgram:1004 1', 'do not go by names'],
    ['/level telegram:alice 1', 'do not go by names'],
    ['/level 1001 -1', 'is an owner'],
    ['/levle 1004 1', 'Did you mean /level?'],
  ])
    expect(await owner.in(group).asks(line), line).toContain(cure);
  expect(await owner.dm.asks('/level 1004 1 --here')).toContain('only in a group');
  expect(await bot.rows('SELECT * FROM levels')).toEqual(before);
});

test('--here holds for one group with its topics, and a ban holds everywhere', async () => {
  const { owner, alice, group, model } = await openWorld();
  await owner.in(group).asks('/level —here 1004 2');
  expect(await alice.in(group.topic('7')).asks('/whoami')).toContain('admin');
  expect(await owner.in(group).asks('/level')).toMatch(/this group only:\nAlice.*admin/);
  expect(await alice.dm.asks('hello')).toContain('/level telegram:1004 1');
  await owner.dm.asks('/level 1004 -1');
  expect(await alice.in(group).asks('@bot hello')).toBe('');
  await owner.dm.asks('/level 1004 reset');
  await owner.in(group).asks('/level 1004 reset --here');
  expect(await alice.in(group).asks('/whoami')).toContain('member');
  expect(model.requests).toEqual([]);
});

test('an admin who is given /level cannot make an equal, demote one, or reach beyond her group', async () => {
  const { owner, admin, alice, group } = await openWorld({
    config: { authority: { thresholds: { 'command:level': 2 } } },
  });
  expect(await admin.in(group).asks('/level 1005 1')).toContain('is now trusted');
  expect(await admin.in(group).asks('/level 1005 2')).toContain('below your own');
  await owner.in(group).asks('/level 1004 2 --here');
  expect(await alice.in(group).asks('/level 1002 -1 --here')).toContain('below your own');
  expect(await alice.in(group).asks('/level 1005 -1')).toContain('needs level 2');
});

test('a handle belongs to whoever was last seen with it', async () => {
  const { owner, alice, bob, group, bot } = await openWorld();
  await alice.in(group).says('hello');
  Object.assign(bob.account, { name: 'Robert', handle: 'Alice' });
  await bob.in(group).says('hello');
  expect(await bot.rows('SELECT id, name, handle FROM people ORDER BY id')).toEqual([
    { id: alice.id, name: 'Alice', handle: null },
    { id: bob.id, name: 'Robert', handle: 'alice' },
  ]);
  expect(await owner.dm.asks('/level @alice')).toBe('Robert (telegram:1005): member (level 0)');
});

test('strangers get one notice and no model call, until an owner lets them in', async () => {
  const { owner, alice, groupAt, model, platform, bot } = await openWorld();
  const club = groupAt('300', 'Club');
  for (const seat of [alice.dm, alice.in(club)]) {
    expect(await seat.asks('@bot hello')).toContain(alice.id);
    expect(await seat.asks('/allow')).toBe('');
  }
  expect(model.requests).toEqual([]);
  await owner.dm.asks('/allow -300');
  expect(await alice.in(club).asks('@bot one')).toBe('You said: one');
  await owner.in(club).asks('/disallow');
  expect(await alice.in(club).asks('@bot two')).toBe('');
  expect(await owner.in(club).asks('@bot three')).toContain('Send /allow');
  platform.addBot(owner.account, club.room);
  await bot.settle();
  expect(await alice.in(club).asks('@bot four')).toBe('You said: four');
});

test('/claim takes the code from the log, in a DM, within five guesses', async () => {
  const { alice, bob, group, bot, configFile } = await openWorld({ config: { owners: [] }, database: 'sqlite' });
  const code = () => bot.logs.flatMap((line) => /\/claim (\w+)/.exec(line)?.[1] ?? []).at(-1);
  const leaked = code();
  await bob.in(group).asks(`/claim ${leaked}`);
  for (let guess = 0; guess < 5; guess++) expect(await bob.dm.asks(`/claim ${leaked}`)).toContain('not the code');
  expect(await bob.dm.asks(`/claim ${code()}`)).toBe('');
  expect(await alice.dm.asks(`/claim ${code()?.toLowerCase()}`)).toContain('You are my owner');
  expect(readFileSync(configFile, 'utf8')).toContain(alice.id);
});

test('/help and /whoami show each person what is theirs', async () => {
  const { owner, admin, alice, group } = await openWorld();
  const offered = async (person) => (await person.in(group).asks('/help')).match(/^\/(status|clear|level)\b/gm);
  expect(await offered(alice)).toEqual(['/status']);
  expect(await offered(admin)).toEqual(['/status', '/clear']);
  expect(await offered(owner)).toEqual(['/status', '/clear', '/level']);
  const hers = await alice.in(group).asks('/whoami');
  expect(hers).toContain('web_fetch');
  expect(hers).not.toMatch(/read_file|bash/);
  expect(await owner.dm.asks('/whoami')).toMatch(/read_file.*\nWith the owner's approval:.*bash/);
});
