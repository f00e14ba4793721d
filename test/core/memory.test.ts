import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { tool } from '../../src/session/tool.ts';
import { openWorld } from '../kit/index.ts';

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

const resultBytes = 20_000;
const callsEach = 3;

const dump = tool({
  name: 'dump',
  description: 'Gives a lot of text.',
  input: z.object({}),
  risk: 'safe',
  repeatable: true,
  concurrent: true,
  // From bytes, so that no two results share their memory.
  run: (_, { session }) => ({ result: Buffer.alloc(resultBytes, `${session.id} `).toString() }),
});

test('memory stays flat over thousands of tool-heavy sessions', { timeout: 600_000 }, async () => {
  const { member, model, bot } = await openWorld({
    settings: { access: 'open' },
    features: [() => ({ name: 'dump', tools: [dump] })],
    model: ({ results }) =>
      results.length > 0
        ? `Read ${results.map(({ text }) => text.length)}`
        : { calls: Array(callsEach).fill({ name: 'dump' }) },
  });
  let chats = 0;
  async function heldAfter(more: number): Promise<number> {
    for (const end = chats + more; chats < end; ) {
      const seats = Array.from({ length: 50 }, () => member(`${10_000 + chats++}`, 'Member').dm);
      await Promise.all(seats.map((seat) => seat.says('Go')));
      await Promise.all(seats.map((seat) => seat.sees(`Read ${Array(callsEach).fill(resultBytes)}`)));
      model.requests.length = 0;
    }
    await bot.settle();
    // Buffers and weakly held objects are freed only after the collection that finds them.
    for (let round = 0; round < 3; round++) await sleep(20, collectGarbage());
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  }

  // Enough to fill the cache of sessions.
  const before = await heldAfter(300);
  const bytesEach = ((await heldAfter(1700)) - before) / 1700;
  // The stand-ins, which share this heap, keep every message.
  expect(bytesEach).toBeLessThan((resultBytes * callsEach) / 10);
});
