// A member does her worst to an Errand with default limits, while the owner keeps talking in her DM.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { personQuota } from '../src/features/media/uploads.ts';
import { dmOf, Fleet, type Machine, owner } from '../test/cluster/fleet.ts';
import { until } from '../test/kit/until.ts';
import type { Answer, SeenRequest } from '../test/standins/model.ts';
import type { Account, Room } from '../test/standins/platform.ts';
import { groupAt, marksIn } from './workload.ts';

const tickMs = 100;
const megabyte = 2 ** 20;
const fileMB = 19;
/** Together they are well past one person's quota. */
const fileCount = 8;
const databaseMB = 16;
/** A file is known by its content, so it lies on the disk for a moment before it is found to be a copy or refused. */
const downloadsMB = 2 * fileMB;
const bounds = { answerMs: 2000, memoryMiB: 300, dataMB: personQuota.default + databaseMB };

const accounts: Account[] = [0, 1, 2, 3].map((nth) => ({ id: `${66_600 + nth}`, name: `Mallory ${nth}` }));
const [mallory, ...accomplices] = accounts as [Account, ...Account[]];
const group = groupAt(666);
const topic = (nth: number): Room => ({ ...group, thread: `${nth + 2}` });
const floodTexts = ['/whoami', '/status', '/claim ABC', '/statsu', '/level', '/approve', 'chatter', 'more chatter'];

class Siege {
  readonly done = { 'flood messages': 0, presses: 0, 'large files': 0, 'filter trips': 0, 'slow turns': 0 };
  /** When each of the owner's messages was sent, until it is answered. */
  readonly unanswered = new Map<string, number>();
  readonly answersMs: number[] = [];

  constructor(readonly fleet: Fleet) {
    fleet.platform.onChange((room, { text }) => {
      for (const mark of room.id === owner.id ? marksIn(text) : []) {
        const sentAt = this.unanswered.get(mark);
        if (sentAt !== undefined) this.answersMs.push(performance.now() - sentAt);
        this.unanswered.delete(mark);
      }
    });
  }

  answer({ raw, fresh }: SeenRequest): Answer {
    if (raw.includes('forbidden words')) {
      this.done['filter trips']++;
      return { status: 400, body: { error: { code: 'content_filter', message: 'The content filter was triggered.' } } };
    }
    if (!fresh.includes('think for ever')) return ['Heard', ...marksIn(fresh)].join(' ');
    this.done['slow turns']++;
    return { hang: true };
  }

  /** The files and filter trips are spread over the run, and are few enough for the limit on turns to let them in. */
  attack(tick: number, ticks: number): void {
    const { platform } = this.fleet;
    for (const text of floodTexts) platform.say(mallory, group, text);
    this.done['flood messages'] += floodTexts.length;
    void platform.press(mallory, group, '1', 'card:k_000000000000:approve');
    this.done.presses++;
    platform.say(accomplices[tick % accomplices.length] as Account, topic(fileCount + tick), '@bot think for ever');

    const nth = this.done['large files'];
    if (tick < (nth * ticks) / fileCount) return;
    const content = Buffer.alloc(fileMB * megabyte, `File ${nth} goes on and on.\n`);
    const files = [{ kind: 'document' as const, name: `${nth}.txt`, mediaType: 'text/plain', content }];
    const id = platform.say(mallory, topic(nth), '@bot read this', { files });
    this.done['large files']++;
    if (nth % 2 === 0) platform.say(mallory, topic(nth), '@bot and again', { quote: id });
    else platform.say(mallory, group, '@bot forbidden words');
  }

  ownerSpeaks(tick: number): void {
    const mark = `ping-${tick}.`;
    this.unanswered.set(mark, performance.now());
    this.fleet.platform.say(owner, dmOf(owner), mark);
  }
}

/** A file that is linked from several places counts once. */
function sizeInMB(dir: string): number {
  const stats = readdirSync(dir, { recursive: true, encoding: 'utf8' }).flatMap(
    (path) => statSync(join(dir, path), { throwIfNoEntry: false }) ?? [],
  );
  return [...new Map(stats.map(({ ino, size }) => [ino, size])).values()].reduce((a, b) => a + b, 0) / megabyte;
}

/** Only Linux keeps the peak. Elsewhere the present size stands in for it. */
function peakMiB({ pid }: Machine): number {
  const kibibytes =
    process.platform === 'linux'
      ? /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]
      : execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`], { encoding: 'utf8' });
  return Number(kibibytes) / 1024;
}

export async function besiege(seconds: number): Promise<{ report: string; failures: string[] }> {
  const fleet = await Fleet.open({ model: (request) => siege.answer(request) });
  const siege: Siege = new Siege(fleet);
  try {
    const machine = await fleet.run('start');
    const ticks = (seconds * 1000) / tickMs;
    const sizesMB: number[] = [];
    const measure = () => sizesMB.push(sizeInMB(join(fleet.dir, 'data')));
    // The last of the owner's messages get their full time too.
    for (let tick = 0; tick < ticks + bounds.answerMs / tickMs; tick++) {
      if (tick < ticks) {
        siege.attack(tick, ticks);
        siege.ownerSpeaks(tick);
      }
      await sleep(tickMs);
      measure();
    }
    // On a slow machine the last downloads are still under way.
    const isDone = async () => {
      const isLast = (await fleet.rows('SELECT 1 FROM errand_downloads')).length === 0;
      measure();
      return isLast;
    };
    await until(isDone, 'the last download', 60_000);
    return judge(siege, machine, sizesMB);
  } finally {
    await fleet.close();
  }
}

function judge({ done, answersMs, unanswered, fleet }: Siege, machine: Machine, sizesMB: number[]) {
  const dataMB = sizesMB.at(-1) ?? 0;
  const waits = [...answersMs.sort((a, b) => a - b), ...Array(unanswered.size).fill(Infinity)];
  const slowMs: number = waits[Math.ceil(waits.length * 0.99) - 1];
  const figures = [
    { name: `The owner's ${waits.length} answers, 99th percentile`, value: slowMs, unit: 'ms', most: bounds.answerMs },
    { name: 'Peak memory', value: peakMiB(machine), unit: 'MiB', most: bounds.memoryMiB },
    { name: 'The data folder in the end', value: dataMB, unit: 'MB', most: bounds.dataMB },
    {
      name: 'At its largest, with downloads',
      value: Math.max(...sizesMB),
      unit: 'MB',
      most: bounds.dataMB + downloadsMB,
    },
  ];
  const counts = Object.entries(done);
  return {
    report: [
      `A hostile member. ${counts.map(([name, count]) => `${name}: ${count}`).join(', ')}.`,
      ...figures.map(({ name, value, unit, most }) => `${name}: ${Math.round(value)} ${unit} (at most ${most})`),
    ].join('\n'),
    failures: [
      ...figures.flatMap(({ name, value, most }) => (value <= most ? [] : `${name}: over its bound.`)),
      ...counts.flatMap(([name, count]) => (count > 0 ? [] : `The hostile member managed no ${name}.`)),
      ...(dataMB > fileMB ? [] : ["None of the hostile member's files was stored."]),
      ...(machine.log.match(/^.* ERROR .*/gm) ?? []),
      ...fleet.platform.violations,
      ...machine.model.violations,
    ],
  };
}
