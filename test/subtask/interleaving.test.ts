// Each race at its narrowest: the rival commits after the subtask has decided, and before it commits.

import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stopWork } from '../../src/session/work.ts';
import { deleteSubtask, followUp } from '../../src/subtask/operations.ts';
import { subtaskOf } from '../../src/subtask/records.ts';
import { syncTranscript, transcriptPath } from '../../src/subtask/transcript.ts';
import { hourMs } from '../../src/util/time.ts';
import { openWorld, until } from '../kit/index.ts';
import { create, helpersFor, hold, withProps } from './support.ts';

async function racing(task: string) {
  const world = await openWorld(withProps());
  const { bot, owner } = world;
  const helpers = helpersFor(world);
  await owner.dm.asks(create('a', task));
  const { core } = bot;
  const subtask = await subtaskOf(core.store, await helpers.idOf('a'));
  const session = await core.sessions.get(subtask.sessionId);
  const parent = { session, settings: await core.settings.of(session), now: bot.clock.now() };
  const commit = core.store.commit.bind(core.store);
  return {
    ...world,
    ...helpers,
    subtask,
    followingUp: await followUp(core, parent, subtask, 'one more', subtask.actor),
    /** Commits `rival` just ahead of the first commit that has this SQL in it. */
    ahead(marker: string, rival) {
      core.store.commit = async (changes) => {
        if (changes.some((change) => change.strings?.join().includes(marker))) {
          core.store.commit = commit;
          await commit(rival);
        }
        return commit(changes);
      };
    },
  };
}

const runEnd = 'detail = NULL';

test('a follow-up that beats the end of a run is answered within that run', async () => {
  const { ahead, followingUp, release, notices, named } = await racing(hold);
  ahead(runEnd, followingUp);
  await release('a');
  expect(notices()).toEqual([expect.stringContaining('You said: one more')]);
  expect((await named('a')).run).toBe(1);
});

test('a follow-up that beats the expiry keeps the subtask, and starts its next run', async () => {
  const { ahead, followingUp, bot, notices, named } = await racing('first');
  ahead('DELETE FROM errand_work', followingUp);
  await bot.advance(24.1 * hourMs);
  expect(notices()).toEqual([expect.stringContaining('first'), expect.stringContaining('You said: one more')]);
  expect(await named('a')).toMatchObject({ run: 2, status: 'completed' });
});

test('a stop that loses to the report changes nothing, and does not hit the next run', async () => {
  const { ahead, subtask, release, notices, owner, bot, statuses } = await racing(hold);
  ahead(runEnd, stopWork(subtask));
  await release('a');
  expect(notices()).toEqual([expect.stringContaining('status="completed"')]);
  await owner.dm.asks(`/task a say ${hold}`);
  await bot.core.store.commit(stopWork(subtask));
  await bot.settle();
  expect(await statuses()).toEqual({ a: 'active' });
});

test('a transcript that is written just ahead of the deletion goes too', async () => {
  const { bot, subtask } = await racing('first');
  const deletion = await deleteSubtask(bot.core, subtask);
  await syncTranscript(bot.core, subtask);
  expect(existsSync(transcriptPath(bot.core, subtask))).toBe(true);
  await bot.core.store.commit(deletion);
  await until(() => !existsSync(transcriptPath(bot.core, subtask)), 'the transcript to go');
});

test('a subtask whose deadline comes while mail for its stopped run is unread still expires', async () => {
  const { bot, subtask, followingUp, use, subtasks } = await racing(hold);
  await use('set_subtask_setting', { id: subtask.id, key: 'idleDeleteHours', value: 0 });
  await bot.core.store.commit([...followingUp, ...stopWork({ ...subtask, asked: 1 })]);
  await bot.advance(hourMs);
  expect(await subtasks()).toEqual([]);
});
