import { expect, test } from 'vitest';
import * as z from 'zod';
import { allowPlace } from '../../../src/gateway/inbound/access.ts';
import { tool } from '../../../src/session/tool.ts';
import { call, crashAtEveryCommit, openWorld, until } from '../../kit/index.ts';

const withTools = (runs) => () => ({
  name: 'probes',
  tools: Object.entries(runs).map(([name, run]) =>
    tool({
      name,
      description: name,
      input: z.looseObject({}),
      risk: 'safe',
      readOnly: true,
      repeatable: true,
      concurrent: true,
      run: async (input) => ({ result: await run(input) }),
    }),
  ),
});
const features = [withTools({ look: () => 'the same', edit: () => 'edited' })];
const step = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length;

test.for([1, 2, 3])('a cycle of %i calls is warned, and then stopped', async (length) => {
  const { owner, model } = await openWorld({
    features,
    model: (request) => ({ calls: [{ name: 'look', input: { at: step(request) % length } }] }),
  });
  expect(await owner.dm.asks('Go')).toContain('kept repeating');
  expect(model.requests.length).toBeLessThan(length + 8);
  expect(model.requests.at(-1).raw).toContain('You keep making the same calls');
});

test('a loop is stopped across any crash', () =>
  crashAtEveryCommit({ features, model: () => ({ calls: [{ name: 'nothing' }] }) }, async ({ owner }) => {
    await owner.dm.says('Go');
    await owner.dm.sees('kept repeating', { times: 1 });
  }));

test('a test that is run again after each edit is no loop', async () => {
  const model = (request) => {
    const n = step(request);
    return n === 20 ? 'Fixed' : { calls: [n % 2 ? { name: 'look' } : { name: 'edit', input: { n } }] };
  };
  const { owner } = await openWorld({ features, model });
  expect(await owner.dm.asks('Go')).toBe('Fixed');
});

test.for(['waits', 'brings news'])('polling that %s is no loop', async (kind) => {
  let polls = 0;
  const poll = () => {
    if (kind === 'waits') bot.clock.jump(2000);
    return ++polls === 12 ? 'ready' : `pending ${kind === 'waits' ? '' : polls}`;
  };
  const { owner, bot } = await openWorld({
    features: [withTools({ poll })],
    model: ({ results }) => (results[0]?.text === 'ready' ? 'Ready' : { calls: [{ name: 'poll' }] }),
  });
  expect(await owner.dm.asks('Go')).toBe('Ready');
});

test("a reply's calls are limited in number, run a few at a time, and hold up no other chat", async () => {
  let started = 0;
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const slow = () => released.then(() => 'done', void started++);
  const world = await openWorld({ features: [withTools({ slow, quick: () => 'at once' })] });
  const { owner, admin, trusted, alice, group, groupAt, model, bot } = world;
  const second = groupAt('100201', 'Second');
  const third = groupAt('100202', 'Third');
  await bot.core.store.commit([second, third].map(({ room }) => allowPlace(`telegram:${room.id}`, true)));
  const many = Array.from({ length: 140 }, () => call('slow')).join('\n');
  for (const seat of [admin.dm, trusted.dm, alice.in(group), admin.in(second), trusted.in(third)])
    await seat.says(`@bot ${many}`);
  await until(() => started >= 29, 'the calls to start');
  await owner.dm.says(call('quick'));
  await owner.dm.sees('at once');
  expect(started).toBe(5 + 24);

  model.respond(() => 'Finished');
  release();
  await bot.settle();
  expect(started).toBe(5 * 128);
  expect(model.requests.at(-1).results.at(-1).text).toContain('a reply can make 128 calls');
});

test('a model that repeats itself sets one reminder, and a new request can set another', async () => {
  const remind = { name: 'remind', input: { text: 'Tea time', at: '1h' } };
  const { owner, bot, model } = await openWorld({ model: () => ({ calls: [remind, remind] }) });
  expect(await owner.dm.asks('Remind me')).toContain('kept repeating');
  expect(model.requests.length).toBeLessThan(9);
  expect(await bot.rows('SELECT id FROM schedules')).toHaveLength(1);
  await owner.dm.asks('And once more');
  expect(await bot.rows('SELECT id FROM schedules')).toHaveLength(2);
});
