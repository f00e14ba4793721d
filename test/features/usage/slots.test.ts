import { expect, test } from 'vitest';
import { Dice } from '../../../chaos/dice.ts';
import { type Claim, Slots, type Ticket } from '../../../src/session/slots.ts';
import { minuteMs } from '../../../src/util/time.ts';
import { call, openWorld, puppet } from '../../kit/index.ts';
import { until } from '../../kit/until.ts';

/** The model answers a message with "slow" in it only once it is let go. */
async function openSlow(slots: { chats?: number; background?: number }, config = {}) {
  const held: (() => void)[] = [];
  const pace = { isSlow: true };
  const world = await openWorld({
    config: { slots, ...config },
    async model(request) {
      if (pace.isSlow && /slow/.test(request.fresh)) await new Promise<void>((go) => held.push(go));
      return puppet(request);
    },
  });
  const letGo = () => {
    pace.isSlow = false;
    for (const go of held.splice(0)) go();
  };
  const opened = (turns: number) =>
    until(async () => (await world.bot.rows('SELECT 1 FROM sessions WHERE busy = 1')).length >= turns, 'the turns');
  return { ...world, held, letGo, opened };
}

test('members who fill the topics of one group leave room for other people and the owner', async () => {
  const { owner, trusted, member, group, held, letGo, opened } = await openSlow({ chats: 8 });
  const topics = Array.from({ length: 12 }, (_, n) => member(`${3000 + (n % 4)}`, 'Hog').in(group.topic(`${n + 2}`)));
  for (const seat of topics) await seat.says('@bot slow');
  await opened(12);
  await until(() => held.length >= 5, "the group's share to be taken");
  for (const seat of [owner.dm, trusted.dm, owner.in(group)]) {
    await seat.says('@bot hello');
    await seat.sees('You said: hello');
  }
  expect(held).toHaveLength(5);
  letGo();
  for (const seat of topics) await seat.sees('You said: slow', { times: 1 });
});

test('a chat that waits for a slot still gets its reminder, and can be stopped and undone', async () => {
  const { alice, trusted, group, bot, model, held, letGo, opened } = await openSlow({ chats: 1 });
  await trusted.dm.asks(call('remind', { text: 'Tea time', at: 'in 1 minute' }));
  await alice.in(group).says('@bot slow');
  await until(() => held.length === 1, 'the slot to be taken');
  await trusted.dm.says('never mind');
  await opened(2);
  const before = trusted.dm.texts.length;
  bot.clock.jump(minuteMs);
  await until(() => trusted.dm.texts.slice(before).join().includes('Tea time'), 'the reminder');
  await trusted.dm.says('/undo');
  await until(() => trusted.dm.texts.length === before + 2, 'the answer to /undo');
  letGo();
  await group.sees('You said: slow', { times: 1 });
  expect(model.requests.map(({ raw }) => raw).join()).not.toContain('never mind');
});

test('crashes while a turn waits for a slot are not held against it', async () => {
  const { alice, trusted, group, bot, held, letGo, opened } = await openSlow({ chats: 1 });
  await alice.in(group).says('@bot slow');
  await trusted.dm.says('slow too');
  await opened(2);
  for (let crash = 1; crash <= 3; crash++) {
    await until(() => held.length >= crash, 'the model call');
    await until(async () => (await bot.rows('SELECT 1 FROM sessions WHERE attempts > 0')).length === 0, 'no suspect');
    await bot.crashAndRestart();
  }
  letGo();
  await group.sees('You said: slow', { times: 1 });
  await trusted.dm.sees('You said: slow too', { times: 1 });
});

test("a member's subtasks leave room for the owner's", async () => {
  const thresholds = { 'tool:create_subtask': { level: 1, confirm: false } };
  const { owner, trusted, model, held, letGo } = await openSlow({ background: 2 }, { authority: { thresholds } });
  // Spelled so that only the children see the word.
  await trusted.dm.says(Array(4).fill('do create_subtask {"task":"\\u0073low"}').join('\n'));
  await until(() => model.requests.some(({ tools }) => tools.includes('report_to_parent')) && held.length, 'a child');
  await owner.dm.says(call('create_subtask', { task: 'quick' }));
  await owner.dm.sees(/Heard:.*You said: quick/s);
  letGo();
});

test.each([1, 2, 3, 4, 5])('slots keep their bounds, and everyone is served in the end (seed %i)', (seed) => {
  const dice = new Dice(seed, 'slots');
  const size = dice.pick([1, 3, 8, 16, 64]);
  const slots = new Slots(size);
  const held = new Map<Ticket, Claim>();
  let served = 0;
  const releaseOne = () => {
    const ticket = dice.pick([...held.keys()]);
    held.delete(ticket);
    served++;
    slots.release(ticket);
  };
  const most = (of: (claim: Claim) => string) => {
    const keys = [...held.values()].filter(({ byOwner }) => !byOwner).map(of);
    return Math.max(0, ...keys.map((key) => keys.filter((other) => other === key).length));
  };
  for (let turn = 0; turn < 300; turn++) {
    const byOwner = dice.below(20) === 0;
    const claim = { place: `${dice.below(3)}`, person: byOwner ? 'owner' : `${dice.below(5)}`, byOwner };
    const ticket: Ticket = { granted: () => void held.set(ticket, claim) };
    const ownerHadNone = ![...held.values()].some((each) => each.byOwner);
    if (slots.request(ticket, claim)) ticket.granted();
    if (byOwner && ownerHadNone) expect(held.has(ticket)).toBe(true);
    expect(held.size).toBeLessThanOrEqual(size + 1);
    expect(most(({ place }) => place)).toBeLessThanOrEqual(Math.ceil((size * 2) / 3));
    expect(most(({ person }) => person)).toBeLessThanOrEqual(Math.ceil(size / 3));
    if (dice.below(2) === 0) releaseOne();
  }
  while (held.size > 0) releaseOne();
  expect(served).toBe(300);
});
