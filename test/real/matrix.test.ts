// The contract on Matrix: Koishi's real plugin against a real Synapse.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { contract } from '../contract/contract.ts';
import { openWorld } from '../kit/index.ts';
import { startSynapse } from './synapse.ts';

let synapse: Awaited<ReturnType<typeof startSynapse>>;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());
const platform = () => synapse.cast();

contract({ name: 'Matrix', platform, has: [] });

test('a thread is answered in that thread', async () => {
  const { alice, group } = await openWorld({ platform });
  const thread = group.topic(await alice.in(group).says('a new subject'));
  expect(await alice.in(thread).asks('@bot hello')).toBe('You said: hello');
  expect(group.texts).toEqual([]);
});

test('what was said while the bot was down is answered once', async () => {
  const world = await openWorld({ platform });
  const { owner, group, bot } = world;
  await bot.stop();
  await world.platform.say(owner.account, group.room, '@bot missed');
  await bot.start();
  await group.sees('You said: missed', { times: 1 });
});

test('a DM that a third person is invited to is a DM no longer', async () => {
  const { owner, bob, platform: matrix, model } = await openWorld({ platform });
  await owner.dm.asks('hello');
  const room = await matrix.roomIdOf(owner.account, owner.dm.room);
  await matrix.call(owner.account.id, 'POST', `rooms/${room}/invite`, { user_id: bob.account.id });
  expect(await owner.dm.asks('a secret')).toBe('');
  expect(model.requests).toHaveLength(1);
});
