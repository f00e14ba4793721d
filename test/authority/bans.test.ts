// What a ban, a demotion or a closed door does to work that is already under way.
import { expect, test } from 'vitest';
import { setLevel } from '../../src/authority/authority.ts';
import { sql } from '../../src/store/database.ts';
import { hourMs } from '../../src/util/time.ts';
import { photo } from '../features/media/files.ts';
import { script } from '../features/workflow/kit.ts';
import { call, crashAtEveryCommit, puppet, until } from '../kit/index.ts';
import { create, helpersFor, hold, open, together, withProps } from '../subtask/support.ts';

const byThemselves = { level: 1, confirm: false };
const thresholds = { 'tool:create_subtask': byThemselves, 'tool:run_workflow': byThemselves };
const config = { authority: { thresholds } };

/** Holds back the model's answers to requests that have just been given this word. */
function slowOn({ model }, word: string) {
  let release = () => {};
  const released = new Promise<void>((go) => {
    release = go;
  });
  model.respond(async (request) => {
    if (request.fresh.includes(word)) await released;
    return puppet(request);
  });
  return { release, asked: () => until(() => model.requests.some(({ fresh }) => fresh.includes(word)), word) };
}

test.each(['', ' --here'])('a ban%s ends their subtasks, workflows, jobs, timers and settings', async (where) => {
  const { owner, trusted, admin, group, bot, statuses, release, chatRequests } = await open({ config });
  const seat = trusted.in(group);
  await seat.asks('/session.set persona You are a pirate');
  await admin.in(group).asks('/session.set effort low');
  await seat.asks(`@bot ${create('theirs', together(create('below', hold)))}`);
  await seat.asks(`@bot ${call('run_workflow', { script: script(`await agent('${hold}', { label: 'agent' });`) })}`);
  await seat.asks(`@bot ${together(call('chore', { kind: 'job' }), call('remind', { at: 'in 10m', text: 'ping' }))}`);
  await admin.in(group).asks(`@bot ${create('other', hold)}`);

  expect(await owner.in(group).asks(`/level ${trusted.id} -1${where}`)).toContain('is stopped');
  expect(await statuses()).toEqual({ theirs: 'stopped', below: 'stopped', agent: 'stopped', other: 'active' });
  for (const left of ['chores', 'schedules', "errand_work WHERE kind = 'workflow' AND ended_at IS NULL"])
    expect(await bot.rows(`SELECT 1 FROM ${left}`), left).toEqual([]);
  await release('other');
  await bot.advance(hourMs);
  expect(group.texts.filter((text) => /Heard|⏰/.test(text))).toEqual([expect.stringContaining('name="other"')]);
  expect(group.texts.join()).not.toMatch(/name="theirs"/);
  expect(chatRequests().at(-1)?.system).not.toContain('pirate');
  expect(await owner.in(group).asks('/session effort')).toContain('effort = low');
});

test('a ban in one group leaves what they have elsewhere', async () => {
  const { owner, trusted, group, statuses } = await open({ config });
  await trusted.dm.asks('/session.set persona You are a pirate');
  await trusted.dm.asks(create('private', hold));
  await owner.in(group).asks(`/level ${trusted.id} -1 --here`);
  expect(await statuses()).toEqual({ private: 'active' });
  expect(await trusted.dm.asks('/session persona')).toContain('pirate');
});

test("their queued message never reaches the model, and someone else's turn is not disturbed", async () => {
  const world = await open();
  const { owner, alice, bob, group, model } = world;
  const slow = slowOn(world, 'ponder');
  await bob.in(group).says('@bot ponder');
  await slow.asked();
  await alice.in(group).says('@bot rude words');
  await owner.dm.says(`/level ${alice.id} -1`);
  slow.release();
  await group.sees('ponder', { times: 1 });
  expect(model.requests).toHaveLength(1);
});

test.each(['by command', 'in the same moment as it began'])('their turn is stopped and forgotten: %s', async (how) => {
  const world = await open();
  const { owner, alice, bob, group, model, bot } = world;
  const slow = slowOn(world, 'rude');
  await alice.in(group).says('@bot rude words');
  await slow.asked();
  if (how === 'by command') await owner.dm.asks(`/level ${alice.id} -1`);
  else await bot.core.store.commit([setLevel(alice.id, -1)]);
  slow.release();
  await group.neverSees('rude');
  await bob.in(group).asks('@bot hello');
  expect(model.requests.at(-1)?.raw).not.toContain('rude');
});

test('those who shared the turn are told that it was stopped', async () => {
  const world = await open();
  const { owner, alice, bob, group } = world;
  const slow = slowOn(world, 'first');
  await bob.in(group).says('@bot first');
  await slow.asked();
  await bob.in(group).says(`@bot ${call('ask_user', { question: 'Which?' })}`);
  await alice.in(group).says('@bot me too');
  slow.release();
  await bob.in(group).card('Which?').find();
  await owner.dm.asks(`/level ${alice.id} -1`);
  await group.sees('someone in this turn was banned', { times: 1 });
});

test('their waiting photo is shown to no model', async () => {
  const world = await open({ settings: { 'vision.model': 'local/eyes' } });
  const { owner, alice, bob, group, model, bot } = world;
  const slow = slowOn(world, 'ponder');
  await bob.in(group).says('@bot ponder');
  await slow.asked();
  await alice.in(group).says('@bot look', { files: [photo] });
  await until(
    async () => (await bot.rows("SELECT 1 FROM inbox WHERE mail LIKE '%media.read%'")).length > 0,
    'the download',
  );
  await owner.dm.says(`/level ${alice.id} -1`);
  await owner.dm.sees('banned');
  slow.release();
  await group.sees('ponder', { times: 1 });
  expect(model.requests).toHaveLength(1);
});

test('the answer names a setting whose author was never noted', async () => {
  const { owner, trusted, group, bot } = await open();
  await trusted.in(group).asks('/session.set persona You are a pirate');
  await bot.core.store.commit([sql`UPDATE settings SET set_by = NULL`]);
  await bot.restart();
  expect(await owner.in(group).asks(`/level ${trusted.id} -1 --here`)).toContain('leaves out values of persona');
});

test('their cards are closed', async () => {
  const { owner, admin, group, bot } = await open({ settings: { 'approvals.escalate': 'everyone' } });
  await admin.in(group).asks(`@bot ${call('launch')}`);
  await admin.in(group).asks('/clear');
  expect(await bot.rows('SELECT 1 FROM cards')).toHaveLength(2);
  await owner.dm.asks(`/level ${admin.id} -1`);
  expect(await bot.rows('SELECT 1 FROM cards')).toEqual([]);
  await group.neverSees('launched');
});

test('a ban holds through a crash at any commit', () =>
  crashAtEveryCommit(withProps({ config }), async (world) => {
    const { owner, trusted, bot } = world;
    await trusted.dm.asks(create('theirs', hold));
    await owner.dm.asks(`/level ${trusted.id} -1`);
    await bot.settle();
    expect(await helpersFor(world).statuses()).toEqual({ theirs: 'stopped' });
    await trusted.dm.neverSees('Heard');
  }));
