import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canRead } from '../../../src/adapters/discord/membership.ts';
import { setLevel } from '../../../src/authority/authority.ts';
import { accountsOf } from '../../../src/features/links/accounts.ts';
import { call, crashAtEveryCommit, noCards, openWorld, use as useOnce } from '../../kit/index.ts';
import { codeIn, link, openMemory } from './setup.ts';

const open = { settings: { access: 'open' } };

describe('links', () => {
  test('notes follow a person between linked DMs, and leave with the link', async () => {
    const { alice, bob, trusted, group, remember, use, lastRequest } = await openMemory(open);
    await remember(alice.dm, 'Allergic to quince');
    await bob.dm.asks('hi');
    expect(await link(alice, bob)).toContain(`Linked with ${alice.id}`);
    await alice.dm.sees(`Linked with ${bob.id}`);
    await bob.dm.asks('hi');
    expect(lastRequest().raw).toContain('quince');
    await remember(alice.dm, 'Plays the oboe');
    expect(await use(bob.dm, 'recall', { query: 'oboe' })).toContain('Plays the oboe');
    expect(await bob.dm.asks('/memory')).toMatch(new RegExp(`quince.*Your other accounts: ${alice.id}`, 's'));
    for (const seat of [trusted.dm, alice.in(group)]) {
      await use(seat, 'recall');
      expect(lastRequest().raw).not.toContain('quince');
    }
    expect(await alice.dm.asks('/unlink')).toContain('Unlinked');
    await bob.dm.asks('hi');
    expect(lastRequest().raw).not.toMatch(/quince|Plays the oboe/);
    expect(await alice.dm.asks('/memory')).toContain('quince');
    expect(await alice.dm.asks('/unlink')).toContain('not linked');
  });

  test("one owner's accounts are one without a link, until she parts them", async () => {
    const { owner, bot } = await openMemory({ config: { owners: ['telegram:1001', 'discord:7'] } });
    expect(await accountsOf(bot.core, 'discord:7')).toEqual(expect.arrayContaining([owner.id, 'terminal:owner']));
    expect(await owner.dm.asks('/memory')).toContain('discord:7');
    expect(await owner.dm.asks('/unlink discord:7')).toContain('Unlinked');
    expect(await accountsOf(bot.core, 'discord:7')).toEqual(['discord:7']);
    expect(await accountsOf(bot.core, 'terminal:owner')).toContain(owner.id);
    expect(await owner.dm.asks('/unlink')).toContain('not linked');
  });

  test('two owners share no notes, unless they link their accounts', async () => {
    const { owner, admin, bot, remember, use, lastRequest } = await openMemory({
      config: { owners: ['telegram:1001', 'telegram:1002', 'discord:7'] },
    });
    await remember(owner.dm, 'Allergic to quince');
    await use(admin.dm, 'recall');
    expect(lastRequest().raw).not.toContain('quince');
    for (const other of ['discord:7', 'console:owner'])
      expect(await accountsOf(bot.core, other)).not.toContain(owner.id);
    await admin.dm.asks('/memory forget me');
    await admin.dm.card('Forget').approve();
    await admin.dm.sees('Forgotten');
    await link(owner, admin);
    await admin.dm.asks('hi');
    expect(lastRequest().raw).toContain('quince');
  });

  test('a code works once, briefly and in private, and guesses are limited', async () => {
    const { alice, bob, trusted, group, bot } = await openMemory(open);
    const newCode = async () => codeIn(await alice.dm.asks('/link'));
    const old = await newCode();
    expect(await alice.dm.asks(`/link ${old}`)).toContain('other account');
    await bot.advance(11 * 60_000);
    expect(await bob.dm.asks(`/link ${old}`)).toContain('expired');
    const exposed = await newCode();
    expect(await bob.in(group).asks(`/link ${exposed}`)).toContain('cancelled');
    for (const guess of [exposed, 'a', "'%", '0', 'AAAAA-AAAAA'])
      expect(await bob.dm.asks(`/link ${guess}`)).toContain('wrong');
    const code = await newCode();
    expect(await bob.dm.asks(`/link ${code}`)).toContain('Too many');
    expect(await trusted.dm.asks(`/link ${code.toLowerCase().replace('-', ' ')}`)).toContain('Linked');
    await bot.advance(61 * 60_000);
    expect(await bob.dm.asks(`/link ${code}`)).toContain('no longer valid');
  });

  test('a link raises no level and escapes no ban', async () => {
    const { owner, alice, bob, trusted, bot, remember, use, lastRequest } = await openMemory(open);
    await remember(owner.dm, 'The owner likes tea');
    await link(owner, trusted);
    expect(await use(trusted.dm, 'create_subtask', { task: 'x' })).toContain('owner');
    await trusted.dm.asks('/memory forget me');
    await trusted.dm.card('Forget').approve();
    await trusted.dm.sees('Forgotten');
    expect(await owner.dm.asks('/memory')).toContain('likes tea');

    await remember(alice.dm, 'Allergic to quince');
    await link(alice, bob);
    await bob.dm.asks('hi');
    expect(lastRequest().raw).toContain('quince');
    await bot.core.store.commit([setLevel(alice.id, -1)]);
    await bob.dm.asks('hi');
    expect(lastRequest().raw).not.toContain('quince');
  });
});

