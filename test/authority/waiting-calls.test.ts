// A call that was allowed, and then waits behind another of its reply, is judged again when its time comes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { post } from '../../src/session/inbox.ts';
import { tool } from '../../src/session/tool.ts';
import { call, openWorld } from '../kit/index.ts';

const block = tool({
  name: 'block',
  description: '',
  input: z.object({}),
  risk: 'safe',
  readOnly: true,
  run: () => ({ park: true, blocking: true }),
  resume: () => ({ result: 'over' }),
});

test.each([
  ['/whoami', true],
  ['/level 1002 -1', false],
  ['/level 1002 1', false],
  ['/level 1002 0 --here', false],
  ['/disallow', false],
  ['/session.set permissionMode plan', false],
])('after %s, a waiting write_file runs: %s', async (command, runs) => {
  const { owner, admin, group, bot, dir } = await openWorld({ features: [() => ({ name: 'block', tools: [block] })] });
  await owner.in(group).asks(`/session.set workspace ${join(dir, 'work')}`);
  await admin.in(group).asks(`@bot ${call('block')}\n${call('write_file', { path: 'a.txt', content: 'x' })}`);
  await owner.in(group).asks(command);
  const [chat] = await bot.rows<{ id: string }>('SELECT id FROM sessions');
  await bot.core.store.commit(post(chat.id, { type: 'resume', call: 'c1' }));
  await bot.settle();
  expect(existsSync(join(dir, 'work', 'a.txt'))).toBe(runs);
});
