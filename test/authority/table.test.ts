import { expect, test } from 'vitest';
import { setLevel } from '../../src/authority/authority.ts';
import { post } from '../../src/session/inbox.ts';
import { noCards } from '../kit/index.ts';
import { arrives, delegate, openProbes, risks, together, use } from './kit.ts';

test('no confirmation, all may: it runs as its participants', async () => {
  const world = await openProbes();
  await together(world, [world.admin, world.trusted], use('sensitive'));
  expect(world.runs).toEqual(['it as Adam+Tara']);
});

test('no confirmation, some may: anyone who could do it alone approves, in the group, for that call only', async () => {
  const world = await openProbes();
  const { admin, trusted, alice, group, runs } = world;
  await together(world, [trusted, alice], use('sensitive'));
  expect(await alice.in(group).card().approve()).toContain('not yours');
  await admin.in(group).card().approve();
  await group.sees('did it', { times: 1 });
  expect(await alice.in(group).asks(`@bot ${use('sensitive', 'again')}`)).toContain('needs level 1');
  expect(runs).toEqual(['it as Adam']);
});

test('dangerous, owners only, on the allow list: it runs', async () => {
  const { owner, group, runs } = await openProbes({ config: noCards });
  await owner.in(group).asks(`@bot ${use('dangerous')}`);
  expect(runs).toEqual(['it as Olivia']);
});

test.each([
  ['alone', {}, []],
  ['with another, even on the allow list', noCards, ['alice']],
])('dangerous, an owner %s: her card goes to her DM and never to the group', async (_, config, others) => {
  const world = await openProbes({ config });
  const { owner, group, runs } = world;
  await together(world, [...others.map((name) => world[name]), owner], use('dangerous', 'the plan'));
  await group.sees('Asking the owner', { times: 1 });
  await group.neverSees(/the plan|dangerous/);
  expect(runs).toEqual([]);
  await owner.dm.card('note: the plan').approve();
  await group.sees('did the plan');
  expect(runs).toEqual(['the plan as Olivia']);
});

test('dangerous or undeclared, no owner: refused, with the cause and the cure', async () => {
  const { admin, owner, group, runs } = await openProbes({ config: noCards });
  for (const name of ['dangerous', 'undeclared'])
    expect(await admin.in(group).asks(`@bot ${use(name)}`)).toMatch(/no owner in this turn.*escalate.*Do what you can/);
  expect([...runs, ...owner.dm.texts]).toEqual([]);
});

test('nobody may: refused, at each level', async () => {
  const { alice, trusted, admin, group, runs } = await openProbes();
  for (const person of [alice, trusted, admin])
    await person.in(group.topic(person.account.id)).asks(`@bot ${risks.map((risk) => use(risk, risk)).join('\n')}`);
  expect(runs.join(', ')).toBe(
    'safe as Alice, safe as Tara, sensitive as Tara, safe as Adam, sensitive as Adam, restricted as Adam',
  );
});

test('escalation asks the owner in the name of the asker, who keeps only her own rights', async () => {
  const { owner, trusted, alice, group, runs } = await openProbes({ settings: { 'approvals.escalate': 'trusted' } });
  expect(await alice.in(group).asks(`@bot ${use('dangerous')}`)).toContain('Refused');
  await trusted.in(group).asks(`@bot ${delegate('chore', use('restricted'))}`);
  await owner.dm.card(`Asked by: Tara (${trusted.id})`).approve();
  await owner.dm.card('Subtask: chore').approve();
  await group.sees('did it');
  expect(runs).toEqual(['it as Tara']);
});

test('thresholds move a level by name or by glob, and deny binds the owner too', async () => {
  const thresholds = { 'tool:dangerous': { level: 1, confirm: false }, 'tool:s*': 2, 'tool:sensitive': 0 };
  const authority = { thresholds, deny: ['tool:restr*', 'command:undo'] };
  const { owner, trusted, group, runs } = await openProbes({ config: { authority } });
  await trusted.in(group).asks(`@bot ${risks.map((risk) => use(risk, risk)).join('\n')}`);
  expect(await owner.dm.asks(use('restricted'))).toContain('authority.deny');
  expect(await owner.dm.asks('/undo')).toContain('turned off for everyone');
  expect(runs).toEqual(['sensitive as Tara', 'dangerous as Tara']);
});

test('a rule that matches nothing is reported at start', async () => {
  const authority = { thresholds: { 'tool:web_fecth*x': 1 }, deny: ['tool:bahs', 'command:s*', 'setting:name'] };
  const { bot } = await openProbes({ config: { authority } });
  expect(bot.logs.filter((line) => line.includes('matches no'))).toEqual([
    expect.stringContaining('authority.thresholds: "tool:web_fecth*x"'),
    expect.stringMatching(/authority.deny: "tool:bahs".*Did you mean "tool:bash"/),
  ]);
});

test('a check that fails to run refuses', async () => {
  const { owner, runs } = await openProbes();
  expect(await owner.dm.asks(use('broken'))).toContain('rights check failed');
  expect(runs).toEqual([]);
});

test('plan runs only read-only tools, and auto holds only in the DM of an owner', async () => {
  const { owner, group, runs } = await openProbes({ settings: { permissionMode: 'auto' } });
  await owner.dm.asks(use('dangerous', 'auto'));
  expect(await owner.in(group).asks(`@bot ${use('dangerous')}`)).toContain('Asking the owner');
  expect(await owner.in(group).asks('/session.set permissionMode auto')).toContain('only in');
  await owner.dm.asks('/session.set permissionMode plan');
  expect(await owner.dm.asks(`${use('safe')}\n${use('look', 'look')}`)).toContain('plan mode');
  expect(runs).toEqual(['auto as Olivia', 'look as Olivia']);
});

test('a subtask obeys the current mode of its root, even for a call that was approved', async () => {
  const { owner, runs } = await openProbes({
    config: { authority: { restrictedPolicy: { allow: ['tool:create*'] } } },
  });
  await owner.dm.asks(delegate('chore', use('dangerous')));
  await owner.dm.asks('/session.set permissionMode plan');
  await owner.dm.card('Subtask: chore').approve();
  await owner.dm.sees('plan mode');
  expect(runs).toEqual([]);
});

test('unattended work is told what it may use, raises no card, and fails with needs_human', async () => {
  const world = await openProbes();
  const { owner, model, runs } = world;
  await owner.dm.asks('hello');
  await arrives(world, `${use('restricted')}\n${use('in_person', 'no')}`, owner, true);
  expect(
    /It may use: [^<]*/.exec(model.requests.at(-1)?.raw ?? '')?.[0].match(/restricted|dangerous|ask_user|in_person/g),
  ).toEqual(['restricted']);
  await arrives(world, use('dangerous'), owner, true);
  await owner.dm.sees('needs_human: dangerous', { times: 1 });
  await owner.dm.neverSees('approval is needed');
  expect(await owner.dm.asks('still there?')).toBe('You said: still there?');
  expect(runs).toEqual(['it as Olivia']);
});

test.each([
  [1, ['it as Tara']],
  [0, []],
])('a call that waited behind another is judged again, at level %i', async (level, expected) => {
  const { trusted, alice, group, bot, runs } = await openProbes();
  await trusted.in(group).asks(`@bot ${use('slow')}\n${use('sensitive')}`);
  await alice.in(group).asks('@bot hello');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  await bot.core.store.commit([setLevel(trusted.id, level), ...post(id, { type: 'resume', call: 'c1' })]);
  await group.sees(level ? 'did it' : 'needs level 1');
  expect(runs).toEqual(expected);
});
