// `npx tsx bench/recall.ts sqlite|postgres [FOLDER]` times recall in a chat of 100,000 messages among a million. A time
// runs from the model's call to the request that holds its result, so it includes the commits between them. Building
// the store takes minutes, so one that is built in FOLDER is kept and used again.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { saveVector } from '../src/features/memory/search/vectors.ts';
import { frame } from '../src/session/frame.ts';
import { built, type Database, sql } from '../src/store/database.ts';
import { openPostgres } from '../src/store/postgres.ts';
import { openSqlite, sqliteFile } from '../src/store/sqlite.ts';
import { Store } from '../src/store/store.ts';
import { inGroupsOf } from '../src/util/lists.ts';
import { PostgresServer, queryPostgres } from '../test/kit/postgres.ts';
import { median } from './figures.ts';
import { member, owner, type Rig, type RigOptions, withRig } from './rig.ts';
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

const embedder = 'local/small';
const anyVector = (): number[] => Array.from({ length: 384 }, () => Math.random() - 0.5);

/** Only the owner's chat gets vectors. The other passages are marked as done. */
async function embed(database: Database): Promise<void> {
  const passages = await database.all<{ id: number; terms: string }>(sql`
    SELECT id, terms FROM errand_passages WHERE session_id = (SELECT id FROM sessions WHERE chat_key LIKE ${`%${owner.id}%`})`);
  for (const group of inGroupsOf(1000, passages))
    await new Store(database).commit(group.flatMap((passage) => saveVector(passage, embedder, anyVector())));
  await database.write([sql`UPDATE errand_passages SET embedded_by = ${embedder} WHERE embedded_by = ''`]);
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

const [kind, kept] = process.argv.slice(2);
const folder = kept ? resolve(kept) : mkdtempSync('/var/tmp/errand-recall-');
const [dataDir, serverDir, builtMark] = [join(folder, 'data'), join(folder, 'postgres'), join(folder, 'built')];
const isBuilt = existsSync(builtMark);
if (!isBuilt && existsSync(serverDir)) throw new Error(`${folder} holds half of a store. Delete it.`);
mkdirSync(serverDir, { recursive: true });
// PostgreSQL may run as another user.
chmodSync(folder, 0o755);
const server = kind === 'postgres' ? await PostgresServer.open({ folder: serverDir }) : undefined;
const url = isBuilt ? server?.url('errand_1') : await server?.createDatabase();
const open = async (): Promise<Database> => (url ? openPostgres(url) : openSqlite(dataDir));

async function isIndexed(): Promise<boolean> {
  const query = sql`SELECT 1 FROM chat_log WHERE indexed = 0 LIMIT 1`;
  if (url) {
    const database = await openPostgres(url);
    return (await database.all(query).finally(() => database.close())).length === 0;
  }
  const database = new Sqlite(sqliteFile(dataDir), { readonly: true });
  const row = database.prepare(query.strings.join('')).get();
  database.close();
  return !row;
}

/** Says how long the owner waits for her answers until `isOver`. */
async function meanwhile(rig: Rig, what: string, isOver: () => Promise<boolean> | boolean): Promise<void> {
  const [startedAt, waits] = [performance.now(), [] as number[]];
  do {
    const askedAt = performance.now();
    await rig.turn(owner, '/whoami');
    waits.push(performance.now() - askedAt);
    await sleep(1000);
  } while (!(await isOver()));
  const [seconds, first, usual, longest] = [
    (performance.now() - startedAt) / 1000,
    waits[0] ?? 0,
    median(waits),
    Math.max(...waits),
  ].map(Math.round);
  console.log(
    `${what} took ${seconds} s. A command waited ${first} ms at first, ${usual} ms usually, and ${longest} ms at most.`,
  );
}

async function timeSearches(rig: Rig): Promise<void> {
  // Each stand-in uses the same ids again, and earlier runs must leave the chat no longer.
  const database = await open();
  await database
    .write([sql`DELETE FROM seen`, sql`DELETE FROM posted`, sql`DELETE FROM chat_log WHERE turn IS NOT NULL`])
    .finally(() => database.close());
  rig.model.embed(anyVector);
  rig.start();
  await rig.turn(member(0), 'Look it up', { until: /^Done/ });
  await sleep(3000);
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
  input = {};
  await rig.stop();
}

async function build(rig: Rig): Promise<void> {
  rig.start();
  for (const account of [owner, ...Array.from({ length: chats - 1 }, (_, n) => member(n))])
    await rig.turn(account, '/whoami');
  await rig.stop();
  await fill(await open());
  rig.start();
  await meanwhile(rig, 'Indexing', isIndexed);
  await rig.stop();
  await embed(await open());
  // A store of this age would have been vacuumed.
  if (url) await queryPostgres(url, 'VACUUM ANALYZE');
  writeFileSync(builtMark, '');
}

const optionsWith = (settings = {}): RigOptions => ({
  model,
  config: { database: url, dataDir },
  settings: { 'limits.commandsPerMinute': 1e9, ...settings },
});

try {
  if (!isBuilt) await withRig(optionsWith(), build);
  await withRig(optionsWith(), timeSearches);
  console.log('With embeddings:');
  await withRig(optionsWith({ 'embedding.model': embedder }), timeSearches);
} finally {
  await server?.stop();
  if (!kept) rmSync(folder, { recursive: true });
}
