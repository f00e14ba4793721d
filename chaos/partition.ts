// `unshare --net tsx chaos/partition.ts [--seconds 1]`: a worker loses PostgreSQL in mid-turn, but still reaches its
// model. The partition lasts until the others have done its work, and for at least that many seconds.
import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fleet, type Machine } from '../test/cluster/fleet.ts';
import { PostgresServer } from '../test/kit/postgres.ts';
import { until } from '../test/kit/until.ts';
import { audit } from './ledger.ts';
import { FarHost } from './network.ts';
import { readOptions } from './options.ts';
import { Sends } from './sends.ts';
import { groupAt, transcriptOf, Workload, workloadConfig } from './workload.ts';

/** What the manual promises. */
const takeoverMs = 15_000;
const patienceMs = 90_000;

const { seconds: leastSeconds } = readOptions({ seconds: 1 });
const host = await FarHost.open();
const server = await PostgresServer.open();
appendFileSync(join(server.dir, 'pg_hba.conf'), `host all all ${FarHost.address}/32 trust\n`);
await server.crash();
await server.start();

/** `session` is the first mark in a request, and `errand` is that mark's number. */
const calls: { machine: Machine; session: string; errand: number; at: number }[] = [];
let cut: (typeof calls)[number] | undefined;

const fleet = await Fleet.open({
  ...workloadConfig,
  database: await server.createDatabase(),
  model(request, machine) {
    const [session, , n] = /(ask|card)-(\d+)\./.exec(transcriptOf(request)) ?? [];
    if (session) calls.push({ machine, session, errand: Number(n), at: performance.now() });
    // The answer tells a subtask to run its command, which the worker must not do once it is cut off.
    if (!cut && machine === worker && session?.startsWith('card')) {
      host.cutOff(server.port);
      cut = calls.at(-1);
    }
    return workload.answer(request);
  },
});
const workload: Workload = new Workload(fleet);
const worker: Machine = await fleet.add('worker');
worker.wrapper = host.wrapper;

/** Any process may take an errand, so more are asked for until the wanted call has been made. */
function askUntil<Found>(look: () => Found | undefined, what: string): Promise<Found> {
  const askMore = async () => {
    for (const kind of ['subtask', 'command'] as const) workload.ask(kind, groupAt(workload.errands.length));
    await sleep(1000);
    return look();
  };
  return until(askMore, what, patienceMs);
}

try {
  await fleet.run('start');
  await worker.start();
  const sends = await Sends.watch(fleet);

  const victim = await askUntil(() => cut, 'the worker to run a subtask');
  const isResumed = ({ session, machine, at }: typeof victim) =>
    session === victim.session && machine !== worker && at > victim.at;
  const resumed = await askUntil(() => calls.find(isResumed), 'the subtask to move');
  assert.deepEqual((await audit(workload, sends, patienceMs)).faults, []);
  await sleep(Math.max(victim.at + leastSeconds * 1000 - performance.now(), 0));

  host.heal();
  const healedAt = performance.now();
  const firstNew = workload.errands.length;
  const isNew = ({ machine, errand }: typeof victim) => machine === worker && errand >= firstNew;
  const back = await askUntil(() => calls.find(isNew), 'the worker to take new work');
  const ledger = await audit(workload, sends, patienceMs);

  const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
  console.log(`A worker was cut off from PostgreSQL for ${seconds(healedAt - victim.at)}.
Its subtask moved after ${seconds(resumed.at - victim.at)}. It took new work ${seconds(back.at - healedAt)} after the partition healed.

${ledger.table}`);
  assert.deepEqual(ledger.faults, []);
  assert.equal(ledger.givenUp, 0);
  assert.ok(resumed.at - victim.at < takeoverMs, 'The subtask moved too late.');
  assert.ok(worker.isRunning, 'The worker exited.');
  assert.doesNotMatch(fleet.log, /^\s+at /m);
} catch (error) {
  console.error(fleet.log);
  throw error;
} finally {
  await fleet.close();
  await server.close();
  host.close();
}
