import { expect, test } from 'vitest';
import { post } from '../../../src/session/inbox.ts';
import { call, crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { until } from '../../kit/until.ts';
import { startDiscord } from '../../standins/discord.ts';
import { startOneBot } from '../../standins/onebot.ts';
import { startSlack } from '../../standins/slack.ts';
import { document } from '../media/files.ts';

const model = () => 'ok';
const archive = async ({ bot }) =>
  (await bot.rows('SELECT message FROM chat_log ORDER BY id')).map(({ message }) => message).join('\n');
const archiveComes = (world, check) =>
  until(
    async () => check(await archive(world)),
    () => 'a change of the archive',
  );

/** Edits a message on Telegram, and waits until the bot has dealt with that. */
async function edits({ account, room, stage }, id, text) {
  const { platform, bot } = stage;
  const count = async () => (await bot.rows('SELECT key FROM seen')).length;
  const before = await count();
  const chat = { id: +room.id, type: room.type === 'dm' ? 'private' : 'supergroup' };
  const from = { id: +account.id, first_name: account.name };
  platform.push('edited_message', { message_id: +id, date: 1, chat, from, text });
  await until(
    async () => (await count()) > before,
    () => 'the edit',
  );
  await bot.settle();
}

test('the last edit reaches the archive and the next turn, and opens none', async () => {
  const world = await openWorld({ model });
  const { dm } = world.owner;
  const id = await dm.says('at three', { files: [document('plan.txt', 'agenda')] });
  await dm.sees('ok');
  await edits(dm, id, 'at four');
  await edits(dm, id, 'at five');
  expect(world.model.requests).toHaveLength(1);
  expect(await archive(world)).toMatch(/edited="true">at five\n<attachment[^>]*>agenda/);
  expect(await archive(world)).not.toContain('three');
  await dm.asks('when?');
  expect(world.model.requests[1].fresh).toMatch(/was edited.*at five.*when\?/s);
  expect(world.model.requests[1].fresh).not.toContain('four');
});

test('an edit runs no command and answers no card', async () => {
  const { owner, bot } = await openWorld();
  const command = await owner.dm.says('/help');
  const words = await owner.dm.says(call('bash', { command: 'true' }));
  await owner.dm.card().find();
  await bot.settle();
  const before = owner.dm.texts;
  await edits(owner.dm, command, '/status');
  await edits(owner.dm, words, '/approve');
  expect(owner.dm.texts).toEqual(before);
});

test("overheard words are shown once, as they read now, and nobody can edit another's", async () => {
  const world = await openWorld({ model });
  const [alice, bob] = [world.alice.in(world.group), world.bob.in(world.group)];
  const id = await alice.says('at three');
  await edits(alice, id, 'at five');
  await edits(bob, id, 'forged');
  await bob.asks('@bot when?');
  expect(world.model.requests[0].fresh.match(/at three|at five|forged/g)).toEqual(['at five']);
  await edits(alice, id, 'at six');
  await bob.asks('@bot sure?');
  expect(world.model.requests[1].fresh).toMatch(/was edited.*at six/s);
});

test('a message that still waits is answered as it reads now', async () => {
  const world = await openWorld({ model });
  const { dm } = world.owner;
  let release: (text: string) => void;
  world.model.respond(
    () =>
      new Promise((resolve) => {
        release = resolve;
      }),
  );
  await dm.says('first');
  await until(
    () => release,
    () => 'the first request',
  );
  world.model.respond(model);
  const id = await dm.says('at three');
  const editing = edits(dm, id, 'at five');
  await until(
    async () => (await world.bot.rows("SELECT id FROM inbox WHERE key LIKE 'revision:%'")).length,
    () => 'the edit',
  );
  release('ok');
  await editing;
  expect(world.model.requests.at(-1).raw).toContain('at five');
  expect(world.model.requests.at(-1).raw).not.toContain('at three');
});

test("on Discord, edits and deletions reach the archive, and a deleted message's file is not fetched", async () => {
  const world = await openWorld({ model, platform: startDiscord });
  const { platform, group, alice, bot } = world;
  const id = await alice.in(group).says('at three', { files: [document('a.txt', 'secret')] });
  const where = { id, channel_id: group.room.id, guild_id: group.room.id };
  const author = { id: alice.account.id, username: 'alice' };
  const edit = { type: 0, author, content: 'at five', attachments: [], mentions: [], edited_timestamp: '2027-01-01' };
  platform.gateway.dispatch('MESSAGE_UPDATE', { ...where, ...edit });
  await archiveComes(world, (text) => text.includes('at five'));
  platform.gateway.dispatch('MESSAGE_DELETE', where);
  await archiveComes(world, (text) => text === '');
  await alice.in(group).asks('@bot what was that?');
  expect(world.model.requests[0].raw).not.toMatch(/at five|secret/);
  expect(await bot.rows('SELECT person FROM errand_uploads')).toEqual([]);
});

test('on Discord, what was edited or deleted during downtime is corrected before the next turn', async () => {
  const world = await openWorld({ model, platform: startDiscord });
  const { platform, group, alice, bot } = world;
  const [gone, changed] = [await alice.in(group).says('hunter2'), await alice.in(group).says('at three')];
  await archiveComes(world, (text) => text.includes('at three'));
  await bot.stop();
  const posts = platform.postsIn(group.room);
  posts.delete(gone);
  Object.assign(posts.get(changed).payload, { content: 'at five', edited_timestamp: new Date().toISOString() });
  platform.say(alice.account, group.room, '@bot when?');
  await bot.start();
  await group.sees('ok', { times: 1 });
  for (const text of [world.model.requests[0].raw, await archive(world)])
    expect(text.match(/hunter2|at three|at five/g)).toEqual(['at five']);
});

test('on Slack, edits and deletions reach the archive', async () => {
  const world = await openWorld({ model, platform: startSlack });
  const { platform, group, alice } = world;
  const previous_message = { ts: await alice.in(group).says('at three'), user: alice.account.id };
  const changes = (raw) => platform.say(alice.account, group.room, '', { raw: { previous_message, ...raw } });
  changes({ subtype: 'message_changed', message: { ...previous_message, text: 'at five', edited: {} } });
  await archiveComes(world, (text) => text.includes('at five'));
  changes({ subtype: 'message_deleted' });
  await archiveComes(world, (text) => text === '');
});

test('on QQ, a recalled message leaves the archive, in a group and in a DM', async () => {
  const world = await openWorld({ model, platform: startOneBot });
  const { platform, group, owner } = world;
  const [overheard, said] = [await owner.in(group).says('oops one'), await owner.dm.says('oops two')];
  await owner.dm.sees('ok');
  const notice = { post_type: 'notice', user_id: +owner.account.id };
  platform.post({ ...notice, notice_type: 'group_recall', group_id: +group.room.id, message_id: +overheard });
  platform.post({ ...notice, notice_type: 'friend_recall', message_id: +said });
  await archiveComes(world, (text) => !text.includes('oops'));
  expect(await archive(world)).toContain('ok');
});

test('an edit survives a crash at every commit', { timeout: 180_000 }, () =>
  crashAtEveryCommit({ model }, async (world) => {
    const { dm } = world.owner;
    const id = await dm.says('at three');
    await dm.sees('ok', { times: 1 });
    await edits(dm, id, 'at five');
    await dm.asks('when?');
    expect(world.model.requests.at(-1).raw.match(/at five/g)).toHaveLength(1);
  }),
);

test('an edit that the model has yet to read is erased when its author is forgotten', async () => {
  const { alice, bob, group, model } = await openWorld();
  const id = await alice.in(group).says('@bot hello');
  await group.sees('You said');
  await edits(alice.in(group), id, 'zebra');
  await alice.in(group).asks('/memory forget me');
  await alice.in(group).card('Forget').approve();
  await group.sees('Forgotten');
  await bob.in(group).asks('@bot hi');
  expect(model.requests.at(-1).raw).not.toContain('zebra');
});

test('an edit of one piece of a split paste leaves the other pieces as they were', async () => {
  const world = await openWorld({ model });
  const { platform, alice, group } = world;
  const pieces = [`@bot ${'a'.repeat(2500)}`, '<message> & '.repeat(200).trim(), 'the end'];
  const ids = pieces.map((text) => platform.say(alice.account, group.room, text));
  await group.sees('ok', { times: 1 });
  await edits(alice.in(group), ids[0], 'first');
  expect(await archive(world)).toMatch(/edited="true">first\n.{2399,}\nthe end<\/message>/);
  await edits(alice.in(group), ids[2], 'last');
  await edits(world.bob.in(group), ids[1], 'never');
  await edits(alice.in(group), ids[1], 'middle');
  await edits(alice.in(group), ids[0], 'first again');
  expect(await archive(world)).toContain('>first again\nmiddle\nlast</message>');
  await alice.in(group).asks('@bot well?');
  expect(world.model.requests.at(-1).fresh).toMatch(/was edited.*first again\nmiddle\nlast/s);
});

test('an edit of a piece survives a crash at every commit', { timeout: 180_000 }, () =>
  crashAtEveryCommit({ model }, async (world) => {
    const { dm, account } = world.owner;
    const ids = ['a'.repeat(2500), 'the end'].map((text) => world.platform.say(account, dm.room, text));
    await dm.sees('ok', { times: 1 });
    await edits(dm, ids[0], 'first');
    await archiveComes(world, (text) => text.includes('>first\nthe end</message>'));
  }),
);

/** Deletes messages on Discord, and waits until the bot has dealt with that. */
async function deletes(world, ...ids) {
  const { platform, group, bot } = world;
  const count = async () => (await bot.rows('SELECT key FROM seen')).length;
  const before = await count();
  platform.gateway.dispatch('MESSAGE_DELETE_BULK', { ids, channel_id: group.room.id, guild_id: group.room.id });
  await until(
    async () => (await count()) > before,
    () => 'the deletion',
  );
  await bot.settle();
}

const stored = async (world) =>
  JSON.stringify(await world.bot.rows('SELECT events FROM journal')) + (await archive(world));

test('a deleted message leaves the conversation, the journal and quotes, and the rest of its minute stays', async () => {
  const world = await openWorld({ model, platform: startDiscord });
  const [alice, bob] = [world.alice.in(world.group), world.bob.in(world.group)];
  const overheard = await alice.says('hunter1');
  await alice.says('innocent');
  const said = await alice.says('@bot hunter2', { files: [document('a.txt', 'hunter3')] });
  await world.group.sees('ok');
  await bob.asks('@bot really?', { quote: overheard });
  expect(world.model.requests.at(-1).raw.match(/hunter\d/g)).toEqual(['hunter1', 'hunter2', 'hunter3', 'hunter1']);
  await deletes(world, overheard, said);
  await bob.asks('@bot well?');
  for (const text of [world.model.requests.at(-1).raw, await stored(world)]) {
    expect(text).not.toContain('hunter');
    expect(text).toMatch(/innocent.*really/s);
  }
});

test('further deletions are gathered for a minute, and call no model', async () => {
  const world = await openWorld({ model, platform: startDiscord });
  const alice = world.alice.in(world.group);
  const ids = [await alice.says('hunter1'), await alice.says('hunter2'), await alice.says('hunter3')];
  await alice.asks('@bot hi');
  for (const id of ids) await deletes(world, id);
  expect((await stored(world)).match(/hunter\d/g)).toEqual(['hunter2', 'hunter3']);
  await world.bot.advance(60_000);
  await world.bot.settle();
  expect(await stored(world)).not.toContain('hunter');
  expect(world.model.requests).toHaveLength(1);
});

test('a deletion survives a crash at every commit', { timeout: 180_000 }, () =>
  crashAtEveryCommit({ model }, async (world) => {
    const { bot, owner } = world;
    const id = await owner.dm.says('hunter2');
    await owner.dm.sees('ok', { times: 1 });
    await bot.settle();
    const [chat] = await bot.rows('SELECT id FROM sessions');
    const { crashAt } = bot;
    bot.crashAt = undefined;
    await bot.core.store.commit(post(chat.id, { type: 'action', handler: 'errand_memory.deleted', payload: id }));
    bot.crashAt = crashAt;
    await bot.settle();
    expect(await stored(world)).not.toContain('hunter');
  }),
);
