// Mixes every operation without letting the bot rest in between, and then audits what the parent was told.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { workspacePath } from '../../src/features/workspace/workspace.ts';
import { defineAction } from '../../src/session/actions.ts';
import { sql } from '../../src/store/database.ts';
import { hourMs } from '../../src/util/time.ts';
import { call, openWorld, puppet, until } from '../kit/index.ts';
import { textOf } from '../standins/model.ts';
import { makeRepository, worktreesIn } from './repository.ts';
import { create, helpersFor, withProps } from './support.ts';

const clear = defineAction('audit.clear');

/** Keeps its own account of the runs that ended, of what was removed on purpose, and of the worktrees that changed. */
const audit = (edited: string[]) => (core) => ({
  name: 'audit',
  schema: [
    'CREATE TABLE ended (id TEXT, run INTEGER, report TEXT, PRIMARY KEY (id, run)); CREATE TABLE removed (id TEXT)',
  ],
  handlers: [
    clear.handledBy(async (scope) => {
      const effects = [sql`INSERT INTO removed SELECT id FROM ended`];
      for (const feature of core.features) if (feature.name === 'subtask') effects.push(...feature.clearing(scope));
      for (const { id } of await core.sessions.children(scope.session.id))
        effects.push(sql`INSERT INTO removed VALUES (${id})`, ...(await core.sessions.remove(id)));
      return effects;
    }),
  ],
  toolOutput: ({ call }, text) =>
    call.name === 'delete_subtask'
      ? { text, effects: [sql`INSERT INTO removed VALUES (${call.input.id})`] }
      : undefined,
  beforeModel(scope) {
    const folder = workspacePath(core.config, scope);
    if (!scope.session.name.startsWith('edit') || !folder.includes('agent-') || !existsSync(folder)) return;
    writeFileSync(join(folder, 'new.txt'), '');
    edited.push(folder);
  },
  turnEnded: ({ session }) => [
    sql`INSERT INTO ended SELECT id, run, report FROM subtasks JOIN errand_work USING (id) WHERE id = ${session.id} AND session_id = root_id AND status <> 'active' ON CONFLICT DO NOTHING`,
  ],
});

/** A child answers with the last token that it was given, after holding or delegating if the token says so. */
function model(request) {
  if (!request.tools.includes('report_to_parent')) return puppet(request);
  const token =
    request.messages
      .map(textOf)
      .join()
      .match(/(?<=from="parent">)[^<]+/g)
      ?.at(-1) ?? '';
  const isNew = request.fresh.includes(token);
  if (isNew && token.includes('slow')) return { calls: [{ name: 'hold' }] };
  if (isNew && token.includes('nest')) return { calls: [{ name: 'create_subtask', input: { task: 'below' } }] };
  return token;
}

const pace = fc.constantFrom('quick', 'quick', 'slow', 'nest');
const operation = fc.record({
  kind: fc.constantFrom(
    ...['create', 'create', 'create', 'follow', 'follow', 'follow', 'say', 'say', 'release', 'release', 'stop', 'halt'],
    ...['wait', 'check', 'check', 'delete', 'clear', 'expire', 'crash', 'edit', 'isolate', 'rest'],
  ),
  pace,
  pick: fc.nat(20),
});

