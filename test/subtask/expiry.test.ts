import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { post } from '../../src/session/inbox.ts';
import { hourMs } from '../../src/util/time.ts';
import { call, puppet, until } from '../kit/index.ts';
import { create, endChore, hold, open } from './support.ts';

test('a follow-up restarts the clock, which survives a restart, and nothing is left at the end', async () => {
  const { use, bot, statuses } = await open({ settings: { 'subtask.idleDeleteHours': 1.5 } });
  const { id, transcript } = await use('create_subtask', { task: create('below'), name: 'a' });
  await bot.advance(hourMs);
  await until(() => existsSync(transcript), 'the transcript');
  await use('send_to_subtask', { id, message: 'more' });
  await bot.crashAndRestart();
  await bot.advance(hourMs);
  expect(await statuses()).toEqual({ a: 'completed' });
  await bot.advance(0.6 * hourMs);
  const [chat, ...others] = await bot.rows<{ updated_at: number }>('SELECT updated_at FROM sessions');
  expect(others).toEqual([]);
  expect(chat?.updated_at).toBeGreaterThan(bot.clock.now() - 0.5 * hourMs);
  expect(await bot.rows('SELECT * FROM outputs')).toEqual([]);
  expect(existsSync(transcript)).toBe(false);
  expect((await use('check_subtask', { ids: [id] })).summary.gone).toBe(1);
});

test('a changed idle time is judged at once, and has no upper limit', async () => {
  const { use, bot, statuses } = await open({ settings: { 'subtask.idleDeleteHours': 1e15 } });
  const { id } = await use('create_subtask', { task: 'x', name: 'a' });
  await bot.advance(10_000 * hourMs);
  expect(await statuses()).toEqual({ a: 'completed' });
  await use('set_subtask_setting', { id, key: 'idleDeleteHours', value: 0 });
  expect(await statuses()).toEqual({});
});

test("a timer keeps its subtask and that one's parent, starts a run when it fires, and frees them when it goes", async () => {
  const { owner, bot, statuses, idOf, notices } = await open({ settings: { 'subtask.idleDeleteHours': 0 } });
  await owner.dm.asks(create('a', create('b', call('chore', { kind: 'timer' }))));
  await bot.advance(hourMs);
  expect(await statuses()).toEqual({ a: 'completed', b: 'completed' });

  const actor = { people: [{ id: owner.id, name: 'Olivia' }] };
  const text = '<message>ring</message>';
  await bot.core.store.commit(post(await idOf('b'), { type: 'input', source: 'timer', text, actor, joins: 'none' }));
  await bot.advance(3000);
  expect(notices()).toHaveLength(2);
  expect(notices()[1]).toContain('You said: ring');

  await bot.core.store.commit(endChore(await idOf('b')));
  await bot.settle();
  expect(await statuses()).toEqual({});
});

async function withReceipt() {
  const world = await open({ settings: { 'subtask.idleDeleteHours': 0 } });
  const { id } = await world.use('create_subtask', { task: hold, name: 'a' });
  world.model.respond((request) => (request.tools.includes('report_to_parent') ? puppet(request) : { status: 401 }));
  await world.release('a');
  await world.owner.dm.asks('this turn fails too');
  expect(await world.subtasks()).toEqual([]);
  world.model.respond(puppet);
  return { ...world, id };
}

test('a failed turn leaves the receipt, which is then returned once', async () => {
  const { use, id, owner } = await withReceipt();
  expect(await owner.dm.asks(`/task ${id}`)).toContain('hold gave: released');
  const receipt = { id, name: 'a', status: 'completed', task: hold, result: 'hold gave: released', destroyed: true };
  expect((await use('check_subtask')).subtasks).toEqual([receipt]);
  expect((await use('wait_subtasks', { ids: [id] })).subtasks).toMatchObject([{ status: 'gone' }]);
});

test('a turn that was shown the receipt and ended well consumes it', async () => {
  const { use, owner, chatRequests, notices } = await withReceipt();
  await owner.dm.asks('hello');
  expect(chatRequests().at(-1)?.raw).toContain('unread receipt: hold gave: released');
  expect((await use('check_subtask')).subtasks).toEqual([]);
  expect(notices()).toHaveLength(1);
});

test('deleting is recursive, stops what runs, and sends no notice', async () => {
  const { owner, use, idOf, bot, notices } = await open();
  await owner.dm.asks(create('a', create('b', hold)));
  expect(await use('delete_subtask', { id: await idOf('a') })).toHaveProperty('deleted', true);
  await bot.advance(60_000);
  await owner.dm.asks('hello');
  expect(await bot.rows('SELECT kind FROM sessions')).toEqual([{ kind: 'chat' }]);
  expect(notices()).toEqual([]);
  await owner.dm.neverSees('Background work');
});
