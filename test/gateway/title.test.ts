import { expect, test } from 'vitest';
import { call, openWorld } from '../kit/index.ts';

test('a renamed group and its topics go by the new title, unless they were named by hand', async () => {
  const { owner, group, bot } = await openWorld();
  const names = async () => (await bot.rows('SELECT name FROM sessions ORDER BY name')).map(({ name }) => name);
  const titled = (title) => ({ fields: { chat: { id: +group.room.id, type: 'supergroup', title } } });
  for (const chat of [group, group.topic('7'), group.topic('8')]) await owner.in(chat).asks('@bot hi');
  await owner.in(group.topic('8')).asks('/session.set -n Releases');
  await owner.in(group).asks('@bot hi', titled('Crew'));
  expect(await names()).toEqual(['Crew', 'Crew', 'Releases']);
  await owner.dm.asks(call('post_message', { to: 'crew', text: 'Lunch is at one' }));
  await group.sees('Lunch is at one');

  await owner.in(group).asks('/session.set -n Ours', titled('Crew'));
  await owner.in(group).asks('@bot hi', titled('Band'));
  expect(await names()).toContain('Ours');
});
