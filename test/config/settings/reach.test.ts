// A change reaches the work that exists, or its answer says what it leaves out.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resetSettings } from '../../../src/authority/setting-changes/change.ts';
import { permissionMode } from '../../../src/authority/settings.ts';
import { storeSetting } from '../../../src/config/settings/settings.ts';
import { network } from '../../../src/features/shell/settings.ts';
import { model } from '../../../src/session/settings.ts';
import { sql } from '../../../src/store/database.ts';
import { maxDepth } from '../../../src/subtask/settings.ts';
import { dayMs, hourMs } from '../../../src/util/time.ts';
import { openWorkflows } from '../../features/workflow/kit.ts';
import { openWorld } from '../../kit/index.ts';
import { create, hold, open, together } from '../../subtask/support.ts';

async function valueIn({ bot, idOf }, name: string, setting) {
  return (await bot.core.settings.of(await bot.core.sessions.get(await idOf(name)))).get(setting);
}

test.each(['global', 'platform', 'type', 'place', 'session'])(
  'a change on the %s layer reaches subtasks',
  async (layer) => {
    const world = await open();
    const { owner, group, bot, statuses } = world;
    await owner.in(group).asks(`@bot ${together(create('ended'), create('running', create('below', hold)))}`);
    expect(await owner.in(group).asks(`/session.set --at ${layer} shell.network on`)).toContain(
      'already running go on',
    );
    for (const name of ['ended', 'running', 'below']) expect(await valueIn(world, name, network)).toBe(true);
    await owner.in(group).asks(`/session.reset --at ${layer} shell.network`);
    expect(await valueIn(world, 'below', network)).toBe(false);

    await owner.in(group).asks(`/session.set --at ${layer} idleDeleteHours 1`);
    await bot.advance(1.1 * hourMs);
    expect(await statuses()).toEqual({ running: 'active', below: 'active' });
  },
);

test('a deadline moves later too, and comes back with a reset', async () => {
  const { owner, bot, statuses } = await open();
  await owner.dm.asks(create('a'));
  await owner.dm.asks('/session.set idleDeleteHours 100');
  await bot.advance(30 * hourMs);
  expect(await statuses()).toEqual({ a: 'completed' });
  expect(await owner.dm.asks('/session.reset')).toContain('is now 24');
  expect(await statuses()).toEqual({});
});

test('an edit of the config file moves a deadline too', async () => {
  const { owner, bot, statuses, configFile } = await open({ settings: { 'subtask.idleDeleteHours': 48 } });
  await owner.dm.asks(create('a'));
  writeFileSync(configFile, readFileSync(configFile, 'utf8').replace('Hours: 48', 'Hours: 1'));
  await bot.restart();
  await bot.advance(1.1 * hourMs);
  await expect.poll(statuses, { timeout: 5000 }).toEqual({});
});

test('the answer counts what keeps its own value', async () => {
  const { owner, group, bot, use, idOf, statuses } = await open();
  await owner.dm.asks(together(create('own', create('below')), create('plain')));
  await use('set_subtask_setting', { id: await idOf('own'), key: 'idleDeleteHours', value: 24 });
  expect(await owner.dm.asks('/session.set idleDeleteHours 1')).toMatch(/leaves out existing subtasks.*\(1\)/);
  expect(await owner.dm.asks('/model local/big')).toMatch(/leaves out existing subtasks.*\(3\)/);
  const answer = await owner.in(group).asks('/model local/big');
  expect(answer).toContain('local/big');
  expect(answer).not.toContain('leaves out');
  expect(await owner.dm.asks('/session.set --at global model local/new')).toMatch(/chats and groups.*\(2\)/);
  await bot.advance(2 * hourMs);
  expect(await statuses()).toEqual({ own: 'completed', below: 'completed' });
});

