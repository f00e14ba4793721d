import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';

test('each layer overrides the weaker ones, and a reset restores inheritance', async () => {
  const { owner, group, model, configFile } = await openWorld();
  const seat = owner.in(group.topic('7'));
  const layers = ['global', 'platform', 'type', 'place', 'session'];
  for (const layer of layers) await seat.asks(`/session.set --at ${layer} model local/${layer}`);
  expect(readFileSync(configFile, 'utf8')).toContain('local/global');
  for (const elsewhere of [owner.in(group), owner.dm]) await elsewhere.asks('@bot hello');
  expect(model.requests.map((request) => request.model)).toEqual(['place', 'platform']);
  for (const layer of layers.toReversed()) {
    expect(await seat.asks('/session')).toContain(`model = local/${layer} [${layer}]`);
    await seat.asks(`/session.reset --at ${layer} model`);
  }
});

test('every spelling sets it', async () => {
  const { owner } = await openWorld();
  for (const [line, result] of [
    ['/session set effort low', 'effort is now low'],
    ['/session_set@bot EFFORT High', 'effort is now high'],
    ['/session.set@bot effort=“medium”', 'effort is now medium'],
    ['/session@bot set idleDeleteHours 0.5', 'subtask.idleDeleteHours is now 0.5'],
    ['/session.set unattended no —at type', 'unattended is now off (type layer)'],
    ['/session.set fallbackModels local/a，local/b', 'is now local/a, local/b'],
    ['/session.set fallbackModels []', 'is now (none)'],
    ['/session.set -n Night shift', 'now called Night shift'],
    ['/model local/big', 'model is now local/big'],
    ['/model', 'Model: local/big'],
    ['/model reset', 'inherited again'],
    ['/session.set language zh', 'language is now zh'],
    ['/whoami', '主人'],
  ])
    expect(await owner.dm.asks(line), line).toContain(result);
});

test('a mistake or a missing right is explained, and changes nothing', async () => {
  const { owner, admin, trusted, alice, group, bot } = await openWorld();
  for (const [seat, line, cure] of [
    [owner.dm, '/session.set modle local/x', /Did you mean model\?\nYou can change: model/],
    [owner.dm, '/session.set trigger all', /does not apply here.\nYou can change/],
    [owner.in(group), '/session.set keepDays 3', /could be \S+\.keepDays or \S+\.keepDays/],
    [owner.dm, '/session.set effort extreme', /low, medium/],
    [owner.dm, '/session.set effort', /needs a value/],
    [owner.dm, '/model nowhere/x', /local/],
    [owner.dm, '/session.set --at room effort low', /global, platform, type, place, session/],
    [owner.dm, '/session.set --at place effort low', /no place layer/],
    [alice.in(group), '/model local/x', /needs level 1/],
    [alice.in(group), '/session', /no setting that you may change/],
    [trusted.in(group), '/session.set --at place effort low', /needs level 2/],
    [admin.in(group), '/session.set --at type effort low', /needs the owner/],
    [admin.in(group), '/session.set approvals.escalate everyone', /owner only/],
  ])
    expect(await seat.asks(line), line).toMatch(cure);
  expect(await bot.rows('SELECT * FROM settings')).toEqual([]);
});

test("a reset leaves the owner's settings, and only she loosens the mode", async () => {
  const { owner, trusted, group } = await openWorld({
    config: { authority: { thresholds: { 'setting:permissionMode': 1 } } },
  });
  await owner.in(group).asks('/session.set maxSteps 5');
  for (const line of ['/session.set effort low', '/session.set permissionMode plan', '/session.reset'])
    await trusted.in(group).asks(line);
  for (const line of ['/session.set permissionMode ask', '/session.reset permissionMode'])
    expect(await trusted.in(group).asks(line)).toContain('Only an owner can loosen');
  expect((await owner.in(group).asks('/session')).match(/^.*\[session\]$/gm)).toEqual([
    'maxSteps = 5 [session]',
    'permissionMode = plan [session]',
  ]);
});

test('a short name for a model works wherever a model is set', async () => {
  const { owner, model } = await openWorld({
    config: { modelAliases: { fast: 'local/small' } },
    settings: { model: 'fast' },
  });
  await owner.dm.asks('hello');
  expect(model.requests[0]?.model).toBe('small');
  for (const key of ['model', 'subtask.model', 'fallbackModels'])
    expect(await owner.dm.asks(`/session.set ${key} Fast`)).toContain('is now local/small');
});
