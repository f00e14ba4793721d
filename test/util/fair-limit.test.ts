import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { fairLimit } from '../../src/util/fair-limit.ts';

test('members hold one place each and take turns, and an owner waits for none of them', async () => {
  const limit = fairLimit(2);
  const running = new Map<string, () => void>();
  for (const name of ['a1', 'a2', 'a3', 'b1', 'b2', 'c1', 'o1'])
    void limit({ id: name[0], isOwner: name === 'o1' }, () => new Promise<void>((end) => running.set(name, end)));
  const after = async (name?: string) => {
    running.get(name)?.();
    running.delete(name);
    await setImmediate();
    return [...running.keys()].sort().join(' ');
  };
  expect(await after()).toBe('a1 b1 o1');
  expect(await after('a1')).toBe('b1 c1 o1');
  expect(await after('b1')).toBe('a2 c1 o1');
});
