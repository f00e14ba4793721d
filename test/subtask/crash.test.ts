import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, crashAtEveryCommit } from '../kit/index.ts';
import { git, makeRepository, worktreesIn } from './repository.ts';
import { create, helpersFor, together, withProps } from './support.ts';

const slow = { timeout: 600_000 };

test('a wait and a revival are each heard once, with a crash at every commit', slow, async () => {
  await crashAtEveryCommit(withProps(), async (world) => {
    const { owner } = world;
    await owner.dm.says(together(create('a', 'one'), call('wait_subtasks')));
    await owner.dm.sees('"result":"You said: one"');
    await owner.dm.says('/task a say two');
    await owner.dm.sees('<result>You said: two', { times: 1 });
    await owner.dm.sees('You said: one', { times: 1 });
    expect(await helpersFor(world).subtasks()).toMatchObject([{ run: 2, status: 'completed' }]);
  });
});

test('an unchanged worktree and an expired subtask leave nothing, with a crash at every commit', slow, async () => {
  const settings = { workspace: 'project', 'subtask.idleDeleteHours': 0 };
  await crashAtEveryCommit(withProps({ settings }), async ({ owner, dir, bot }) => {
    const project = makeRepository(join(dir, 'project'));
    await owner.dm.says(create('a', 'one', { isolation: 'worktree' }));
    await owner.dm.sees('<result>You said: one', { times: 1 });
    expect([worktreesIn(project), git(project, 'branch')]).toEqual([[], '* main']);
    expect(await bot.rows('SELECT kind FROM sessions')).toEqual([{ kind: 'chat' }]);
  });
});
