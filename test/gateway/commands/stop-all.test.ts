// `/stop all` reads the tree and then commits. Here it reads before each commit of the work, and commits after each later one.

import { expect, test } from 'vitest';
import { stop } from '../../../src/gateway/commands/stop.ts';
import { stopWork } from '../../../src/session/work.ts';
import { followUp } from '../../../src/subtask/operations.ts';
import { subtaskOf } from '../../../src/subtask/records.ts';
import { script } from '../../features/workflow/kit.ts';
import { call } from '../../kit/index.ts';
import { create, hold, open } from '../../subtask/support.ts';

const starts = {
  'a subtask': create('a', hold),
  "a subtask's child": create('a', create('b', hold)),
  'a job': call('chore', { kind: 'job' }),
  "a workflow's agent": call('run_workflow', { script: script(`await agent('${hold}');`) }),
};

test.each(Object.entries(starts))(
  'it never misses %s that is started in the same moment',
  async (_, start) => {
    const { owner, bot } = await open();
    const { store, sessions } = bot.core;
    await owner.dm.asks('hello');
    const [{ id }] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
    const asker = async () => ({ person: { id: owner.id, name: 'Olivia' }, chat: await sessions.get(id) });
    const commit = store.commit.bind(store);

    /** Gives how many commits the sessions made. */
    async function play(readAt: number, commitAt: number) {
      let count = 0;
      let decided: ReturnType<typeof stop> | undefined;
      let committed: Promise<void> | undefined;
      const finish = () => {
        committed ??= decided?.then(({ changes = [] }) => commit(changes));
        return committed;
      };
      store.commit = async (changes) => {
        if (!changes.some((change) => change.strings?.join().includes('SET epoch'))) return commit(changes);
        const number = ++count;
        if (number === readAt) decided = asker().then((who) => stop(bot.core, who, true));
        await decided;
        if (number === commitAt) await finish();
        return commit(changes);
      };
      await owner.dm.asks(start);
      store.commit = commit;
      decided ??= stop(bot.core, await asker(), true);
      await finish();
      await bot.settle();
      const running = await bot.rows(
        "SELECT id FROM errand_work WHERE status = 'active' UNION SELECT session_id FROM chores",
      );
      expect(running, `read before commit ${readAt}, committed before ${commitAt}`).toEqual([]);
      await commit(await sessions.remove(id));
      return count;
    }

    const commits = await play(Infinity, Infinity);
    expect(commits).toBeGreaterThan(3);
    for (let readAt = 1; readAt <= commits; readAt++) {
      for (let commitAt = readAt; commitAt <= commits + 1; commitAt++) await play(readAt, commitAt);
    }
  },
  120_000,
);

test('a stop covers the run that a follow-up from before it has begun meanwhile', async () => {
  const { owner, bot, idOf, named } = await open();
  await owner.dm.asks(create('a', hold));
  const { store, sessions, settings } = bot.core;
  const subtask = await subtaskOf(store, await idOf('a'));
  const session = await sessions.get(subtask.sessionId);
  const parent = { session, settings: await settings.of(session), now: bot.clock.now() };
  await store.commit([...stopWork(subtask), ...(await followUp(bot.core, parent, subtask, hold, subtask.actor))]);
  await bot.settle();
  expect(await named('a')).toMatchObject({ run: 2, status: 'active' });
  await store.commit(stopWork({ ...subtask, asked: 1 }));
  await bot.settle();
  expect(await named('a')).toMatchObject({ run: 2, status: 'stopped' });
});

test('a message that follows it is answered', async () => {
  const { owner, statuses } = await open();
  await owner.dm.asks(create('a', hold));
  await owner.dm.says('/stop all');
  await owner.dm.asks(create('b', hold));
  expect(await statuses()).toEqual({ a: 'stopped', b: 'active' });
});
