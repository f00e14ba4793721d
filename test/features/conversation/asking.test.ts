import { expect, test } from 'vitest';
import { call, crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { startDiscord } from '../../standins/discord.ts';

const setting = (key: string, value: unknown) => call('change_setting', { key, value });

test('a setting is changed in plain words, with the rights of the command', async () => {
  const { trusted, alice, group } = await openWorld();
  expect(await alice.in(group).asks(`@bot ${setting('language', 'zh')}`)).toContain('level 1');
  expect(await alice.in(group).asks('/undo now')).not.toMatch(/\p{sc=Han}/u);
  expect(await trusted.dm.asks(setting('language', 'klingon'))).toContain('language takes');
  await trusted.dm.asks(setting('language', 'zh'));
  expect(await trusted.dm.asks('/help')).toContain('有事直接问我');

  await trusted.in(group).asks(`@bot ${setting('language', 'zh')}`);
  expect(await alice.in(group).asks('/help')).toContain('Ask me in plain words');
  await trusted.in(group).card('change_setting').approve();
  await group.settle();
  expect(await alice.in(group).asks('/help')).toContain('有事直接问我');
});

test("the owner confirms a change to one of her own settings, and only that one's card loosens approvals", async () => {
  const { owner } = await openWorld();
  await owner.dm.asks(setting('maxSteps', 7));
  await owner.dm.card('maxSteps').press('Always allow');
  await owner.dm.sees('change_setting gave');
  await owner.dm.asks(setting('permissionMode', 'auto'));
  await owner.dm.card('which calls need an approval').deny();
  expect(await owner.dm.asks('/session')).toMatch(
    /permissionMode = ask.*maxSteps = 7|maxSteps = 7.*permissionMode = ask/s,
  );
});

test('the help tells what this person has, and why something is off', async () => {
  const { alice, group } = await openWorld();
  const help = await alice.in(group).asks(`@bot ${call('read_help')}`);
  expect(help).toMatch(/\/retry.*has not set up "search".*bash.*owner only/s);
  expect(help).not.toContain('/disallow');
  expect(await alice.in(group).asks(`@bot ${call('read_help', { topic: 'timezone' })}`)).toContain('needs level 1');
});

test('a reaction is set, or said where the chat lacks that emoji', async () => {
  await crashAtEveryCommit({}, async ({ owner, platform }) => {
    const id = await owner.dm.says(call('react', { emoji: '❤️' }));
    await owner.dm.sees('Reacted');
    expect([...platform.reactions]).toEqual([[id, '❤']]);
  });
  const { owner } = await openWorld();
  const id = await owner.dm.says(call('react', { emoji: '🦞' }));
  expect(await owner.dm.sees(/^🦞$/)).toMatchObject({ replyTo: id });
  expect(await owner.dm.asks(call('react', { emoji: 'thumbs up' }))).toContain('one emoji');
});

test('a reaction is set on Discord', async () => {
  const { owner, platform } = await openWorld({ platform: startDiscord });
  const id = await owner.dm.says(call('react', { emoji: '👍🏽' }));
  await owner.dm.sees('Reacted');
  expect([...platform.reactions]).toEqual([[id, '👍🏽']]);
});
