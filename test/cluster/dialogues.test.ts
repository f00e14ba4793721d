// The main dialogues on PostgreSQL. `ERRAND_TEST_DATABASE=postgres` runs every other one there too.
import { describe, expect, test } from 'vitest';
import { hourMs } from '../../src/util/time.ts';
import { askAndApprove, changeTheModel, hearTheResult, vendorModel } from '../core/main-job.ts';
import { sharedPostgres } from '../kit/databases.ts';
import { crashAtEveryCommit, openWorld, until } from '../kit/index.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('the main job, from the card to the deletion of its subtask', async () => {
    const world = await openWorld({ database: 'postgres', model: vendorModel });
    const subtasks = () => world.bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'");
    await askAndApprove(world);
    await world.bot.crashAndRestart();
    await hearTheResult(world);
    expect(await subtasks()).toHaveLength(1);
    await world.bot.advance(25 * hourMs);
    expect(await subtasks()).toEqual([]);
    await changeTheModel(world);
  });

  test('a turn survives a crash before and after every commit', { timeout: 300_000 }, async () => {
    await crashAtEveryCommit({ database: 'postgres' }, async ({ owner }) => {
      await owner.dm.says('hello');
      await owner.dm.sees('You said: hello', { times: 1 });
    });
  });

  test('a lost database acknowledges nothing, and all goes on when it is back', async () => {
    const server = await sharedPostgres();
    const { owner, bot, platform } = await openWorld({ database: 'postgres' });
    await owner.dm.asks('before');
    await server.crash();
    platform.say(owner.account, owner.dm.room, 'meanwhile');
    await until(() => bot.logs.some((line) => line.includes('The database cannot be used')), 'word of the outage');
    await server.start();
    await owner.dm.sees('You said: meanwhile', { times: 1 });
  });
});
