// Work that a release left under way must finish in every later one. scripts/record-release.js adds a release.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { extract } from 'tar';
import { describe, expect, test } from 'vitest';
import { minuteMs } from '../../src/util/time.ts';
import { reconfigure, restore } from '../cli/backup/kit.ts';
import { freshDatabase } from '../kit/databases.ts';
import { openWorld, puppet, use, type World } from '../kit/index.ts';
import { lacksPostgres, queryPostgres } from '../kit/postgres.ts';
import { git } from '../subtask/repository.ts';
import { groupsOf, recordedAt, recordedConfig, recordedDataDir } from './released/scene.js';

const recordings = join(import.meta.dirname, 'released');
const releases = readdirSync(recordings, { withFileTypes: true }).flatMap((each) =>
  each.isDirectory() ? each.name : [],
);

/** Unpacks a data folder, and makes it look as if the release had written it in this place. */
async function unpackFolder(world: World, archive: string) {
  const { dataDir } = world;
  rmSync(dataDir, { recursive: true });
  mkdirSync(dataDir);
  await extract({ file: archive, cwd: dataDir });
  for (const entry of readdirSync(dataDir, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.name.endsWith('.db')) movePaths(path, dataDir);
    if (!entry.isFile() || entry.name.includes('.db')) continue;
    const text = readFileSync(path, 'utf8');
    if (text.includes(recordedDataDir)) writeFileSync(path, text.replaceAll(recordedDataDir, dataDir));
  }
  if (!world.databaseUrl) return;
  const database = await freshDatabase();
  await queryPostgres(database, readFileSync(join(dataDir, 'postgres.sql'), 'utf8'));
  // Spares the test the wait for the old process's locks to run out.
  await queryPostgres(database, 'TRUNCATE bullmq.job, bullmq.dedup, bullmq.dedup_next CASCADE');
  reconfigure(world, { database });
}

function movePaths(file: string, dataDir: string) {
  const sqlite = new Sqlite(file);
  const columns = sqlite.prepare(`SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND c.type = 'TEXT'`);
  for (const [table, column] of columns.raw().all()) {
    const update = `UPDATE "${table}" SET "${column}" = replace("${column}", :from, :to) WHERE instr("${column}", :from)`;
    sqlite.prepare(update).run({ from: recordedDataDir, to: dataDir });
  }
  sqlite.close();
}

/** The puppet, except that the planter uses its grant once more. */
function model(request) {
  const isPlanter = request.system.includes('Your name is "planter"');
  const isUnplanted = isPlanter && !request.raw.includes('Bloom');
  return isUnplanted ? { calls: [{ name: 'create_subtask', input: { task: 'Bloom' } }] } : puppet(request);
}

/** What each group must see, once. */
const endings = {
  reminder: /⏰ Water the fern/,
  cron: /You said: Read the barometer/,
  loop: /You said: Check the kiln/,
  question: /ask_user gave: Olivia .* "Assam"/,
  clear: /Cleared/,
  ownerCard: /"gardener" status="completed".*Count the ferns/,
  memberCard: /read_file gave: .*Oats and figs/,
  muted: /"courier" status="completed".*fetch the parcel/,
  worktree: /"mason" status="completed".*draft\.txt/,
  subtask: /"walker" status="completed".*walk the wall/,
  fork: /"twin" status="completed".*try the gate/,
  grant: /"planter" status="completed".*You said: Bloom/s,
  workflow: /"survey" status="completed".*Count the oaks \+ .*count the elms/,
  job: /Lost: .*<result>kindling/s,
  toolCall: /bash gave: Lost: /,
  modelCall: /You said: SLOW: name a river/,
  attachment: /High water at noon/,
};

describe.each(releases)('work that %s left under way', (release) => {
  test.for([
    ['sqlite', 'folder', 'sqlite'],
    ['sqlite', 'backup', 'sqlite'],
    ['postgres', 'backup', 'sqlite'],
    ['postgres', 'folder', 'postgres'],
    ['postgres', 'backup', 'postgres'],
  ])('finishes, from a %s %s on %s', async ([source, form, database], { skip }) => {
    skip(database === 'postgres' && lacksPostgres);
    const world = await openWorld({ database, model, config: recordedConfig });
    const { owner, trusted, alice, bot, platform } = world;
    const groups = groupsOf(world);
    await bot.stop();
    const archive = join(recordings, release, `${source}-${form}.tar.gz`);
    if (form === 'folder') await unpackFolder(world, archive);
    else expect((await restore(world, archive, { replace: true })).warnings).toEqual([]);
    // A real platform would still know the chats, and would not use its ids twice.
    for (const { room } of [...Object.values(groups), owner.dm]) platform.seen(room);
    platform.nextUpdateId += 10_000;
    platform.chats.lastMessageId += 10_000;
    bot.clock.jump(recordedAt + 2 * minuteMs - bot.clock.now());
    await bot.start();
    await bot.advance(minuteMs);

    const cards = JSON.parse(readFileSync(join(recordings, release, `${source}-cards.json`), 'utf8'));
    await owner.in(groups.question).card(cards.question).press('Assam');
    await owner.in(groups.clear).card(cards.clear).press('Approve');
    await trusted.in(groups.memberCard).card(cards.memberCard).press('Approve');
    await owner.dm.card(cards.ownerCard).press('Approve');
    await bot.advance(minuteMs);
    expect(groups.muted.texts).toEqual([]);
    await owner.in(groups.muted).asks('/unmute');
    await bot.advance(15 * minuteMs);

    for (const [name, ending] of Object.entries(endings)) {
      const found = groups[name].texts.filter((text) => ending.test(text));
      expect.soft(found, groups[name].explain(`${ending}`)).toHaveLength(1);
    }
    expect(groups.unsent.texts).toEqual(['You said: The first letter', 'You said: The second letter']);
    expect(await bot.rows('SELECT 1 FROM cards UNION SELECT 1 FROM errand_dead_letters')).toEqual([]);
    const { requests } = world.model;
    expect(requests.filter(({ raw }) => raw.includes('Count the oaks') && !raw.includes('survey'))).toEqual([]);
    expect(requests.find(({ fresh }) => fresh.includes('try the gate'))?.raw).toContain('The gate code is 4711');
    expect(requests.findLast(({ fresh }) => fresh.includes('dot.png'))?.images).toHaveLength(1);
    const [, worktree = ''] = /in the worktree (\S+),/.exec(groups.worktree.texts.join()) ?? [];
    expect(git(worktree, 'status', '--short')).toBe('?? draft.txt');

    await owner.in(groups.clear).asks('@bot Hello');
    expect(requests.at(-1)?.raw).not.toContain('swordfish');
    expect(await owner.dm.asks('/memory')).toContain('Olivia drinks rooibos');
    const before = requests.length;
    const recall = (query: string) => use(world, alice.in(groups.history), 'recall', { query });
    await alice.in(groups.history).asks('@bot Hello');
    expect(requests[before]?.raw).toContain('They spoke of a heron.');
    expect(await recall('weir')).toContain('A heron stood on the weir');
    expect(await recall('Tarbert')).toContain('The boat is moored');
    expect(await recall('spare key')).toMatch(/type="notes".*under the fern/);
  });
});
