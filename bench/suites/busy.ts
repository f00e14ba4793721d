// A busy server: 200 groups with a year of history, and 1,000 messages a second of which one in fifty addresses the bot.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply, SeenRequest } from '../../test/standins/model.ts';
import { startOneBot } from '../../test/standins/onebot.ts';
import type { Room } from '../../test/standins/platform.ts';
import { age, indexed } from '../aging.ts';
import { amount, type Figure, percentile } from '../figures.ts';
import { member, owner, type Rig, withRig } from '../rig.ts';
import { madeUpSentence, question } from '../workload.ts';

const groups = 200;
const membersEach = 10;
const perSecond = 1000;
const addressedOneIn = 50;
const streamMs = 3000;
const warmUpSeconds = 10;
const seconds = Number(process.env.BENCH_SECONDS ?? 30);
const answer = 'Here is one of the many words of an answer. '.repeat(6);

const groupOf = (index: number): Room => ({ type: 'group', id: `${5000 + (index % groups)}` });
const speakerIn = (index: number) => member((index % groups) * membersEach + Math.floor(Math.random() * membersEach));

/** The moments in the life of one addressed message. */
interface Turn {
  saidAt: number;
  requestedAt: number;
  streamedAt: number;
  repliedAt: number;
}

/** Fills each group's context with five turns, each after twenty overheard messages. */
async function converse(rig: Rig): Promise<void> {
  for (let round = 0; round < 5; round++) {
    const turns = Array.from({ length: groups }, (_, group) => {
      for (let said = 0; said < 20; said++) rig.platform.say(speakerIn(group), groupOf(group), madeUpSentence());
      return rig.turn(speakerIn(group), `@bot ${question}`, { room: groupOf(group) });
    });
    await Promise.all(turns);
  }
}

/** The groups take turns to address the bot, so no turn waits for another in its own chat. */
async function flood(rig: Rig): Promise<{ turns: Turn[]; mebibytes: number; cpuShare: number }> {
  const turns: Turn[] = [];
  const replies: Promise<unknown>[] = [];
  rig.model.respond(({ fresh, tools }: SeenRequest): Reply => {
    const turn = tools.length > 0 ? turns[Number(/Question (\d+)/.exec(fresh)?.[1])] : undefined;
    if (!turn) return { text: answer };
    turn.requestedAt = performance.now();
    const onEnd = () => Object.assign(turn, { streamedAt: performance.now() });
    return { text: answer, chunkDelayMs: streamMs / answer.trim().split(' ').length, onEnd };
  });

  function address(index: number): void {
    const turn = { saidAt: performance.now(), requestedAt: Number.NaN, streamedAt: Number.NaN, repliedAt: Number.NaN };
    turns.push(turn);
    const reply = rig.turn(speakerIn(index), `@bot Question ${index}: ${question}`, { room: groupOf(index) });
    replies.push(reply.then(() => Object.assign(turn, { repliedAt: performance.now() })));
  }

  const first = await rig.usage();
  let last = first;
  let mebibytes = 0;
  const start = performance.now();
  for (let sent = 0; sent < (warmUpSeconds + seconds) * perSecond; sent++) {
    const earlyMs = start + (sent * 1000) / perSecond - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
    const group = Math.floor(Math.random() * groups);
    if (sent % addressedOneIn === 0) address(turns.length);
    else rig.platform.say(speakerIn(group), groupOf(group), madeUpSentence());
    if (sent % perSecond === perSecond - 1) {
      void rig.usage().then((usage) => {
        last = usage;
        mebibytes = Math.max(mebibytes, usage.mebibytes);
      });
    }
  }
  await Promise.all(replies);
  const cpuShare = (last.cpuMs - first.cpuMs) / ((warmUpSeconds + seconds) * 1000);
  return { turns: turns.slice((warmUpSeconds * perSecond) / addressedOneIn), mebibytes, cpuShare };
}

export function run(): Promise<Figure[]> {
  return withRig({ platform: startOneBot, model: () => answer }, async (rig) => {
    const start = async () => {
      rig.start();
      await rig.platform.connected();
      await rig.turn(owner, question);
    };
    const restart = async (meanwhile?: () => void) => {
      await rig.stop();
      meanwhile?.();
      // Or the stand-in might take the old connection for the new one.
      await sleep(200);
      await start();
    };
    await start();
    await converse(rig);
    let stored = 0;
    await restart(() => {
      stored = age(rig, 11);
    });
    await indexed(rig);
    // The process that indexed the whole year is not the one that is measured.
    await restart();

    const { turns, mebibytes, cpuShare } = await flood(rig);
    const before = turns.map(({ saidAt, requestedAt }) => requestedAt - saidAt);
    const after = turns.map(({ streamedAt, repliedAt }) => repliedAt - streamedAt);
    return [
      amount('Stored messages', stored, ''),
      amount('Added before the request, median', percentile(before, 50), 'ms'),
      amount('The same at the 99th percentile', percentile(before, 99), 'ms', { atMost: 20 }),
      amount('Added after the reply, median', percentile(after, 50), 'ms'),
      amount('The same at the 99th percentile', percentile(after, 99), 'ms', { atMost: 20 }),
      amount('Memory, at most', mebibytes, 'MiB', { atMost: 250 }),
      amount('CPU', cpuShare * 100, '% of a core'),
    ];
  });
}
