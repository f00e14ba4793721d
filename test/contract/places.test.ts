// Topics, threads and downtime, where only the whole bot shows whether a platform behaves.
import { expect, test } from 'vitest';
import { askAndApprove, vendorModel } from '../core/main-job.ts';
import { buildProcessWorld, openWorld, until } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { platformsWith, reconnected } from './platforms.ts';

const withThreads = platformsWith('threads');
const withReplays = platformsWith('replays');

test.each(withThreads)('$name: a subtask started in a thread answers there', async ({ platform }) => {
  const world = await openWorld({ platform, model: vendorModel });
  const thread = world.group.topic('777');
  await askAndApprove({ ...world, group: thread });
  await thread.sees('Vendor B is cheapest', { times: 1 });
  expect(world.group.texts).toEqual([]);
});

test.each(withThreads)('$name: a new thread inherits access and settings, not history', async ({ platform }) => {
  const { owner, alice, group, model } = await openWorld({ platform, model: vendorModel });
  await owner.in(group).asks('/session.set --at place model local/bigger');
  await owner.in(group).asks('@bot still there?');
  expect(await alice.in(group.topic('778')).asks('@bot which model?')).toBe('I am bigger');
  expect(model.requests.at(-1)?.raw).not.toContain('still there');
});

test.each(withReplays)('$name: what was said while the bot was down is answered once', async ({ platform }) => {
  const world = await openWorld({ platform });
  const { owner, group, bot } = world;
  await owner.in(group).asks('@bot first');
  await owner.dm.asks('hello');
  await bot.stop();
  world.platform.say(owner.account, group.room, '@bot missed in the group');
  world.platform.say(owner.account, owner.dm.room, 'missed in the DM');
  await bot.start();
  await group.sees('missed in the group');
  await owner.dm.sees('missed in the DM');
  await bot.settle();
  await bot.restart();
  await reconnected(world);
  await owner.in(group).asks('@bot last');
  await owner.dm.asks('bye');
  expect(group.texts).toEqual(['You said: first', 'You said: missed in the group', 'You said: last']);
  await owner.dm.sees('missed in the DM', { times: 1 });
});

const crashes = withReplays.flatMap((each) => (['before', 'after'] as const).map((when) => ({ ...each, when })));

test.each(crashes)('$name: killed just $when a message is stored, it answers once', async ({ platform, when }) => {
  const world = await openWorld({ platform });
  const { owner, bot } = world;
  await owner.dm.asks('hello');
  bot.crashAt = { commit: bot.commits + 1, when };
  world.platform.say(owner.account, owner.dm.room, 'are you there');
  await owner.dm.sees('You said: are you there', { times: 1 });
  expect(bot.crashes).toBe(1);
});

test('Discord: a preview whose edits get 429 holds back neither its reply nor another chat', async () => {
  const long = `${'word '.repeat(100)}done`;
  const { owner, group, bot, platform } = await openWorld({
    platform: startDiscord,
    model: ({ fresh }) => (fresh.includes('quick') ? 'At once' : { text: long, chunkDelayMs: 20 }),
  });
  const route = 'PATCH /channels/*/messages/*';
  platform.fail({ route, status: 429, retryAfterSeconds: 30, times: 100 });
  await owner.in(group).says('@bot go on');
  await until(() => {
    bot.clock.jump(500);
    return platform.calls(route) > 0;
  }, 'an edit');
  await owner.dm.says('quick');
  await owner.dm.sees('At once');
  await until(() => group.texts.join() === long, 'the reply alone');
  expect(platform.calls(route)).toBe(1);
});

test.each(platformsWith('previews'))(
  '$name: a preview that kill -9 leaves in a group goes at the next start',
  async (kind) => {
    const world = await buildProcessWorld({ platform: kind.platform, model: () => ({ text: 'Let me', hang: true }) });
    const { owner, group, bot, platform, model } = world;
    await bot.start();
    await platform.connected();
    await owner.in(group).says('@bot think');
    await until(() => bot.rows('SELECT 1 FROM previews').length > 0, 'a preview');
    expect(group.texts).toEqual(['Let me']);
    model.respond(() => 'Done');
    await bot.crashAndRestart();
    await group.sees('Done');
    await until(() => bot.rows('SELECT 1 FROM previews').length === 0, 'the preview to go');
    expect(group.texts).toEqual(['Done']);
  },
);
