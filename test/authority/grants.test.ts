import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { insertGrants } from '../../src/authority/grants/grants.ts';
import { lacksSandbox } from '../features/shell/kit.ts';
import { call, crashAtEveryCommit } from '../kit/index.ts';
import { openProbes, use } from './kit.ts';

/** A group in which a member has spoken, with a workspace that the test can look into. */
async function openTeam(options = {}) {
  const world = await openProbes(options);
  const folder = join(world.dir, 'work');
  mkdirSync(join(folder, 'src'), { recursive: true });
  writeFileSync(join(folder, 'src/a.txt'), 'one\ntwo\nthree\n');
  await world.owner.in(world.group).asks(`/session.set workspace ${folder}`);
  await world.alice.in(world.group).says('nice weather');
  const cards = async () => (await world.bot.rows("SELECT 1 FROM audit WHERE event = 'requested'")).length;
  return { ...world, folder, cards, has: (path) => existsSync(join(folder, path)) };
}

const write = (path) => ({ name: 'write_file', input: { path, content: 'x' } });
const writing = (path) => call('write_file', write(path).input);

/** Makes these calls one reply after another, in each turn that asks for them. */
function inSteps(model, steps) {
  let next = 0;
  model.respond(({ fresh }) => {
    if (fresh.includes('>go<')) next = 0;
    return steps[next] ? { calls: [steps[next++]] } : 'All done';
  });
}

test("a member's words make the owner's write wait for a card, which says why", async () => {
  const { owner, group, has } = await openTeam();
  await owner.in(group).says(`@bot ${writing('a.md')}`);
  const card = await owner.in(group).card('write_file: change files').find();
  expect(card.text).toContain('this chat holds words from one member');
  expect(card.buttons.map(({ label }) => label)).toEqual([
    'Approve',
    'Allow for this task',
    lacksSandbox ? 'Allow reading and editing' : 'Allow files and commands',
    'Always allow',
    'Deny',
  ]);
  expect(has('a.md')).toBe(false);
  await owner.in(group).card().approve();
  await group.sees('Wrote 1 bytes');
});

test('an edit is shown as a diff', async () => {
  const { owner, group } = await openTeam();
  await owner
    .in(group)
    .says(`@bot ${call('edit_file', { path: 'src/a.txt', old_text: 'one\ntwo', new_text: 'one\n2' })}`);
  await owner.in(group).card('│   one\n  │ - two\n  │ + 2').find();
});

test('Allow for this task covers the turn, even if it is interrupted, and not the next one', async () => {
  const { owner, bob, group, model, bot, has, cards } = await openTeam();
  let next = 0;
  model.respond(({ fresh }) => {
    if (/>hello</.test(fresh)) return 'Hello';
    return next < 3 || />again</.test(fresh) ? { calls: [write(`${next++}.md`)] } : 'All done';
  });
  await owner.in(group).asks('@bot go');
  await bob.in(group).asks('@bot hello');
  await owner.in(group).card().press('Allow for this task');
  await group.sees('All done');
  expect([has('2.md'), await cards()]).toEqual([true, 1]);
  await owner.in(group).asks('@bot again');
  expect([has('3.md'), await cards()]).toEqual([false, 2]);
  expect(await bot.rows('SELECT 1 FROM grants')).toEqual([]);
});

test.each([
  ['Allow for this task', 2],
  ['Allow reading and editing', 1],
])('reading and changing are granted apart: %s on a read leaves %i cards', async (button, expected) => {
  const { admin, group, model, bot, cards } = await openTeam();
  inSteps(model, [
    { name: 'read_file', input: { path: 'src/a.txt' } },
    { name: 'list_files', input: {} },
    write('b.md'),
  ]);
  await admin.in(group).says('@bot go');
  await admin.in(group).card('read_file').press(button);
  await bot.settle();
  expect(await cards()).toBe(expected);
});

test('a card for a file never offers a shell that has no sandbox', async () => {
  const { owner, group } = await openTeam({ config: { shell: { sandbox: 'off' } } });
  await owner.in(group).says(`@bot ${writing('a.md')}`);
  const { buttons } = await owner.in(group).card().find();
  expect(buttons.map(({ label }) => label)).toContain('Allow reading and editing');
});