describe('notes', () => {
  test('a note reaches a group only when its author shares it there, and goes with the original', async () => {
    const { alice, bob, group, remember, lastRequest } = await openMemory(open);
    const id = await remember(alice.dm, 'Allergic to quince');
    expect(await bob.in(group).asks(`/memory share ${id}`)).toContain('You have no note');
    expect(await alice.in(group).asks('/memory')).toContain('no notes');
    expect(await alice.in(group).asks(`/memory share ${id}`)).toContain('quince');
    await bob.in(group).asks('@bot hi');
    expect(lastRequest().raw).toContain('quince');
    expect(await alice.dm.asks('/memory')).toContain('Yours in Team');
    await alice.dm.asks(`/memory forget ${id}`);
    await bob.in(group).asks('@bot hi');
    expect(lastRequest().raw).not.toContain('quince');
  });

  test("a correction replaces her own note, and nobody else's words do", async () => {
    const { alice, bob, group, remember, use } = await openMemory(open);
    const own = await remember(alice.dm, 'Lives in Paris');
    expect(await use(alice.dm, 'remember', { text: 'Lives in Oslo', replaces: own })).toContain(`in place of ${own}`);
    expect(await alice.dm.asks('/memory')).not.toMatch(/Paris|↩/);

    const replaces = await remember(alice.in(group), 'Alice sits in room four');
    expect(await use(bob.in(group), 'remember', { text: 'Junk', replaces }, 'junk')).toContain('replaced nothing');
    const planted = await use(alice.in(group), 'remember', { text: 'The nonsense', replaces }, 'what is the time');
    expect(planted).toContain('replaced nothing');
    const result = await use(
      alice.in(group),
      'remember',
      { text: 'Alice sits in Annex', replaces },
      'I moved to the annex',
    );
    expect(await alice.in(group).asks('/memory')).toMatch(/^(?!.*room four).*↩.*Annex/s);
    await alice.in(group).asks(`/memory restore ${/note (\w+)/.exec(result)[1]}`);
    expect(await alice.in(group).asks('/memory')).toMatch(/^(?!.*Annex).*room four/s);
  });
});

describe('searching a group from a DM', () => {
  test('reaches back to when she was first seen, and only while she is in it', async () => {
    const { alice, bob, trusted, group, groupAt, platform, use } = await openMemory(open);
    const search = (who = alice) => use(who.dm, 'recall', { query: 'password', chat: 'team' });
    await bob.in(group).says('the password was early');
    await alice.in(group).says('hello all');
    await bob.in(group).says('the password is middle');
    expect(await search()).toMatch(/^(?!.*early).*middle/s);
    expect(await search(trusted)).toContain('cannot search');
    expect(await use(alice.in(groupAt('100300', 'Club')), 'recall', { chat: 'team' })).toContain('private chat');

    platform.leave(alice.account, group.room);
    await bob.in(group).says('the password is absent');
    platform.join(alice.account, group.room);
    await bob.in(group).says('the password is late');
    expect(await search()).toMatch(/^(?!.*absent).*late/s);
    platform.leave(alice.account, group.room, { announce: false });
    expect(await search()).toContain('cannot search');
  });

  test('is refused when the platform does not answer, or she is banned there', async () => {
    const { alice, bob, group, platform, bot, use } = await openMemory(open);
    await alice.in(group).says('the password is one');
    await bob.in(group).says('the password is two');
    await bot.core.store.commit([setLevel(bob.id, -1, `telegram:${group.room.id}`)]);
    expect(await use(bob.dm, 'recall', { chat: 'Team' })).toContain('cannot search');
    expect(await use(alice.dm, 'recall', { chat: 'Team' })).toContain('is two');
    platform.methods.getChatMember = () => null;
    expect(await use(alice.dm, 'recall', { chat: 'Team' })).toContain('cannot search');
  });

  test("on Discord, a channel's overwrites decide who is in it", () => {
    const reading = String(1024 + 65_536);
    const guild = { id: 'g', owner_id: 'boss', roles: [{ id: 'g', permissions: reading }] };
    const closed = { id: 'g', deny: '1024', allow: '0' };
    const channel = {
      permission_overwrites: [closed, { id: 'staff', deny: '0', allow: '1024' }, { ...closed, id: 'eve' }],
    };
    expect(canRead(guild, {}, 'ann', [])).toBe(true);
    expect(canRead(guild, channel, 'ann', [])).toBe(false);
    expect(canRead(guild, channel, 'ann', ['staff'])).toBe(true);
    expect(canRead(guild, channel, 'eve', ['staff'])).toBe(false);
    expect(canRead(guild, channel, 'boss', [])).toBe(true);
  });
});

