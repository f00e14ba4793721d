import { expect, test } from 'vitest';
import { hourMs } from '../../src/util/time.ts';
import { crashAtEveryCommit } from '../kit/index.ts';
import { askAndApprove, changeTheModel, hearTheResult, vendorModel } from './main-job.ts';

test('the main job survives a crash before and after every commit', { timeout: 600_000 }, async () => {
  await crashAtEveryCommit({ model: vendorModel }, async (world) => {
    const { bot } = world;
    const subtasks = () => bot.rows("SELECT id FROM sessions WHERE kind = 'subtask'");
    await askAndApprove(world);
    await hearTheResult(world);

    await bot.advance(23 * hourMs);
    expect(await subtasks()).toHaveLength(1);
    await bot.advance(1.1 * hourMs);
    expect(await subtasks()).toEqual([]);

    await changeTheModel(world);
  });
});
