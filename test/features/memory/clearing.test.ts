import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineAction } from '../../../src/session/actions.ts';
import { replaceHistory } from '../../../src/session/history.ts';
import { tool } from '../../../src/session/tool.ts';
import { openMemory } from './setup.ts';

const wipe = defineAction('test.wipe');
const wiping = (core) => ({
  name: 'wiping',
  tools: [
    tool({
      name: 'dump',
      description: '',
      input: z.object({}),
      risk: 'safe',
      run: () => ({ result: 'x'.repeat(40_000) }),
    }),
  ],
  handlers: [
    wipe.handledBy(async (scope) => {
      const effects = await Promise.all(core.features.map((feature) => feature.clearing?.(scope) ?? []));
      return [replaceHistory(scope.state, [], scope.state.history.length), ...effects.flat()];
    }),
  ],
});

test('an emptied history takes the messages and saved results with it, and leaves the notes', async () => {
  const { alice, bob, group, bot, use, remember, lastRequest, dataDir } = await openMemory({ features: [wiping] });
  await alice.in(group).asks('@bot gossip told');
  await remember(alice.in(group), 'Standup is at nine');
  await use(alice.in(group), 'dump');
  await bob.in(group).says('gossip overheard');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  await bot.core.store.commit(wipe.post(id));
  await bot.settle();

  await alice.in(group).asks('@bot hello');
  expect(lastRequest().raw).toContain('Standup is at nine</quote>');
  expect(lastRequest().raw).not.toContain('gossip');
  expect(await use(alice.in(group), 'recall')).not.toContain('gossip');
  expect(readdirSync(join(dataDir, 'output', id, id))).toEqual([]);
});