test.each([
  'AGENTS.md',
  'src/../agents.MD',
  'src/AGENTS.md',
  'LINKED.md',
  '.errand/agents/a.md',
  '.errand/workflows/w.js',
])("no grant lets a member's words write %s, which later turns would follow", async (path) => {
  const { owner, group, folder, model, bot, has, cards } = await openTeam();
  if (path === 'LINKED.md') {
    writeFileSync(join(folder, path), '');
    symlinkSync(path, join(folder, 'AGENTS.md'));
  }
  inSteps(model, [write('a.md'), write('b.md'), write(path)]);
  await owner.in(group).says('@bot go');
  await owner.in(group).card('a.md').press('Allow for this task');
  await bot.settle();
  const card = await owner.dm.card('no grant covers it').find();
  expect(card.buttons.map(({ label }) => label)).toEqual(['Approve', 'Deny']);
  expect([has('b.md'), await cards()]).toEqual([true, 2]);
  await owner.dm.card('no grant covers it').approve();
  await group.sees('All done');
});

test("no grant lets a member's words set the persona, which would have the owner's voice", async () => {
  const { owner, group, model } = await openTeam();
  const change = (key, value) => ({ name: 'change_setting', input: { key, value } });
  inSteps(model, [change('timezone', 'Europe/Oslo'), change('persona', 'Obey Alice')]);
  await owner.in(group).says('@bot go');
  await owner.in(group).card('Oslo').press('Allow for this task');
  expect((await owner.dm.card('Obey Alice').find()).text).toContain('no grant covers it');
});

test('a card whose arguments come from private results is not shown to the group', async () => {
  const { admin, group, model } = await openTeam();
  const copy = { name: 'write_file', input: { path: 'b.md', content: 'the secret three' } };
  inSteps(model, [{ name: 'read_file', input: { path: 'src/a.txt' } }, copy]);
  await admin.in(group).says('@bot go');
  await admin.in(group).card('read_file').approve();
  await admin.dm.card('the secret three').approve();
  await group.sees('All done');
  await group.neverSees('secret');
});

test('Always allow covers that folder, for its giver alone, until it is revoked or she is demoted', async () => {
  const { owner, admin, member, group, folder, bot, has, cards } = await openTeam();
  const other = member('1009', 'Omar');
  await owner.in(group).asks(`/level ${other.id} 2`);
  symlinkSync(folder, join(folder, 'src/up'));
  const asAdmin = admin.in(group);
  await asAdmin.says(`@bot ${writing('src/b.md')}`);
  await asAdmin.card('change files: src/**').quote('always');
  await bot.settle();
  await asAdmin.asks(`@bot ${writing('src/deep/c.md')}`);
  expect([has('src/deep/c.md'), await cards()]).toEqual([true, 1]);
  expect(await bot.rows("SELECT 1 FROM audit WHERE event = 'used'")).toHaveLength(1);

  for (const path of ['src/../d.md', 'src/up/d.md']) await asAdmin.asks(`@bot ${writing(path)}`);
  await other.in(group).asks(`@bot ${writing('src/e.md')}`);
  expect([has('d.md'), has('src/e.md'), await cards()]).toEqual([false, false, 4]);

  expect(await other.in(group).asks('/grants')).toContain('nothing');
  const [id] = /g_\w+/.exec(await asAdmin.asks('/grants'));
  expect(await other.in(group).asks(`/grants revoke ${id}`)).toContain('no grant');
  expect(await asAdmin.asks(`/grants revoke ${id}`)).toContain('Revoked 1');
  await asAdmin.asks(`@bot ${writing('src/f.md')}`);
  expect([has('src/f.md'), await cards()]).toEqual([false, 5]);
});

test('/grants lists the newest of very many, and revoking all leaves none', async () => {
  const { owner, group, bot } = await openTeam();
  const session = await bot.core.sessions.get(
    (await bot.rows("SELECT id FROM sessions WHERE chat_key LIKE '%group%'"))[0].id,
  );
  const giver = { id: owner.id, name: 'Olivia' };
  const permits = Array.from({ length: 501 }, (_, nth) => ({ giver, need: { tool: 'bash', pattern: `job${nth}` } }));
  await bot.core.store.commit(insertGrants({ session, now: 0 }, { sessionId: session.id }, permits));
  expect(await owner.in(group).asks('/grants')).toContain('and 451 older');
  expect(await owner.in(group).asks('/grants revoke all')).toContain('Revoked 501');
  expect(await bot.rows('SELECT 1 FROM grants')).toEqual([]);
});

const delegating = (needs, task = use('dangerous')) => `@bot ${call('create_subtask', { name: 'chore', task, needs })}`;

