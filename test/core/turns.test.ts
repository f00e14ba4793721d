import { expect, test } from 'vitest';
import * as z from 'zod';
import type { Feature } from '../../src/feature.ts';
import { tool } from '../../src/session/tool.ts';
import { StoreUnavailable, sql } from '../../src/store/database.ts';
import { call, crashAtEveryCommit, openWorld, puppet, until } from '../kit/index.ts';

/** A feature with one tool that acts on the outside world. */
function doorbell(rings: string[], wait?: Promise<unknown>) {
  const ring = tool({
    name: 'ring',
    description: 'Rings.',
    input: z.object({ door: z.string() }),
    risk: 'safe',
    async run({ door }) {
      rings.push(door);
      await wait;
      return { result: `rang ${door}` };
    },
  });
  return (): Feature => ({ name: 'doorbell', tools: [ring] });
}

test('a plain turn costs one model call, one platform call and four commits', async () => {
  const { owner, bot, model, platform } = await openWorld();
  await owner.dm.asks('first');
  const before = { commits: bot.commits, sends: platform.calls.sendMessage ?? 0 };
  expect(await owner.dm.asks('second')).toBe('You said: second');
  expect(model.requests).toHaveLength(2);
  expect(platform.calls.sendMessage).toBe(before.sends + 1);
  expect(bot.commits - before.commits).toBe(4);
});

test('messages that arrive during a turn open the next one together', async () => {
  const { owner, alice, bob, group, model } = await openWorld();
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  model.respond((request) => held.then(() => puppet(request)));
  await owner.in(group).says('@bot one');
  await until(() => model.requests.length === 1, 'the first call');
  await alice.in(group).says('@bot two');
  await bob.in(group).says('@bot three');
  release();
  await group.sees('You said: three', { times: 1 });
  expect(group.texts).toEqual(['You said: one', 'You said: two\nYou said: three']);
});

test('a parked call is detached for a newcomer, and its outcome comes later', async () => {
  const { owner, alice, group, model } = await openWorld();
  await owner.in(group).asks(`@bot ${call('create_subtask', { task: 'count sheep' })}`);
  expect(await alice.in(group).asks('@bot anyone there?')).toBe('You said: anyone there?');
  expect(model.requests.at(-1)?.results).toEqual([
    { name: 'create_subtask', text: expect.stringContaining('Still pending') },
  ]);
  await owner.dm.card('create_subtask').deny();
  await group.sees(/type="outcome".*denied/s, { times: 1 });
});

test.each([
  [{ name: 'rinng', arguments: '{}' }, /no tool "rinng".*Did you mean "ring"/],
  [{ name: 'ring', arguments: '{"door": ' }, /not valid JSON/],
  [{ name: 'ring', arguments: '{"door": 7}' }, /do not fit.*door/s],
  [{ name: 'ring', arguments: '[]' }, /do not fit/],
])('a malformed call is explained to the model, and its neighbour runs: %j', async (bad, expected) => {
  const rings: string[] = [];
  const { owner } = await openWorld({
    features: [doorbell(rings)],
    model: (request) =>
      request.results.length > 0 ? puppet(request) : { calls: [bad, { name: 'ring', input: { door: 'back' } }] },
  });
  expect(await owner.dm.asks('go')).toMatch(expected);
  expect(rings).toEqual(['back']);
});

test('a tool that cannot be repeated runs at most once, wherever the crash falls', { timeout: 300_000 }, async () => {
  const rings: string[] = [];
  const outcomes = new Set<string>();
  await crashAtEveryCommit({ features: [doorbell(rings)] }, async ({ owner }) => {
    rings.length = 0;
    await owner.dm.says(call('ring', { door: 'front' }));
    const { text } = await owner.dm.sees('ring gave', { times: 1 });
    const outcome = text.includes('rang front') ? 'rang' : /outcome is unknown/.exec(text)?.[0];
    expect(rings.length).toBeLessThanOrEqual(1);
    if (outcome === 'rang') expect(rings).toEqual(['front']);
    outcomes.add(`${outcome}`);
  });
  expect(outcomes).toEqual(new Set(['rang', 'outcome is unknown']));
});

test('/stop interrupts a tool that ignores its signal', async () => {
  const rings: string[] = [];
  const { owner, model } = await openWorld({ features: [doorbell(rings, new Promise(() => {}))] });
  await owner.dm.says(call('ring', { door: 'front' }));
  await until(() => rings.length === 1, 'the tool to start');
  expect(await owner.dm.asks('/stop')).toBe('Stopped.');
  expect(await owner.dm.asks('and now?')).toBe('You said: and now?');
  expect(model.requests.at(-1)?.results[0]?.text).toBe('Stopped before it finished.');
});

test('an unreachable model gives one plain message, and the question is kept', async () => {
  const { owner, model } = await openWorld({ model: () => ({ status: 503 }) });
  expect(await owner.dm.asks('what is the plan?')).toMatch(/^⚠️ .*local\/test/);
  expect(owner.dm.messages).toHaveLength(1);
  model.respond(puppet);
  expect(await owner.dm.asks('try again')).toBe('You said: what is the plan?\nYou said: try again');
});

