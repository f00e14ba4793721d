// `npx tsx bench/recall.ts [postgres]` times recall in a chat of 100,000 messages among a million. A time runs from the
// model's call to the request that holds its result, so it includes the commits between them.
import { setTimeout as sleep } from 'node:timers/promises';
import { frame } from '../src/session/frame.ts';
import { built, type Database, sql } from '../src/store/database.ts';
import { openPostgres } from '../src/store/postgres.ts';
import { openSqlite } from '../src/store/sqlite.ts';
import { inGroupsOf } from '../src/util/lists.ts';
import { PostgresServer } from '../test/kit/postgres.ts';
import { median } from './figures.ts';
import { member, owner, type RigOptions, withRig } from './rig.ts';
import { madeUpSentence, madeUpWord } from './workload.ts';

const chats = 10;
const messages = 1_000_000;
const firstAt = Date.parse('2025-01-01');

async function fill(database: Database): Promise<void> {
  const ids = await database.all<{ id: string }>(sql`SELECT id FROM sessions`);
  for (const group of inGroupsOf(1000, [...Array(messages).keys()])) {
    const rows = group.flatMap((n) => {
      const at = firstAt + n * 30_000;
      return [ids[n % chats]?.id ?? '', at, at, frame('message', { from: `Member ${n % 7}` }, madeUpSentence())];
    });
    const slots = group.map(() => '(?, ?, ?, ?, 0)');
    await database.write([
      built(`INSERT INTO chat_log (session_id, at, said_at, message, expires) VALUES ${slots}`, rows),
    ]);
  }
  await database.close();
}

const searches: Record<string, () => object> = {
  'A question of twelve words': () => ({ query: madeUpSentence() }),
  'The three commonest words': () => ({ query: [1, 2, 3].map(madeUpWord).join(' ') }),
  'Words that nobody said': () => ({ query: 'saffron risotto' }),
  'A question within most of the year': () => ({ query: madeUpSentence(), since: '2025-01-10' }),
  'A question within an early week': () => ({ query: madeUpSentence(), since: '2025-02-01', until: '2025-02-07' }),
  'A day, read whole': () => ({ since: '2025-03-01', until: '2025-03-01' }),
};

let input = {};
let calledAt = 0;
let tookMs = 0;
const model: RigOptions['model'] = ({ results }) => {
  tookMs = performance.now() - calledAt;
  calledAt = performance.now();
  return results.length > 0 ? 'Done.' : { calls: [{ name: 'recall', input }] };
};

const server = process.argv[2] === 'postgres' ? await PostgresServer.open() : undefined;
const url = await server?.createDatabase();
await withRig({ model, config: { database: url } }, async (rig) => {
  rig.start();
  for (const account of [owner, ...Array.from({ length: chats - 1 }, (_, n) => member(n))])
    await rig.turn(account, '/whoami');
  await rig.stop();
  await fill(url ? await openPostgres(url) : openSqlite(rig.dataDir));
  const startedAt = performance.now();
  rig.start();
  while (!/connected|running/i.test(rig.log)) await sleep(500);
  await rig.turn(owner, '/whoami');
  console.log(`The start that indexed them took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
  await rig.stop();
  rig.start();

  for (const [name, next] of Object.entries(searches)) {
    const times: number[] = [];
    const { cpuMs } = await rig.turn(owner, '/whoami').then(() => rig.usage());
    for (let round = 0; round < 11; round++) {
      input = next();
      await rig.turn(owner, 'Look it up', { until: /^Done/ });
      times.push(tookMs);
      await rig.turn(owner, '/undo');
    }
    const cpu = ((await rig.usage()).cpuMs - cpuMs) / times.length;
    const [first, usual, perTurn] = [times[0] ?? 0, median(times), cpu].map(Math.round);
    console.log(`${name}: first ${first} ms, median ${usual} ms. Errand's CPU time for the whole turn: ${perTurn} ms.`);
  }
}).finally(() => server?.close());