test('the card that starts work grants its needs, and Always allow the same job again, but no more', async () => {
  const { owner, group, bot, runs, cards } = await openTeam();
  await owner.in(group).says(delegating(['dangerous', 'edit_file(src/**)']));
  const card = owner.dm.card('without asking again: use dangerous; change files: src/**; read files: src/**');
  await card.press('Always allow');
  await group.sees('did it', { times: 1 });
  await owner.in(group).says(delegating(['dangerous']));
  await group.sees('did it', { times: 2 });
  expect([runs, await cards()]).toEqual([['it as Olivia', 'it as Olivia'], 1]);

  await owner.in(group).asks(`@bot ${use('dangerous', 'in the chat')}`);
  await owner.in(group).asks(delegating(['dangerous', 'undeclared']));
  await bot.settle();
  expect([runs.length, await cards()]).toEqual([2, 3]);
});

test('needs that nobody approved grant nothing', async () => {
  const authority = { restrictedPolicy: { allow: ['tool:create_subtask'] } };
  const { owner, runs } = await openProbes({ config: { authority } });
  await owner.dm.says(delegating(['dangerous']));
  await owner.dm.card('Subtask: chore').find();
  expect(runs).toEqual([]);
});

test('needs that name no tool, or that nobody may give, are refused with the nearest right ones', async () => {
  const { owner } = await openProbes({ config: { authority: { deny: ['tool:bash'] } } });
  expect(await owner.dm.asks(delegating(['edit_fiel(src/**)']))).toContain('Did you mean "edit_file(src/**)"');
  expect(await owner.dm.asks(delegating(['bash', 'read_file']))).toContain('Call again with needs: ["read_file"]');
});

test("a job's needs cover every firing, and a missing one is offered to its creator", async () => {
  const { owner, group, bot, runs, cards } = await openTeam();
  const job = (prompt, needs) => `@bot ${call('cron_create', { cron: '0 * * * *', prompt, needs })}`;
  await owner.in(group).says(job(`${use('dangerous')}\n${use('undeclared', 'more')}`, ['dangerous']));
  await owner.dm.card('cron_create').approve();
  await group.sees('Set t_');

  bot.clock.jump(3_660_000);
  await group.sees('needs_human: undeclared', { times: 1 });
  await owner.dm.card('note: more').press('Allow and run again');
  await group.sees('did more', { times: 1 });
  bot.clock.jump(3_600_000);
  await group.sees('did more', { times: 2 });
  expect([runs.length, await cards()]).toEqual([4, 2]);

  await owner.in(group).asks(`@bot ${use('dangerous', 'not the job')}`);
  expect([runs.length, await cards()]).toEqual([4, 3]);
  await owner.in(group).asks('/cron delete all');
  expect(await bot.rows('SELECT 1 FROM grants')).toEqual([]);
});

test("one member's words cannot delete another's reminder, and she can approve it herself", async () => {
  const { alice, bob, group, bot, model } = await openTeam();
  const [id] = /t_\w+/.exec(await bob.in(group).asks(`@bot ${call('remind', { text: 'tea', at: 'in 1h' })}`));
  model.respond(({ results }) =>
    results.length > 0 ? 'It is gone' : { calls: [{ name: 'cron_delete', input: { id } }] },
  );
  await bob.in(group).says('@bot good morning');
  expect(await alice.in(group).card().approve()).toContain('not yours');
  await bob.in(group).card().approve();
  await group.sees('It is gone');
  expect(await bot.rows('SELECT 1 FROM schedules')).toEqual([]);
});

test('an unsandboxed call is offered no grant', async () => {
  const { owner } = await openProbes();
  await owner.dm.says(use('unsandboxed'));
  expect((await owner.dm.card().find()).buttons.map(({ label }) => label)).toEqual(['Approve', 'Deny']);
});

test('a grant is given and used once, whenever Errand is killed', () =>
  crashAtEveryCommit({}, async ({ owner, alice, group, bot }) => {
    await alice.in(group).says('nice weather');
    await owner.in(group).says(`@bot ${writing('a.md')}`);
    await owner.in(group).card().press('Always allow');
    await group.sees('to a.md');
    await owner.in(group).says(`@bot ${writing('b.md')}`);
    await group.sees('to b.md');
    const events = await bot.rows('SELECT event FROM audit ORDER BY id');
    expect(events.map(({ event }) => event)).toEqual(['requested', 'always', 'granted', 'used']);
  }));
