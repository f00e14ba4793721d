// What a release stored must open in every later one. `RECORD_RELEASE=0.2.0 npm test -- released` adds a release.
// upgrade.test.ts opens fuller recordings, with work of every kind under way.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { schemasOf } from '../../src/app.ts';
import { sql } from '../../src/store/database.ts';
import { minuteMs } from '../../src/util/time.ts';
import { backup, restore } from '../cli/backup/kit.ts';
import { call, openWorld } from '../kit/index.ts';
import { create } from '../subtask/support.ts';

const fileOf = (name) => join(import.meta.dirname, 'released', name);
const releases = readdirSync(fileOf('')).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);

const stepsOf = (core) =>
  Object.fromEntries(
    schemasOf(core).map(({ name, steps }) => [
      name,
      steps.map((step) => hash('sha1', typeof step === 'string' ? step : JSON.stringify(step))),
    ]),
  );

/** Always the same moment, so that no stored card has expired. */
async function openInTheFuture() {
  const world = await openWorld();
  await world.bot.advance(Date.UTC(2100, 0, 1) - Date.now());
  return world;
}

if (process.env.RECORD_RELEASE) {
  test('record this release', async () => {
    const world = await openInTheFuture();
    const { owner, alice, group, bot } = world;
    await owner.in(group).asks('/session.set model local/bigger');
    await owner.dm.asks(`/level ${alice.id} 2`);
    await alice.in(group).asks(`@bot ${call('remember', { text: 'The spare key is under the fern' })}`);
    await alice.in(group).asks(`@bot ${call('remind', { at: 'in 10m', text: 'Water the fern' })}`);
    await owner.in(group).asks(`@bot ${create('gardener', 'Count the ferns')}`);
    // The next stand-in starts with no messages, and uses the same ids again.
    await bot.core.store.commit([sql`DELETE FROM seen`, sql`DELETE FROM posted`]);
    await backup(world, fileOf(`${process.env.RECORD_RELEASE}.tar.gz`));
    writeFileSync(fileOf(`${process.env.RECORD_RELEASE}.json`), `${JSON.stringify(stepsOf(bot.core), null, 2)}\n`);
  });
}

describe.each(releases)('release %s', (release) => {
  test('its schema steps are still the first ones, unchanged', async () => {
    const now = stepsOf((await openWorld()).bot.core);
    const then: Record<string, string[]> = JSON.parse(readFileSync(fileOf(`${release}.json`), 'utf8'));
    expect(Object.fromEntries(Object.keys(then).map((name) => [name, now[name]?.slice(0, then[name].length)]))).toEqual(
      then,
    );
  });

  test('its history, setting, level, note, card and timer all go on', async () => {
    const world = await openInTheFuture();
    const { owner, alice, group, bot, model } = world;
    await bot.stop();
    await restore(world, fileOf(`${release}.tar.gz`), { replace: true });
    await bot.start();

    expect(await alice.in(group).asks('/whoami')).toContain('level 2');
    expect(await alice.in(group).asks('/memory')).toContain('under the fern');
    const [card] = await bot.rows('SELECT id FROM cards');
    await owner.dm.asks(`/approve ${card.id}`);
    await group.sees(/Heard:.*gardener.*Count the ferns/s, { times: 1 });
    expect(model.requests.at(-1)).toMatchObject({ model: 'bigger', raw: expect.stringContaining('Water the fern') });
    await bot.advance(11 * minuteMs);
    await group.sees('⏰ Water the fern', { times: 1 });
  });
});