test('without a model, a real platform is told so and never gets the demo', async () => {
  const { owner } = await openWorld({ settings: { model: undefined } });
  expect(await owner.dm.asks('hello')).toMatch(/No model is connected/);
});

test('a turn ends at maxSteps and says so', async () => {
  const rings: string[] = [];
  const model = () => ({ calls: [{ name: 'ring', input: { door: 'again' } }] });
  const { owner } = await openWorld({ features: [doorbell(rings)], model, settings: { maxSteps: 3 } });
  expect(await owner.dm.asks('go')).toMatch(/used up its steps/);
  expect(rings).toHaveLength(3);
});

test('a step that is in hand at three crashes running is given up, and the chat goes on', async () => {
  const { owner, bot, model } = await openWorld({ model: () => ({ hang: true }), expectedErrors: /three times/ });
  await owner.dm.says('poison');
  for (const crash of [1, 2, 3]) {
    await until(() => model.requests.length === crash, 'the model call');
    await bot.crashAndRestart();
  }
  await owner.dm.sees('three times in a row', { times: 1 });
  model.respond(() => 'Fine now');
  expect(await owner.dm.asks('hello')).toBe('Fine now');
});

test('a message that was in hand at a crash is committed before its request, so that a second crash counts', async () => {
  const busyAtRequest = [];
  let takings = 0;
  const probe = (core): Feature => ({
    name: 'probe',
    taking: () => (takings++ === 0 ? new Promise(() => {}) : undefined),
    beforeModel: async () => void busyAtRequest.push(await core.store.all(sql`SELECT busy FROM sessions`)),
  });
  const { owner, bot, platform } = await openWorld({ features: [probe] });
  platform.say(owner.account, owner.dm.room, 'poison');
  await until(() => takings === 1, 'the message to be taken');
  await bot.crash();
  bot.clock.jump(1000);
  await bot.start();
  await owner.dm.sees('You said: poison', { times: 1 });
  expect(busyAtRequest).toEqual([[{ busy: 1 }]]);
});

test('crashes that come while a step only waits for the model are not held against it', async () => {
  const { owner, trusted, bot, model } = await openWorld({ model: () => ({ hang: true }) });
  const attempts = async () => (await bot.rows<{ n: number }>('SELECT SUM(attempts) AS n FROM sessions'))[0]?.n;
  await owner.dm.says('slow');
  await trusted.dm.says('slow too');
  for (const crash of [1, 2, 3, 4]) {
    await until(async () => model.requests.length === 2 * crash && (await attempts()) === 0, 'both to be waiting');
    if (crash === 4) model.respond(() => 'At last');
    await bot.crashAndRestart();
  }
  await owner.dm.sees('At last', { times: 1 });
  await trusted.dm.sees('At last', { times: 1 });
});

test('a last attempt that waits for the model keeps no other waiting', async () => {
  const { owner, trusted, bot, model } = await openWorld({ model: () => ({ hang: true }) });
  await owner.dm.says('slow');
  await trusted.dm.says('slow too');
  await until(() => model.requests.length === 2, 'both model calls');
  await bot.core.store.commit([sql`UPDATE sessions SET attempts = 1`]);
  await bot.crashAndRestart();
  await until(() => model.requests.length === 4, 'both to be asked again');
});

test('a full disk acknowledges nothing, wastes no reply, and mends by itself', async () => {
  const { owner, trusted, bot, model, platform } = await openWorld({ expectedErrors: /disk/ });
  model.respond((request) => {
    if (model.requests.length === 1) bot.storeError = new StoreUnavailable('The disk is full.');
    return puppet(request);
  });
  await owner.dm.says('before');
  await until(() => bot.storeError, 'the disk to fill');
  platform.say(trusted.account, trusted.dm.room, 'during');
  await until(() => bot.logs.some((line) => line.includes('disk')), 'the trouble to be logged');
  expect(platform.unconfirmed).toBe(1);

  bot.storeError = undefined;
  await owner.dm.sees('You said: before', { times: 1 });
  await trusted.dm.sees('You said: during', { times: 1 });
  expect(model.requests).toHaveLength(2);
});

test('a fault in a feature fails that turn plainly, and the next one works', async () => {
  let faults = 1;
  const faulty = (): Feature => ({
    name: 'faulty',
    taking() {
      if (faults-- > 0) throw new Error('boom');
      return undefined;
    },
  });
  const { owner } = await openWorld({ features: [faulty], expectedErrors: /boom/ });
  expect(await owner.dm.asks('one')).toMatch(/Something went wrong inside Errand/);
  expect(await owner.dm.asks('two')).toBe('You said: one\nYou said: two');
});

test('a configured secret reaches neither the model nor a chat', async () => {
  const { owner, model, platform } = await openWorld();
  model.respond(() => `The key is ${model.apiKey}`);
  expect(await owner.dm.asks(`my token is ${platform.token}`)).toBe('The key is [secret hidden]');
  expect(model.requests[0]?.raw).not.toContain(platform.token);
});
