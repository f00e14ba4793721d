import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';

test.each([
  ['idleDeleteHours', 'Did you mean "subtask.idleDeleteHours"?'],
  ['shell.sandbox', '"shell" is also a key at the top of the config.'],
])('%s under settings stops the start, with its cure', async (key, cure) => {
  await expect(openWorld({ settings: { [key]: 1 } })).rejects.toThrow(`${key}: no such setting. ${cure}`);
});
