import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { notice } from '../../src/session/frame.ts';
import { pauseUntil } from '../../src/session/hooks.ts';
import { Store } from '../../src/store/store.ts';
import { inBoth } from '../../src/util/text.ts';
import { TestClock } from '../kit/clock.ts';
import { call, noCards, openWorld } from '../kit/index.ts';

/** Holds the stack of each call of a registering method, until its disposer has run or its timer has fired. */
function track(prototype, method: 'on' | 'at'): Set<Error> {
  const open = new Set<Error>();
  const register = prototype[method];
  const spy = vi.spyOn(prototype, method).mockImplementation(function (this: unknown, when, callback: () => void) {
    const origin = new Error(`${method} was not undone`);
    open.add(origin);
    const fire = () => {
      open.delete(origin);
      callback();
    };
    const dispose = register.call(this, when, method === 'at' ? fire : callback);
    return () => {
      open.delete(origin);
      dispose();
    };
  });
  onTestFinished(() => spy.mockRestore());
  return open;
}

test('stopping leaves no listener and no timer behind, in each of two lives', async () => {
  const listeners = track(Store.prototype, 'on');
  const timers = track(TestClock.prototype, 'at');
  const { owner, bot } = await openWorld({ config: noCards, settings: { 'subtask.gatherMs': 0 } });
  for (const times of [1, 2]) {
    await owner.dm.says(call('create_subtask', { task: `Count to ${times}` }));
    await owner.dm.sees('status="completed"', { times });
    expect(Math.min(listeners.size, timers.size)).toBeGreaterThan(0);
    await bot.stop();
    expect([...listeners, ...timers].map(({ stack }) => stack)).toEqual([]);
    await bot.start();
  }
});

describe.for([
  ['one order', (list) => list],
  ['the other', (list) => list.toReversed()],
])('answers to beforeModel, in %s', ([, arrange]) => {
  const open = (...hooks) =>
    openWorld({ features: arrange(hooks.map((beforeModel, nth) => () => ({ name: `feature${nth}`, beforeModel }))) });
  const noting = (name: string) => (scope) => [
    {
      type: 'note',
      topic: name,
      text: notice(
        name,
        `${name} saw ${Object.keys(scope.state.shown).filter((topic) => /^(left|right)$/.test(topic)).length}`,
      ),
    },
  ];
  const failing = () => [{ type: 'ending', ending: { outcome: 'failed', reason: inBoth('Refused') } }];

  test('are all made from the same state', async () => {
    const { owner, model } = await open(noting('left'), noting('right'));
    await owner.dm.asks('Hello');
    expect(model.requests[0].raw).toContain('left saw 0');
    expect(model.requests[0].raw).toContain('right saw 0');
  });

  test('end the turn in the gravest way', async () => {
    const { owner, model } = await open(failing, () => [{ type: 'ending', ending: { outcome: 'done', text: 'Fine' } }]);
    expect(await owner.dm.asks('Hello')).toContain('Refused');
    expect(model.requests).toEqual([]);
  });

  test('pause the turn before they end it', async () => {
    const pausing = ({ session, state, now }) => (state.turn.pausedUntil ? [] : pauseUntil(session, now + 60_000));
    const { owner, bot } = await open(failing, pausing);
    await owner.dm.says('Hello');
    await owner.dm.neverSees('Refused');
    await bot.advance(60_000);
    await owner.dm.sees('Refused', { times: 1 });
  });
});

test("a fork's prefix is found again in a journal that holds it under its old name", async () => {
  const { owner, bot } = await openWorld({ config: noCards, settings: { 'subtask.gatherMs': 0 } });
  await owner.dm.says(call('create_subtask', { task: 'Count', agent: 'fork' }));
  await owner.dm.sees('status="completed"');
  await bot.settle();
  const named = () => bot.rows("SELECT events FROM journal WHERE events LIKE '%fork.prefix%'");
  const before = await named();
  expect(before).toHaveLength(1);
  const { database } = bot.core.store;
  await database.define("UPDATE journal SET events = REPLACE(events, 'errand_fork.prefix', 'subtask.prefix')", []);
  const steps = bot.core.features.flatMap(({ schema = [] }) => schema);
  await database.define(steps.filter((step) => String(step).includes('fork.prefix')).join(), []);
  expect(await named()).toEqual(before);
});
