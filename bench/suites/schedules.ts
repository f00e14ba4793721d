// Timers that are not due must cost nothing, and one that is due must fire on time among them.
import { setTimeout as sleep } from 'node:timers/promises';
import { call, puppet } from '../../test/kit/puppet.ts';
import { amount, type Figure, median } from '../figures.ts';
import { dmOf, member, owner, type Rig, withRig } from '../rig.ts';

const people = 200;
/** The most that one trusted person may have in a chat. */
const remindersEach = 50;
const idleMs = 10_000;
const firings = 11;

/** From a fresh start, and after the work that a start leaves to the garbage collector. */
async function idleCpuMsPerSecond(rig: Rig): Promise<number> {
  await rig.stop();
  rig.start();
  await rig.turn(owner, 'Hello');
  await sleep(idleMs);
  const before = await rig.usage();
  await sleep(idleMs);
  return (((await rig.usage()).cpuMs - before.cpuMs) / idleMs) * 1000;
}

async function setReminders(rig: Rig): Promise<void> {
  const calls = Array.from({ length: remindersEach }, (_, day) => call('remind', { at: `${day + 1}d`, text: 'x' }));
  for (let index = 0; index < people; index++) {
    await rig.turn(owner, `/level telegram:${member(index).id} 1`);
    const { text } = await rig.turn(member(index), calls.join('\n'), { until: /^set / });
    if (text !== `set ${remindersEach}`) throw new Error(`Only some reminders were set: ${text}`);
  }
}

/** Until the platform has the reminder. */
async function latenessMs(rig: Rig): Promise<number> {
  const dueAt = Math.ceil(Date.now() / 1000) * 1000 + 1000;
  await rig.turn(owner, call('remind', { at: new Date(dueAt).toISOString(), text: 'ring' }), { until: /^set 1/ });
  await rig.next(dmOf(owner), /ring/);
  return Date.now() - dueAt;
}

const model: typeof puppet = (request) => {
  const answer = puppet(request);
  return typeof answer === 'string' ? `set ${answer.match(/\bt_[0-9a-f]+/g)?.length ?? 0}` : answer;
};

export function run(): Promise<Figure[]> {
  return withRig({ model }, async (rig) => {
    const without = await idleCpuMsPerSecond(rig);
    await setReminders(rig);
    const among = await idleCpuMsPerSecond(rig);
    const late: number[] = [];
    while (late.length < firings) late.push(await latenessMs(rig));
    return [
      amount('Idle CPU with no timer', without, 'ms a second'),
      amount('Idle CPU that 10,000 pending timers add', Math.max(among - without, 0), 'ms a second', { atMost: 1 }),
      amount('A reminder among them is late by, median', median(late), 'ms', { atMost: 50 }),
      amount(`The latest of ${firings}`, Math.max(...late), 'ms', { atMost: 50 }),
    ];
  });
}