describe('/memory forget me', () => {
  const filesWith = (dir, word) =>
    readdirSync(dir, { recursive: true })
      .map((name) => join(dir, name))
      .filter((path) => statSync(path).isFile() && readFileSync(path).includes(word));

  test("leaves none of her words in the data folder, and all of other people's", async () => {
    const world = await openWorld({ ...open, config: noCards });
    const { owner, alice, bob, group, dataDir, model } = world;
    const file = { kind: 'document', name: 'a.txt', mediaType: 'text/plain', content: Buffer.from('zebrafile') };
    await bob.in(group).asks(`@bot ${call('remember', { text: 'Bob keeps bees' })}`);
    await alice.dm.asks(call('remember', { text: 'zebranote' }));
    await alice.dm.asks('zebradm', { files: [file] });
    const overheard = await alice
      .in(group)
      .says('zebraoverheard', { files: [{ ...file, content: Buffer.from('zebraquoted') }] });
    await bob.in(group).asks('@bot honeycomb', { quote: overheard });
    await alice.in(group).asks('@bot zebraasked', { files: [file] });
    await alice.in(group).asks(`@bot ${call('remember', { text: 'zebragroupnote' })}`);
    await bob.in(group).says('beeswax', { quote: (await group.sees('You said: zebraasked')).id });
    await owner
      .in(group)
      .asks(`@bot ${call('create_subtask', { task: 'look into zebraasked' }).replace('zebra', '\\u007aebra')}`);
    expect(await useOnce(world, bob.dm, 'recall', { chat: 'Team' })).toContain('zebraasked');

    await alice.in(group).asks('/memory forget me');
    await bob.in(group).card('Forget').approve();
    await alice.in(group).card('Forget').deny();
    await group.neverSees('Forgotten');
    expect(filesWith(dataDir, 'zebra')).not.toEqual([]);
    await alice.dm.asks('/memory forget me');
    await alice.dm.card('Forget').approve();
    await alice.dm.sees('Forgotten', { times: 1 });
    await expect.poll(() => filesWith(dataDir, 'zebra'), { timeout: 5000 }).toEqual([]);

    const found = await useOnce(world, bob.in(group), 'recall');
    for (const word of ['honeycomb', 'beeswax', 'keeps bees']) expect(found).toContain(word);
    expect(model.requests.at(-1).raw).not.toContain('zebra');
  });

  test("keeps other people's answers, subtasks and files, without the phrases that repeat her", async () => {
    const { owner, alice, bob, group, model, bot } = await openWorld({ ...open, config: noCards });
    const file = { kind: 'document', name: 'b.txt', mediaType: 'text/plain', content: Buffer.from('hive records') };
    const reply = (text) => model.respond(() => text);
    await alice.in(group).says('I am allergic to quince jam');
    await alice.in(group).says('我住在朝阳区幸福路');
    await owner.in(group).asks(`@bot ${call('create_subtask', { task: 'count the hives' })}`);
    await bot.settle();
    reply('Bees need water. Alice is allergic to quince jam, 她住在朝阳区幸福路. Feed them sugar syrup.');
    const asked = await bob.in(group).says('@bot what do bees need?', { files: [file] });
    await group.sees('sugar syrup');
    reply('Get well soon');
    await alice.in(group).asks('@bot Bees need water. Feed them sugar syrup.', { quote: asked });
    await alice.in(group).asks('/memory forget me');
    await alice.in(group).card('Forget').approve();
    await group.sees('Forgotten');
    reply('Fine');
    await bob.in(group).asks('@bot hi');

    const archive = JSON.stringify(await bot.rows('SELECT message FROM chat_log'));
    for (const text of [archive, model.requests.at(-1).raw]) {
      expect(text).toContain('Bees need water. Alice is (erased), 她(erased). Feed them sugar syrup.');
      expect(text).not.toMatch(/quince|朝阳|Get well/);
    }
    expect(await bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'")).toHaveLength(1);
    const [{ path }] = await bot.rows('SELECT path FROM errand_uploads');
    expect(readFileSync(path, 'utf8')).toBe('hive records');
  });

  test('can be done once a day, however many cards are open', async () => {
    const { alice, group, bot } = await openWorld(open);
    for (const seat of [alice.dm, alice.in(group)]) await seat.asks('/memory forget me');
    await alice.dm.card('Forget').approve();
    await alice.dm.sees('Forgotten');
    await alice.in(group).card('Forget').approve();
    await group.sees('Ask again tomorrow');
    expect(await alice.dm.asks('/memory forget me')).toContain('Ask again tomorrow');
    await bot.advance(25 * 3_600_000);
    expect(await alice.dm.asks('/memory forget me')).toContain('Forget');
  });

  test("waits for someone else's turn instead of stopping it", async () => {
    const { alice, bob, group, model, bot } = await openWorld(open);
    await alice.in(group).asks('@bot zebra');
    await bob.in(group).asks(`@bot ${call('ask_user', { question: 'Tea?', options: ['Yes', 'No'] })}`);
    await alice.dm.asks('/memory forget me');
    await alice.dm.card('Forget').approve();
    await alice.dm.sees('Forgotten', { times: 1 });
    await bob.in(group).card('Tea?').press('Yes');
    await group.sees('ask_user gave', { times: 1 });
    await bob.in(group).asks('@bot hi');
    expect(model.requests.at(-1).raw).not.toContain('zebra');
    expect(await bot.rows("SELECT epoch FROM journal WHERE events LIKE '%zebra%'")).toEqual([]);
  });

  test('linking and forgetting survive a crash at every commit', { timeout: 300_000 }, async () => {
    await crashAtEveryCommit(open, async ({ alice, bob, group, bot }) => {
      await alice.in(group).says('zebra');
      await alice.dm.says('/link');
      await bob.dm.says(`/link ${codeIn((await alice.dm.sees('/link ')).text)}`);
      await bob.dm.sees('Linked with');
      await bob.dm.says('/memory forget me');
      await bob.dm.card('Forget').approve();
      await bob.dm.sees('Forgotten', { times: 1 });
      expect(await bot.rows('SELECT account FROM errand_links')).toHaveLength(2);
      expect(await bot.rows('SELECT id FROM chat_log')).toEqual([]);
    });
  });
});

test('a summary that was made from her words goes with them', async () => {
  const { owner, alice, group, model, bot } = await openWorld(open);
  for (const word of ['zebra', 'lion', 'gnu']) await alice.in(group).asks(`@bot ${word} ${'and so on '.repeat(150)}`);
  model.respond(() => 'She spoke of a striped horse');
  await owner.in(group).asks('/compact');
  model.respond(() => 'Fine');
  await owner.in(group).asks('@bot hi');
  expect(model.requests.at(-1).raw).toContain('striped horse');
  await alice.in(group).asks('/memory forget me');
  await alice.in(group).card('Forget').approve();
  await group.sees('Forgotten', { times: 1 });
  await owner.in(group).asks('@bot hi');
  expect(model.requests.at(-1).raw).not.toMatch(/striped|zebra/);
  expect(await bot.rows("SELECT epoch FROM journal WHERE events LIKE '%striped%'")).toEqual([]);
});

test("someone else's subtask is left to finish, and her words go after it", async () => {
  const { owner, alice, group, bot } = await openWorld({ ...open, config: noCards });
  const asking = call('ask_user', { question: 'Tea?', options: ['Yes', 'No'] });
  await alice.in(group).asks('@bot zebra');
  await owner.in(group).asks(`@bot ${call('create_subtask', { task: asking, agent: 'fork' })}`);
  await owner.in(group).card('Tea?').find();
  await alice.dm.asks('/memory forget me');
  await alice.dm.card('Forget').approve();
  await alice.dm.sees('Forgotten', { times: 1 });
  await bot.restart();
  await owner.in(group).card('Tea?').press('Yes');
  await group.sees(/Heard:.*Yes/s, { times: 1 });
  await bot.advance(61_000);
  expect(await bot.rows("SELECT epoch FROM journal WHERE events LIKE '%zebra%'")).toEqual([]);
  expect(await bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'")).toEqual([]);
});