async function play(operations, idleHours: number) {
  const edited: string[] = [];
  const options = withProps({
    model,
    settings: {
      workspace: 'project',
      'subtask.idleDeleteHours': idleHours,
      'subtask.progressLabels': false,
    },
  });
  const world = await openWorld({ ...options, features: [...options.features, audit(edited)] });
  const { bot, owner, dataDir } = world;
  const { subtasks, releasing } = helpersFor(world);
  const project = makeRepository(join(world.dir, 'project'));
  await owner.dm.asks(create('first'));
  const [{ id: chat }] = await bot.rows("SELECT id FROM sessions WHERE kind = 'chat'");
  const releaseAll = async () => {
    for (const { id } of await subtasks()) await bot.core.store.commit(await releasing(id));
  };

  for (const [index, { kind, pace, pick }] of operations.entries()) {
    const children = await bot.rows(
      `SELECT id FROM subtasks JOIN errand_work USING (id) WHERE session_id = '${chat}' ORDER BY id`,
    );
    const id = children[pick % children.length]?.id ?? 'sub_none';
    const token = `${pace}-${index}-end`;
    const words = {
      create: create(`n${index}`, token),
      isolate: create(`n${index}`, token, { isolation: 'worktree' }),
      edit: create(`edit${index}`, token, { isolation: 'worktree' }),
      follow: call('send_to_subtask', { id, message: token }),
      say: `/task ${id} say ${token}`,
      stop: call('stop_task', { id }),
      halt: `/task ${id} stop`,
      wait: call('wait_subtasks'),
      check: call('check_subtask', pick % 2 ? {} : { ids: [id] }),
      delete: call('delete_subtask', { id }),
    }[kind];
    if (words) await owner.dm.says(words);
    if (kind === 'release') await releaseAll();
    if (kind === 'clear') await bot.core.store.commit(clear.post(chat));
    if (kind === 'expire') bot.clock.jump(2 * hourMs);
    if (kind === 'crash') await bot.crashAndRestart();
    if (kind === 'rest') await bot.settle();
  }

  await until(async () => {
    await bot.settle();
    await releaseAll();
    await bot.advance(2 * hourMs);
    return (await subtasks()).length === 0;
  }, 'every subtask to end and expire');
  await owner.dm.asks('done?');

  const journal = await bot.rows(`SELECT events FROM journal WHERE session_id = '${chat}' ORDER BY epoch`);
  const told = journal
    .flatMap(({ events }) => JSON.parse(events))
    .flatMap((event) => {
      if (event.type === 'took') return event.inputs.flatMap(({ source, data }) => (source === 'report' ? [data] : []));
      return event.type === 'result' && event.text.startsWith('{"subtasks"') ? JSON.parse(event.text).subtasks : [];
    });
  const removed = (await bot.rows('SELECT id FROM removed')).map(({ id }) => id);
  const ended = (await bot.rows('SELECT report FROM ended')).map(({ report }) => JSON.parse(report));
  for (const { id, run, status, result } of ended) {
    // Only a notice names its run. A reading is known by its result, which is unique, or by its status.
    const about = told.filter(
      (word) => word.id === id && word.status === status && word.result === result && (word.run ?? run) === run,
    );
    expect(about.filter((word) => word.run).length, `notices of ${id} run ${run}`).toBeLessThan(2);
    if (status === 'completed')
      expect(
        about.slice(1).filter((word) => word.run),
        'a notice after a reading',
      ).toEqual([]);
    if (!removed.includes(id)) expect(about, `word of ${id} run ${run}`).not.toEqual([]);
  }

  expect(await bot.rows('SELECT id FROM sessions')).toEqual([{ id: chat }]);
  expect(await bot.rows("SELECT key FROM inbox WHERE key LIKE 'report:%'")).toEqual([]);
  expect(await bot.rows("SELECT path FROM outputs WHERE path LIKE '%.output'")).toEqual([]);
  const output = join(dataDir, 'output');
  expect(
    existsSync(output) ? readdirSync(output, { recursive: true }).filter((path) => path.includes('sub_')) : [],
  ).toEqual([]);
  expect(worktreesIn(project).sort()).toEqual([...new Set(edited)].sort());
  await world.close();
  return ended.length;
}

test('whatever happens, each run is heard of once and nothing is left behind', { timeout: 600_000 }, async () => {
  let runs = 0;
  const operations = fc.array(operation, { minLength: 12, maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(operations, fc.constantFrom(0, 1), async (chosen, idleHours) => {
      runs += await play(chosen, idleHours);
    }),
    { seed: Number(process.env.SEED ?? 4), numRuns: 8, endOnFailure: true },
  );
  expect(runs).toBeGreaterThan(16);
});
