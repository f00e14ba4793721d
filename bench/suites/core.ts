// Errand beside the bare relay on Telegram, with every feature on and default durability.
import { sql } from '../../src/store/database.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { amount, type Figure, medianTime, ratio } from '../figures.ts';
import { member, owner, withRig } from '../rig.ts';
import { compare } from '../workload.ts';

async function firstRequests(): Promise<number[]> {
  const sizes: number[] = [];
  const model = ({ bytes }: { bytes: number }) => `${sizes.push(bytes)}`;
  await withRig({ model, config: { search: { type: 'searxng', baseUrl: 'http://127.0.0.1:1' } } }, async (rig) => {
    rig.start();
    for (const person of [owner, member(0)]) await rig.turn(person, 'Hello');
  });
  return sizes;
}

/** What the disk alone takes for a small commit, of which a turn makes four. */
function flushMs(): Promise<number> {
  return withRig({}, async ({ dataDir }) => {
    const database = openSqlite(dataDir);
    await database.define('CREATE TABLE counts (count INTEGER); INSERT INTO counts VALUES (0)', []);
    let count = 0;
    const commit = () => database.write([sql`UPDATE counts SET count = ${++count}`]);
    // Until the log has been filled once, each flush also has to grow it.
    await medianTime(1000, commit);
    return medianTime(500, commit).finally(database.close);
  });
}

export async function run(): Promise<Figure[]> {
  const { errand, relay } = await compare({});
  const [ownerBytes = Number.NaN, memberBytes = Number.NaN] = await firstRequests();
  return [
    ratio('Turns per second', errand.perSecond, relay.perSecond, 'a second', { atLeast: 0.5 }),
    ratio('One turn alone, median', errand.aloneMs, relay.aloneMs, 'ms'),
    amount('A commit of one row, on this disk', await flushMs(), 'ms'),
    ratio('Memory under load', errand.loadMiB, relay.loadMiB, 'MiB', { atMost: 1.7 }),
    ratio('Memory idle', errand.idleMiB, relay.idleMiB, 'MiB', { atMost: 1.5 }),
    ratio('Start to first reply', errand.startMs, relay.startMs, 'ms', { atMost: 2.5 }),
    amount('CPU added to a turn', errand.cpuMs - relay.cpuMs, 'ms', { atMost: 1.5 }),
    amount("The owner's first request", ownerBytes, 'bytes', { atMost: 6000 }),
    amount("A member's first request", memberBytes, 'bytes', { atMost: 3000 }),
  ];
}
