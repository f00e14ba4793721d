// The standard workload: a model that answers at once, fifty DMs that each wait for their reply, and the first 2,000
// turns after a start.
import { setTimeout as sleep } from 'node:timers/promises';
import { median, medianTime, timed } from './figures.ts';
import { member, owner, type Rig, type RigOptions, withRig } from './rig.ts';

const chats = 50;
const rounds = Number(process.env.BENCH_ROUNDS ?? 3);
export const question = 'What would you cook tonight with rice, two eggs and a leek?';

export const replied = /^Here is a short answer/;

export async function load(rig: Rig, turnsEach: number): Promise<void> {
  const converse = async (_: unknown, index: number) => {
    for (let turn = 0; turn < turnsEach; turn++) await rig.turn(member(index), question, { until: replied });
  };
  await Promise.all(Array.from({ length: chats }, converse));
}

async function measure(rig: Rig, subject: 'errand' | 'relay') {
  const firstReply = async () => {
    rig.start(subject);
    // Only Telegram keeps a message for a bot that is not connected.
    if (rig.platform.platform !== 'telegram') await rig.platform.connected();
    await rig.turn(owner, question, { until: replied });
  };
  // The first start creates the database, and is not the one that is timed.
  await firstReply();
  await rig.stop();
  // Or the stand-in might take the old connection for the new one.
  await sleep(200);
  const startMs = await timed(firstReply);
  await sleep(2000);
  const idleMiB = (await rig.usage()).mebibytes;

  const turnsEach = 40;
  const before = await rig.usage();
  const loadMs = await timed(() => load(rig, turnsEach));
  const after = await rig.usage();
  const aloneMs = await medianTime(200, (index) =>
    rig.turn(member(chats + (index % 10)), question, { until: replied }),
  );
  const turns = chats * turnsEach;
  return {
    startMs,
    idleMiB,
    aloneMs,
    loadMiB: after.mebibytes,
    perSecond: (turns / loadMs) * 1000,
    cpuMs: (after.cpuMs - before.cpuMs) / turns,
  };
}

type Measures = Awaited<ReturnType<typeof measure>>;

/** Runs the relay and Errand by turns, and gives the median of each measure. */
export async function compare(options: RigOptions): Promise<{ errand: Measures; relay: Measures }> {
  const runs = { relay: [] as Measures[], errand: [] as Measures[] };
  for (let round = 0; round < rounds; round++) {
    for (const subject of ['relay', 'errand'] as const)
      runs[subject].push(await withRig(options, (rig) => measure(rig, subject)));
  }
  const medians = (all: Measures[]) =>
    Object.fromEntries(
      Object.keys(all[0] ?? {}).map((key) => [key, median(all.map((run) => run[key as keyof Measures]))]),
    ) as Measures;
  return { errand: medians(runs.errand), relay: medians(runs.relay) };
}

export const madeUpWord = (rank: number): string =>
  (rank * (rank + 7919)).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));

/** Twelve made-up words out of 50,000, as unevenly used as those of a real language. */
export const madeUpSentence = (): string =>
  Array.from({ length: 12 }, () => madeUpWord(Math.floor(50_000 ** Math.random()))).join(' ');