test('a subtask that is in mid-turn sees a change at its next step', async () => {
  const { owner, bot, model, requestsOf } = await open();
  await owner.dm.asks('hello');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  model.respond(async ({ tools, results }) => {
    if (results.length > 0) return 'done';
    if (!tools.includes('report_to_parent'))
      return { calls: [{ name: 'create_subtask', input: { task: 'x', name: 'a' } }] };
    const chat = await bot.core.sessions.get(id);
    await bot.core.store.commit([storeSetting('session', chat, 'subtask.enabled', false)]);
    return { calls: [{ name: 'chore', input: { kind: 'timer' } }] };
  });
  await owner.dm.asks('go');
  expect(requestsOf('a').map(({ tools }) => tools.includes('create_subtask'))).toEqual([true, false]);
});

test('an ended workflow is kept for as long as the setting now says', async () => {
  const { owner, bot, run } = await openWorkflows();
  await run('return 1;');
  await owner.dm.asks('/session.set workflow.keepDays 30');
  await bot.advance(8 * dayMs);
  expect(await bot.rows('SELECT 1 FROM workflow_runs')).toHaveLength(1);
  await owner.dm.asks('/session.set workflow.keepDays 2');
  expect(await bot.rows('SELECT 1 FROM workflow_runs')).toEqual([]);
});

test("the copies that release 0.1.0 stored give way, and a subtask's own values stay", async () => {
  const world = await open();
  const { owner, bot, idOf } = world;
  await owner.dm.asks('/session.set shell.network on');
  await owner.dm.asks('/session.set permissionMode auto');
  await owner.dm.asks(create('a'));
  const id = await idOf('a');
  const stored = { 'shell.network': 'true', 'subtask.maxDepth': '2', permissionMode: '"ask"' };
  await bot.core.store.commit(
    Object.entries(stored).map(
      ([key, value]) =>
        sql`INSERT INTO settings (scope, key, value, session_id) VALUES (${`session:${id}`}, ${key}, ${value}, ${id})`,
    ),
  );
  await bot.restart();
  await owner.dm.asks('/session.set shell.network off');
  const values = await Promise.all([network, maxDepth, permissionMode].map((setting) => valueIn(world, 'a', setting)));
  expect(values).toEqual([false, 2, 'ask']);
});

test('a reset says what the value now is', async () => {
  const { owner } = await openWorld();
  await owner.dm.asks('/session.set --at type model local/dms');
  await owner.dm.asks('/model local/big');
  expect(await owner.dm.asks('/session.reset --at type model')).toMatch(/is now local\/test.*session layer still/);
  expect(await owner.dm.asks('/model reset')).toContain('is now local/test');
});

test('no reset leaves a chat without a model', async () => {
  // In a cluster, a reset only uncovers the file's model.
  const configured = await openWorld({ database: 'sqlite' });
  expect(await configured.owner.dm.asks('/session.reset --at global model')).toContain('none to inherit');
  expect(await configured.owner.dm.asks('hello')).toBe('You said: hello');

  const { owner } = await openWorld({ settings: { model: undefined } });
  expect(await owner.dm.asks('/model reset')).toContain('holds no model');
  await owner.dm.asks('/model local/only');
  await owner.dm.asks('/session.set effort low');
  for (const line of ['/model reset', '/session.reset']) expect(await owner.dm.asks(line)).toContain('none to inherit');
  expect((await owner.dm.asks('/session')).match(/^.*\[session\]$/gm)).toEqual(['model = local/only [session]']);
});

test("a reset of a subtask's model gives it its parent's", async () => {
  const world = await open();
  const { owner, bot, idOf } = world;
  await owner.dm.asks(create('a', 'x', { model: 'local/own' }));
  const session = await bot.core.sessions.get(await idOf('a'));
  const { reply, changes } = await resetSettings(bot.core, { people: [owner], session, layer: 'session' }, 'model');
  await bot.core.store.commit(changes);
  expect([reply.en, await valueIn(world, 'a', model)]).toEqual([
    expect.stringContaining('now local/test'),
    'local/test',
  ]);
});
