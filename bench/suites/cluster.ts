// Workers on a durable PostgreSQL. This process holds the platform and serves no queue, so every wake-up crosses over.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type App, startApp } from '../../src/app.ts';
import { loadConfig } from '../../src/config/load.ts';
import { openDeployment } from '../../src/deployment/open.ts';
import { woken } from '../../src/session/inbox.ts';
import { createLog } from '../../src/util/logger.ts';
import { Fleet, type Machine } from '../../test/cluster/fleet.ts';
import { PostgresServer } from '../../test/kit/postgres.ts';
import { amount, type Figure, median, ratio } from '../figures.ts';
import { dmOf, member } from '../rig.ts';

const modelMs = 500;
const slots = 8;
/** Twice what three workers can have in hand, so that no slot waits for a message. */
const chats = 6 * slots;
const seconds = Number(process.env.BENCH_SECONDS ?? 15);

async function startFront(fleet: Fleet): Promise<App> {
  const config = await loadConfig({ file: (await fleet.add('start')).configFile, env: {} });
  const log = createLog({ level: 'error', mask: (text) => text });
  const deployment = await openDeployment(config, log, []);
  return startApp({ config, log, deployment });
}

function turn({ platform }: Fleet, chat: number): Promise<void> {
  const person = member(chat);
  return new Promise((answered) => {
    const stop = platform.onChange((room) => {
      if (room.id !== person.id) return;
      stop();
      answered();
    });
    platform.say(person, dmOf(person), 'Hello');
  });
}

async function turnsPerSecond(fleet: Fleet): Promise<number> {
  const from = performance.now() + 4 * modelMs;
  const to = from + seconds * 1000;
  const ends: number[] = [];
  const keepTalking = async (chat: number) => {
    while (performance.now() < to) ends.push(await turn(fleet, chat).then(() => performance.now()));
  };
  await Promise.all(Array.from({ length: chats }, (_, chat) => keepTalking(chat)));
  return ends.filter((end) => end >= from && end < to).length / seconds;
}

/** User and system time, which Linux counts in hundredths of a second. */
function cpuMs({ pid }: Machine): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11) ?? [];
  return 10 * (Number(user) + Number(system));
}

async function costsSoFar(fleet: Fleet, workers: readonly Machine[]): Promise<{ cpuMs: number; bytes: number }> {
  const [size] = await fleet.rows<{ bytes: number }>(`
    SELECT SUM(pg_total_relation_size(relid)) AS bytes FROM pg_stat_user_tables WHERE schemaname = 'public'`);
  return { cpuMs: workers.reduce((sum, worker) => sum + cpuMs(worker), 0), bytes: size?.bytes ?? Number.NaN };
}

export async function run(): Promise<Figure[]> {
  const server = await PostgresServer.open({ durable: true });
  let think = (): Promise<unknown> => sleep(modelMs);
  const fleet = await Fleet.open({
    database: await server.createDatabase(),
    config: { slots: { chats: slots } },
    settings: { 'limits.turnsPerMinute': 0 },
    model: () => think().then(() => 'Here is a short answer to your question.'),
  });
  let front: App | undefined;
  try {
    front = await startFront(fleet);
    const workers = [await fleet.run('worker')];
    const one = await turnsPerSecond(fleet);
    workers.push(await fleet.run('worker'), await fleet.run('worker'));
    const before = await costsSoFar(fleet, workers);
    let turns = 0;
    think = () => sleep(modelMs).then(() => turns++);
    const three = await turnsPerSecond(fleet);
    const after = await costsSoFar(fleet, workers);

    const turnsEach = 40;
    think = async () => undefined;
    await Promise.all(
      Array.from({ length: chats }, async (_, chat) => {
        for (let round = 0; round < turnsEach; round++) await turn(fleet, chat);
      }),
    );
    const busyMs = ((await costsSoFar(fleet, workers)).cpuMs - after.cpuMs) / (chats * turnsEach);

    const wakesMs: number[] = [];
    let wokenAt = 0;
    front.core.store.on(woken, () => {
      wokenAt = performance.now();
    });
    think = async () => wakesMs.push(performance.now() - wokenAt);
    for (let round = 0; round < seconds * 10; round++) await turn(fleet, round % chats).then(() => sleep(20));

    return [
      ratio(`Three workers against one, ${slots} slots each`, three, one, 'turns a second', { atLeast: 2.7 }),
      amount("From a wake-up to another process's model request, median", median(wakesMs), 'ms', { atMost: 20 }),
      amount("A new worker's CPU time for a plain turn", (after.cpuMs - before.cpuMs) / turns, 'ms'),
      amount('The same afterwards, with a model that answers at once', busyMs, 'ms'),
      amount('What a plain turn adds to the database', (after.bytes - before.bytes) / turns / 1000, 'KB'),
    ];
  } finally {
    await front?.stop();
    await fleet.close();
    await server.close();
  }
}
