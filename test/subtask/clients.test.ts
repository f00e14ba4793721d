// The operations that the console, the CLI and MCP clients call, outside any turn.
import { expect, test } from 'vitest';
import { unattended } from '../../src/session/actor.ts';
import { createSubtask, deleteSubtask } from '../../src/subtask/operations.ts';
import { subtaskOf } from '../../src/subtask/records.ts';
import { readSubtasks } from '../../src/subtask/tools/read.ts';
import { call, until } from '../kit/index.ts';
import { create, hold, open } from './support.ts';

async function asClient() {
  const world = await open({ config: { authority: {} }, settings: { 'subtask.idleDeleteHours': 0 } });
  const { bot, owner } = world;
  const { core } = bot;
  await owner.dm.asks('hello');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  const session = await core.sessions.get(id);
  const { signal } = new AbortController();
  const scope = {
    session,
    signal,
    state: await core.sessions.stateOf(session),
    settings: await core.settings.of(session),
    now: bot.clock.now(),
  };
  const actor = unattended({ people: [{ id: owner.id, name: 'Olivia' }] });
  return {
    ...world,
    start: async (name: string, task: string) =>
      core.store.commit((await createSubtask(core, scope, { key: name, name, task, actor, polled: true })).changes),
    wait: () => until(async () => (await readSubtasks(core.store, id)).reading.summary.active === 0, 'it to end'),
    read: async () => (await readSubtasks(core.store, id)).reading,
  };
}

test('a client waits for a result and reads it, and no model is woken for it', async () => {
  const { start, wait, read, release, chatRequests } = await asClient();
  await start('a', hold);
  expect((await read()).summary.active).toBe(1);
  await Promise.all([wait(), release('a')]);
  expect((await read()).subtasks).toMatchObject([{ result: 'hold gave: released', destroyed: true }]);
  expect(chatRequests()).toHaveLength(1);
});

test('unattended work that would need a card ends with needs_human', async () => {
  const { start, wait, read, owner } = await asClient();
  await start('a', call('launch'));
  await wait();
  expect((await read()).subtasks).toMatchObject([
    { status: 'error', reason: expect.stringMatching(/^needs_human: (?!needs_human)/) },
  ]);
  await owner.dm.neverSees('launch');
});

test("a person's deletion of a running subtask is told to its parent", async () => {
  const { owner, bot, idOf, notices } = await open();
  await owner.dm.asks(create('a', hold));
  const subtask = await subtaskOf(bot.core.store, await idOf('a'));
  await bot.core.store.commit(await deleteSubtask(bot.core, subtask, { id: owner.id, name: 'Olivia' }));
  await owner.dm.sees('stopped by a person, Olivia', { times: 1 });
  expect(notices()).toHaveLength(1);
});
