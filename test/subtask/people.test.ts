import { expect, test } from 'vitest';
import { hourMs } from '../../src/util/time.ts';
import { call } from '../kit/index.ts';
import { create, hold, open, together } from './support.ts';

const delegationOnly = { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } };

test('/tasks shows a subtask and its ancestors as waiting for approval, with jobs among them', async () => {
  const { owner, group } = await open({ config: delegationOnly });
  const here = owner.in(group);
  await here.asks(`@bot ${together(create('outer', create('inner', call('launch'))), call('chore', { kind: 'job' }))}`);
  expect((await owner.dm.card('launch').find()).text).toContain('Subtask: inner');
  const listed = await here.asks('/tasks');
  expect(listed).toMatch(/^✋ outer · waiting for approval .*\n↳ ✋ inner · waiting for approval/);
  expect(listed).toContain('chore · job · running');
  expect(await here.asks('/task stop chore')).toContain('Stopping chore');

  await here.asks('/task inner stop');
  await group.sees(/Heard.*name="outer" status="completed".*stopped by a person/s);
  expect(await here.asks('/tasks')).toMatch(/^✅ outer · completed[^\n]*\n\n/);
  expect(owner.dm.messages.flatMap(({ buttons }) => buttons)).toEqual([]);
});

test('"Allow for this task" covers descendants and her own follow-ups, and no other subtask', async () => {
  const { owner, bot, named, idOf, release } = await open({ config: delegationOnly });
  await owner.dm.asks(create('a', together(call('launch'), hold)));
  await owner.dm.card('launch').press('Allow for this task');
  await bot.settle();
  await owner.dm.asks(`/task a say ${create('b', call('launch'))}`);
  expect((await named('b')).report.result).toBe('launch gave: launched');
  await release('a');
  await owner.dm.asks(`/task ${await idOf('a')} say ${call('launch')}`);
  expect((await named('a')).report.result).toBe('launch gave: launched');
  await owner.dm.asks(create('c', call('launch')));
  await owner.dm.card('Subtask: c').find();
});

test("a subtask obeys its root's current mode", async () => {
  const { owner, named } = await open();
  await owner.dm.asks(create('a'));
  await owner.dm.asks('/session.set permissionMode plan');
  await owner.dm.asks(`/task a say ${call('launch')}`);
  expect((await named('a')).report.refused).toEqual(['launch']);
});

test("a run and its report's turn have the rights of whoever started it, and borrow none", async () => {
  const thresholds = { 'tool:create_subtask': { level: 0, confirm: false } };
  const { owner, alice, group, named, release, chatRequests } = await open({
    config: { authority: { thresholds, restrictedPolicy: { allow: ['tool:*'] } } },
    settings: { 'subtask.gatherMs': 60_000 },
  });
  await alice.in(group).asks(`@bot ${together(create('hers', together(hold, call('launch'))), create('slow', hold))}`);
  await release('hers');
  expect(await owner.in(group).asks('@bot hello')).toContain('You said: hello');
  expect((await named('hers')).report.refused).toEqual(['launch']);
  expect(chatRequests().at(-1)?.raw).not.toContain('hold gave');
  await release('slow');
  await group.sees('name="hers"', { times: 1 });
});

test('people see and stop their own work; the rest takes rights, and other chats see nothing', async () => {
  const thresholds = { 'tool:create_subtask': { level: 0, confirm: false } };
  const { owner, admin, alice, bob, group, idOf, statuses } = await open({ config: { authority: { thresholds } } });
  await alice.in(group).asks(`@bot ${create('her research', hold)}`);
  const id = await idOf('her research');
  expect(await bob.in(group).asks('/tasks')).toContain('no background work');
  for (const seat of [bob.in(group), owner.dm]) expect(await seat.asks(`/task ${id} stop`)).toContain('no such task');
  expect(await admin.in(group).asks(`/task ${id.slice(4, 10)}`)).toContain(`Task: ${hold}`);
  expect(await admin.in(group).asks(`/task ${id} stop`)).toContain('stop_task');
  expect(await alice.in(group).asks(`/task ${id} say more`)).toContain('owner');
  expect(await statuses()).toEqual({ 'her research': 'active' });
  await alice.in(group).asks('/task Her Research STOP');
  expect(await alice.in(group).asks(`/task ${id}`)).toContain('Stopped by Alice');
  expect(await alice.in(group).asks('/task')).toContain('Use it like this');
});

