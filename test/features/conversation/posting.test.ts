import { expect, test } from 'vitest';
import { call, crashAtEveryCommit, openWorld } from '../../kit/index.ts';

const posting = (to: string, text = 'Lunch is at one') => call('post_message', { to, text });

test('a post reaches the chat as people name it, once, and its model knows of it', async () => {
  await crashAtEveryCommit({}, async ({ owner, alice, group, model }) => {
    await alice.in(group).says('hello');
    await owner.dm.says(posting('the team group'));
    await group.sees('Lunch is at one', { times: 1 });
    await alice.in(group).asks('@bot when?');
    expect(model.requests.at(-1)?.fresh).toContain('<quote own="true">Lunch is at one');
  });
});

test('groups, topics and people are found by name, handle and id', async () => {
  const { owner, trusted, group, groupAt } = await openWorld();
  const family = groupAt('100300', '家庭');
  const topic = group.topic('7');
  for (const seat of [owner.in(group), owner.in(family), owner.in(topic), trusted.dm]) await seat.asks('@bot hi');
  await owner.in(topic).asks('/session.set -n Releases');
  for (const [name, chat] of [
    ['TEAM', group],
    ['telegram:-100200', group],
    ['家庭群', family],
    ['the releases topic in team', topic],
    ['@tara', trusted.dm],
    ["Tara's DM", trusted.dm],
  ] as const) {
    const text = `Note ${chat.texts.length}`;
    expect(await owner.dm.asks(posting(name, text)), name).toContain('on its way');
    await chat.sees(text, { times: 1 });
  }
});

test('candidates are listed only to the owner in private, and their titles count as outside words', async () => {
  const { owner, alice, group, groupAt } = await openWorld();
  for (const chat of [group, groupAt('1301', 'Ops east'), groupAt('1302', 'Ops west')])
    await owner.in(chat).asks('@bot hi');
  const inGroup = await owner.in(group).asks(`@bot ${posting('ops')}`);
  expect(inGroup).toContain('could mean several');
  expect(inGroup).not.toContain('east');
  expect(await alice.in(group).asks(`@bot ${posting('ops east')}`)).toContain('Only the owner');

  expect(await owner.dm.asks(posting('sales'))).toMatch(/no chat called "sales".*"Team"/s);
  const listed = await owner.dm.asks(posting('ops'));
  expect(listed).toContain('Ops east');
  expect(listed).not.toContain('Team');
  await owner.dm.asks(posting('team'));
  await group.neverSees('Lunch');
  await owner.dm.card(/"Team".*Lunch is at one/s).approve();
  await group.sees('Lunch is at one', { times: 1 });
});

test("a person who takes a group's name does not get its posts", async () => {
  const { owner, member, group } = await openWorld({ settings: { access: 'open' } });
  const mimic = member('1009', 'Team');
  for (const seat of [owner.in(group), mimic.dm]) await seat.asks('@bot hi');
  expect(await owner.dm.asks(posting('Team'))).toContain('could mean several');
  await mimic.dm.neverSees('Lunch');
});

test('a post can carry a file, and a note says that it is no post', async () => {
  const { owner, group } = await openWorld({ config: { authority: { restrictedPolicy: { allow: ['tool:*'] } } } });
  await owner.in(group).asks('@bot hi');
  await owner.dm.asks(call('write_file', { path: 'menu.txt', content: 'soup' }));
  await owner.dm.asks(call('post_message', { to: 'team', text: 'The menu', path: 'menu.txt' }));
  expect((await group.sees('The menu')).file?.content.toString()).toBe('soup');
  expect(await owner.dm.asks(call('send_message', { to: 'team', message: 'psst' }))).toContain('Nothing was posted');
  await group.neverSees('psst');
});
