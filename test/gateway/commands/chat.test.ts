import { expect, test } from 'vitest';
import { hasName } from '../../../src/gateway/inbound/trigger.ts';
import { send } from '../../../src/session/outbox.ts';
import { minuteMs } from '../../../src/util/time.ts';
import { arrives, delegate, openProbes, stall, use } from '../../authority/kit.ts';
import { call, crashAtEveryCommit, noCards, openWorld, puppet, until } from '../../kit/index.ts';

const question = call('ask_user', { question: 'Go on?' });

test('/stop is for whoever opened the turn and for admins, and /stop all ends the tree', async () => {
  const { owner, admin, alice, bob, group } = await openProbes({ config: noCards });
  await owner.in(group).asks(`@bot ${delegate('chore', question)}`);
  for (const stopper of [alice, admin]) {
    await alice.in(group).asks(`@bot ${use('slow')}`);
    expect(await bob.in(group).asks('/stop')).toContain('Only whoever opened');
    expect(await bob.in(group).asks('/status')).toMatch(/turn is waiting.*answer: 1.*1 subtask.*local\/test/s);
    expect(await stopper.in(group).asks('/stop')).toBe('Stopped.');
  }
  expect(await admin.in(group).asks('/stop all')).toContain('stop_task');
  await owner.in(group).asks('/stop all');
  const status = await bob.in(group).asks('/status');
  expect(status).toContain('No turn is running');
  expect(status).not.toMatch(/subtask|Cards/);
});

test('/clear waits for its sender, ends what is open, deletes subtasks and keeps settings', async () => {
  const { owner, admin, alice, group, bot, model } = await openProbes({ config: noCards });
  await owner.in(group).asks('/model local/kept');
  await owner.in(group).asks(`@bot zebra\n${delegate('chore', question)}`);
  await alice.in(group).asks(`@bot ${use('slow')}`);
  expect(await alice.in(group).asks('/clear')).toContain('needs level 2');
  expect(await admin.in(group).asks('/clear')).toContain('delete_subtask');
  await owner.in(group).asks('/clear');
  expect(await admin.in(group).card('Clear this').approve()).toContain('not yours');
  await owner.in(group).card('Clear this').approve();
  await group.sees('Cleared.', { times: 1 });
  await group.sees(/Go on\?.*Withdrawn/s);
  await bot.restart();
  await alice.in(group).asks('@bot hello');
  expect(model.requests.at(-1)?.model).toBe('kept');
  expect(JSON.stringify(model.requests.at(-1)?.messages)).not.toMatch(/zebra|chore|slow/);
  expect(await bot.rows('SELECT kind FROM sessions')).toEqual([{ kind: 'chat' }]);
});

test('/clear does nothing if it is denied, or if subtasks appeared that its sender may not delete', async () => {
  const { owner, admin, group, model } = await openProbes({ config: noCards });
  await admin.in(group).asks('@bot zebra');
  await admin.in(group).asks('/clear');
  await admin.in(group).card().deny();
  await admin.in(group).asks('/clear');
  await owner.in(group).asks(`@bot ${delegate('chore', 'count')}`);
  await admin.in(group).card('Clear this').approve();
  await group.sees('/clear would delete');
  await admin.in(group).asks('@bot hello');
  expect(model.requests.at(-1)?.raw).toContain('zebra');
});

test('/undo takes out one turn at a time, a running one too', async () => {
  const { trusted, model } = await openProbes();
  expect(await trusted.dm.asks('/undo')).toContain('no turn to undo');
  for (const words of ['zebra', 'yak', use('slow', 'xerus')]) await trusted.dm.asks(words);
  await trusted.dm.asks('/undo');
  await trusted.dm.asks('/undo');
  await trusted.dm.asks('hello');
  expect(new Set(model.requests.at(-1)?.raw.match(/zebra|yak|xerus/g))).toEqual(new Set(['zebra']));
});

test('a muted chat stops its turn, says nothing, spends nothing and loses nothing', async () => {
  const world = await openProbes();
  const { admin, alice, group, bot, model } = world;
  const release = stall(world);
  await alice.in(group).says('@bot interrupted');
  await until(() => model.requests.length > 0, 'the turn');
  expect(await admin.in(group).asks('/mute')).toContain('Muted until /unmute');
  release();
  await alice.in(group).asks('@bot anyone?');
  await arrives(world, 'a report', alice);
  await bot.core.store.commit(
    send({ platform: 'telegram', type: 'group', chat: group.room.id }, { text: 'a reminder' }),
  );
  await admin.in(group).asks('/mute 1h60m');
  await bot.crashAndRestart();
  expect(await alice.in(group).asks('/unmute')).toContain('needs level 2');
  expect(await alice.in(group).asks('/status')).toContain('Muted until');
  await bot.advance(119 * minuteMs);
  await group.neverSees(/You said|a reminder/);
  expect(model.requests).toHaveLength(1);

  await bot.advance(2 * minuteMs);
  await group.sees('a reminder', { times: 1 });
  await group.sees('You said: a report', { times: 1 });
  expect(await admin.in(group).asks('/unmute')).toContain('not muted');
  expect(await admin.in(group).asks('/mute soon')).toContain('/mute 30');
});

test('a message to a muted DM is answered after /unmute, wherever a crash falls', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({}, async ({ owner }) => {
    await owner.dm.says('/mute 30');
    await owner.dm.says('later');
    await owner.dm.neverSees('You said');
    await owner.dm.says('/unmute');
    await owner.dm.sees('You said: later', { times: 1 });
  });
});

test('a group is answered on a mention, a reply or a name, or always', async () => {
  const { owner, alice, group } = await openWorld({ settings: { names: 'Max, 小助' } });
  const seat = alice.in(group);
  expect(await seat.asks('the maximum')).toBe('');
  expect(await seat.asks('hey MAX!')).toBe('You said: hey MAX!');
  expect(await seat.asks('thanks', { quote: group.messages.at(-1)?.id })).toBe('You said: thanks');
  await owner.in(group).asks('/session.set trigger all');
  expect(await seat.asks('anyone')).toBe('You said: anyone');
});

test.each([
  ['请小助看看', '小助', true],
  ['请Max看看', 'max', true],
  ['climax', 'max', false],
  ['is c++ here', 'C++', true],
  ['rxd', 'r.d', false],
])('%j has the name %j: %s', (text, name, expected) => {
  expect(hasName(text, name)).toBe(expected);
});

test('ambient joins in every few messages, not within its cooldown, and may stay silent', async () => {
  const { alice, group, bot, model } = await openWorld({
    settings: { trigger: 'ambient', 'trigger.every': 2, 'trigger.cooldownSeconds': 600 },
    model: (request) => (request.fresh.includes('<notice type="ambient">') ? 'NO_REPLY' : puppet(request)),
  });
  const callsAfter = async (words) => {
    expect(await alice.in(group).asks(words)).toBe('');
    return model.requests.length;
  };
  expect([await callsAfter('a'), await callsAfter('b'), await callsAfter('c'), await callsAfter('d')]).toEqual([
    0, 1, 1, 1,
  ]);
  await bot.advance(10 * minuteMs);
  expect(await callsAfter('e')).toBe(2);
  expect(await alice.in(group).asks('@bot f')).toBe('You said: f');
});
