import { expect, test } from 'vitest';
import { Backfill, findGaps } from '../../src/adapters/backfill.ts';
import { eventually } from './fake-host.ts';

test('the most recent DMs and every group are read at once, and another DM once it is asked for', async () => {
  const at = (type, chat) => ({ platform: 'any', type, chat });
  const known = [at('group', 'old group'), at('dm', 'old'), at('dm', 'newer'), at('dm', 'newest')].map(
    (address, index) => ({ address, lastMessageAt: Date.now() - 1000 + index }),
  );
  const read: string[] = [];
  const backfill = new Backfill(async ({ address }) => void read.push(address.chat));
  backfill.add(findGaps(known, [at('group', 'old group'), at('group', 'other')]), 2);
  await eventually(() => expect(read).toEqual(['newest', 'newer', 'old group', 'other']));
  await Promise.all(['old', 'old', 'newest', 'unknown'].map((chat) => backfill.fill(at('dm', chat))));
  expect(read.slice(4)).toEqual(['old']);
});