test('/task takes its verb before a name of several words', async () => {
  const { owner, statuses } = await open();
  await owner.dm.asks(create('compare the vendors', hold));
  expect(await owner.dm.asks('/task stop compare the vendors')).toContain('Stopping compare the vendors');
  expect(await statuses()).toEqual({ 'compare the vendors': 'stopped' });
});

test('a note to main reaches the parent with its sender, and a subtask reaches nobody else', async () => {
  const { owner, notices, requestsOf, release } = await open();
  const send = (to: string) => call('send_message', { to, message: 'halfway' });
  await owner.dm.asks(create('a', together(send('main'), send('*'), send('chat_1'), hold)));
  expect(notices()).toEqual([expect.stringMatching(/name="a" status="active".*<result>halfway/s)]);
  await release('a');
  expect(requestsOf('a')[1]?.fresh).toMatch(/"\*" is not allowed.*only from an owner's private chat/s);
});

async function twoChats() {
  const world = await open();
  await world.alice.in(world.group).asks('@bot hello');
  const [{ id: to }] = await world.bot.rows('SELECT id FROM sessions');
  const wakings = () => world.chatRequests().filter(({ fresh }) => fresh.includes('chat-idle'));
  return { ...world, to, wakings };
}

test("a note to another chat waits for its next turn and carries no rights; that chat's idleness wakes once", async () => {
  const { use, to, alice, owner, group, chatRequests, wakings } = await twoChats();
  await use('send_message', { to, message: 'lunch is at one', notify_when_idle: true });
  expect([group.texts.length, wakings().length]).toEqual([1, 0]);
  const refusal = await alice.in(group).asks(`@bot ${call('launch')}`);
  expect(refusal).toContain('launch gave: Refused');
  expect(refusal).not.toContain('launched');
  expect(
    chatRequests().some(({ system, fresh }) => system.includes('group') && fresh.includes('<result>lunch is at one')),
  ).toBe(true);
  await alice.in(group).asks('@bot again');
  expect(wakings()).toHaveLength(1);
  expect(await owner.in(group).asks(`@bot ${call('list_sessions')}`)).toContain('There is no tool');
});

test('a watch ends with a word when the chat is deleted, and without one after twelve hours', async () => {
  const { use, to, alice, group, bot, wakings } = await twoChats();
  await use('send_message', { to, message: 'x', notify_when_idle: true });
  await bot.advance(12.1 * hourMs);
  await alice.in(group).asks(`@bot ${hold}`);
  await alice.in(group).asks('/stop');
  expect(wakings()).toEqual([]);

  await use('send_message', { to, message: 'x', notify_when_idle: true });
  await bot.core.store.commit(await bot.core.sessions.remove(to));
  await bot.settle();
  expect(wakings().map(({ fresh }) => fresh)).toEqual([expect.stringContaining('was deleted')]);
});

test('a subtask that runs under one that has ended is listed, and /stop all ends it', async () => {
  const { owner, idOf, statuses, use } = await open();
  await owner.dm.asks(create('outer', create('inner')));
  const inner = await idOf('inner');
  await owner.dm.asks(`/task ${inner} say ${hold}`);
  expect(await statuses()).toEqual({ outer: 'completed', inner: 'active' });
  expect(await owner.dm.asks('/tasks')).toContain('inner · running');
  expect(await use('stop_task', { id: inner })).toContain('no such subtask');
  await owner.dm.asks('/stop all');
  expect(await statuses()).toEqual({ outer: 'completed', inner: 'stopped' });
});

test("a follow-up from another of the owner's accounts reaches a running child at once", async () => {
  const { owner, member, group, requestsOf } = await open({ config: { owners: ['telegram:1001', 'telegram:1009'] } });
  await owner.in(group).asks(`@bot ${create('a', hold)}`);
  await member('1009', 'Work').in(group).asks('/task a say hurry');
  expect(requestsOf('a').at(-1)?.raw).toContain('hurry');
});
