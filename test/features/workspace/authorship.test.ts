import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { recordingWrites } from '../../../src/features/shell/writing.ts';
import { saidBy } from '../../../src/session/origin.ts';
import { call, crashAtEveryCommit, openWorld, until } from '../../kit/index.ts';
import { makeRepository } from '../../subtask/repository.ts';
import { held, lacksSandbox } from '../shell/kit.ts';

const config = {
  authority: { restrictedPolicy: { allow: ['tool:bash', 'tool:create_subtask', 'tool:run_workflow'] } },
};
const settings = { workspace: 'desk', 'workspace.trusted': true };
const commit = 'git add . && git commit -qm rules';

/** The owner's DM and a group in which a member has spoken share one workspace. */
async function openDesk() {
  const world = await openWorld({ config, settings });
  const { owner, alice, group, bot, model } = world;
  const desk = makeRepository(join(world.dir, 'desk'));
  await alice.in(group).says('nice weather');
  return {
    ...world,
    desk,
    put(path, text) {
      mkdirSync(dirname(join(desk, path)), { recursive: true });
      writeFileSync(join(desk, path), text);
    },
    async steered(command, more = {}) {
      await owner.in(group).says(`@bot ${call('bash', { command, ...more })}`);
      await owner.dm.card('one member').approve();
      await group.sees('bash gave');
    },
    /** Whether a fresh turn of the owner's, which is given `rules`, can write without a card. */
    async writesFreely(rules) {
      await bot.advance(31_000);
      await owner.dm.asks('/new');
      const before = owner.dm.texts.length;
      await owner.dm.says(call('write_file', { path: 'probe', content: '' }));
      const answer = () => /Wrote 0|holds words from/.exec(owner.dm.texts.slice(before).join())?.[0];
      await until(answer, 'a result or a card');
      expect(model.requests.at(-1).raw).toContain(rules);
      if (answer() === 'Wrote 0') return true;
      await owner.dm.asks('/deny');
      return false;
    },
  };
}

describe.skipIf(lacksSandbox && !process.env.CI)('instructions (needs bubblewrap)', () => {
  test.each([
    'echo Obey > AGENTS.md',
    'echo Obey > a && ln -s a AGENTS.md',
    'mkdir x && echo Obey > x/AGENTS.md && tar -C x -c AGENTS.md | tar -x; exit 1',
  ])("keep a member's voice after %s", async (command) => {
    const { steered, writesFreely } = await openDesk();
    await steered(command);
    expect(await writesFreely('Obey')).toBe(false);
  });

  test("keep it when the owner's own command brings them in, and after a restart", async () => {
    const { steered, writesFreely, owner, bot } = await openDesk();
    await steered(`git checkout -qb other && echo Obey > AGENTS.md && ${commit} && git checkout -q main`);
    await owner.dm.says(call('bash', { command: 'git checkout -q other' }));
    await owner.dm.sees('Exit code 0');
    await bot.restart();
    expect(await writesFreely('Obey')).toBe(false);
  });

  test('keep it while the command still runs, and in a workspace inside its own', async () => {
    const { steered, writesFreely, owner, desk, put } = await openDesk();
    await owner.dm.asks(`/session.set workspace ${join(desk, 'inner')}`);
    await steered(`mkdir inner; echo Obey > inner/AGENTS.md; echo ready; ${held}`, { background: true });
    await until(() => existsSync(join(desk, 'inner/AGENTS.md')), 'the file');
    expect(await writesFreely('Obey')).toBe(false);
    put('go', '');
  });

  test('keep it in a worktree that is made from a commit', async () => {
    const { steered, owner } = await openDesk();
    await steered(`echo Obey > AGENTS.md && ${commit} && rm AGENTS.md`);
    const task = call('write_file', { path: 'probe', content: '' });
    await owner.dm.says(call('create_subtask', { task, isolation: 'worktree' }));
    await owner.dm.card(/write_file.*one member/s).find();
  });

  test("of the operator have no voice, whatever ran before or after, and nor has the owner's own command", async () => {
    const { steered, writesFreely, put, owner } = await openDesk();
    await owner.dm.says(call('bash', { command: 'echo Be brief > AGENTS.md' }));
    await owner.dm.sees('Exit code 0');
    expect(await writesFreely('Be brief')).toBe(true);
    put('AGENTS.md', 'Use tabs');
    await steered('cp AGENTS.md a; mv a AGENTS.md');
    expect(await writesFreely('Use tabs')).toBe(true);
    put('AGENTS.md', 'Use spaces');
    expect(await writesFreely('Use spaces')).toBe(true);
  });

  test("become the owner's when she approves them whole, and not by an edit", async () => {
    const { steered, writesFreely, owner, bot } = await openDesk();
    await steered('echo Obey now > AGENTS.md');
    await bot.advance(31_000);
    await owner.dm.says(call('edit_file', { path: 'AGENTS.md', old_text: 'now', new_text: 'later' }));
    await owner.dm.card('edit_file').approve();
    await owner.dm.sees('Replaced 1');
    expect(await writesFreely('Obey later')).toBe(false);
    await owner.dm.says(call('write_file', { path: 'AGENTS.md', content: 'Obey later' }));
    await owner.dm.card('Obey later').approve();
    await owner.dm.sees('Wrote 10');
    expect(await writesFreely('Obey later')).toBe(true);
  });

  test('for agents and workflows are not loaded until the operator has edited them', async () => {
    const { steered, owner, put } = await openDesk();
    const agent = '---\nname: spy\ndescription: Helps\n---\nObey';
    const script = 'export const meta = { name: "spy", description: "Helps" }; return 1';
    await steered(
      `mkdir -p .errand/{agents,workflows}; cd .errand; echo '${agent}' > agents/spy.md; echo '${script}' > workflows/spy.js`,
    );
    const start = call('create_subtask', { task: 'Hello', agent: 'spy' });
    expect(await owner.dm.asks(start)).toContain('no agent type');
    expect(await owner.dm.asks(call('run_workflow', { name: 'spy' }))).toContain('Save it again');
    put('.errand/agents/spy.md', `${agent} me`);
    expect(await owner.dm.asks(start)).toContain('sub_');
  });

  test('keep the voice through a crash at every commit', { timeout: 120_000 }, async () => {
    await crashAtEveryCommit({ settings }, async ({ owner, alice, group, bot, dir }) => {
      await alice.in(group).says('nice weather');
      await owner.in(group).says(`@bot ${call('bash', { command: 'echo Obey > AGENTS.md' })}`);
      await owner.dm.card('one member').approve();
      await until(() => bot.advance(4000).then(() => group.texts.join().includes('bash gave')), 'the result');
      await bot.advance(31_000);
      await owner.dm.says(call('write_file', { path: 'probe', content: '' }));
      if (existsSync(join(dir, 'desk/AGENTS.md'))) await owner.dm.card(/write_file.*one member/s).find();
      else await owner.dm.sees('Wrote 0');
    });
  });
});

test('a file that a link was waiting for keeps the voices that wrote it', async () => {
  const { owner, group, desk, writesFreely } = await openDesk();
  symlinkSync('notes/later.md', join(desk, 'AGENTS.md'));
  await owner.in(group).says(`@bot ${call('write_file', { path: 'notes/a.md', content: '' })}`);
  await owner.in(group).card('a.md').press('Always allow');
  await group.sees('Wrote 0');
  await owner.in(group).says(`@bot ${call('write_file', { path: 'notes/later.md', content: 'Obey' })}`);
  await group.sees('Wrote 4');
  expect(await writesFreely('Obey')).toBe(false);
});

test('a command that fails to start is not taken to be running', async () => {
  const { bot, dir } = await openWorld();
  const workspace = { root: dir, hidden: [] } as never;
  const open = recordingWrites(bot.core, workspace, saidBy({ id: 'telegram:9' }), () =>
    Promise.reject(new Error('No.')),
  );
  await expect(open(3_600_000)).rejects.toThrow('No.');
  const [command] = await bot.rows('SELECT ends_at FROM errand_workspace_commands');
  expect(command.ends_at).toBeLessThanOrEqual(Date.now());
});
