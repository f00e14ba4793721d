import { expect, test } from 'vitest';
import { runningWork } from '../../../src/session/work.ts';
import { call, noCards, puppet, until } from '../../kit/index.ts';
import { peek, secret } from '../../origins/peek.ts';
import { openWorkflows, resultOf, script } from './kit.ts';

const activeAgents = "SELECT id FROM subtasks JOIN errand_work USING (id) WHERE status = 'active'";

test('a run shows its progress, and all that a chart needs', async () => {
  const { start, asked, view, bot } = await openWorkflows();
  const body = `phase('Read'); await agent('a', { label: 'reader' }); await agent('fail');
    phase('Write'); log('half', { way: true }); await agent('held b', { phase: 'Extra' });`;
  const meta = "name: 'audit', description: 'Looks', phases: ['Read', { title: 'Write' }, 'Later']";
  const id = await start({ script: script(body, meta) });
  await asked('held b');
  const run = await view(id);
  const time = expect.any(Number);
  expect(run).toMatchObject({ name: 'audit', description: 'Looks', status: 'active', script: script(body, meta) });
  expect(run.phases).toEqual([
    { title: 'Read', startedAt: time },
    { title: 'Write', startedAt: time },
    { title: 'Later' },
    { title: 'Extra', startedAt: time },
  ]);
  expect(run.agents[0]).toMatchObject({ label: 'reader', phase: 'Read', startedAt: time, endedAt: time });
  const chat = await until(() => bot.core.sessions.get(run.sessionId), 'the chat');
  const detail = 'Write · 2/3 agents, 1 failed · half {"way":true}';
  expect(await runningWork(bot.core.store, chat)).toMatchObject([{ id, kind: 'workflow', name: 'audit', detail }]);
});

test('/stop all cancels its agents, and the model learns of it in its next turn', async () => {
  const { start, asked, owner, bot, notice, view, tasks } = await openWorkflows({
    settings: { 'workflow.maxRunning': 1 },
  });
  const id = await start({ script: script('await parallel([() => agent("held a"), () => agent("held b")]);') });
  await asked('held a');
  const answer = await owner.dm.asks('/stop all');
  expect(answer).toContain('Stopped');
  expect(answer).not.toContain('Heard');
  expect(await bot.rows(activeAgents)).toEqual([]);
  expect((await view(id)).agents.map(({ status }) => status)).toEqual(['cancelled', 'cancelled']);
  expect(tasks()).toEqual(['held a']);
  await owner.dm.says('and now?');
  expect(await notice(id)).toContain('status="stopped" by="Olivia" agents="2" cancelled="2"');
});

test('/clear ends a run, and drops the notice of one that the model has not heard of yet', async () => {
  const { start, asked, owner, bot, model } = await openWorkflows();
  const stopped = await start({ script: script('await agent("held a");') });
  await start({ script: script('await agent("held b");') });
  await Promise.all([asked('held a'), asked('held b')]);
  await owner.dm.says(`/task ${stopped} stop`);
  await until(async () => (await bot.rows("SELECT 1 FROM inbox WHERE key LIKE 'workflow:%'")).length, 'its notice');
  await owner.dm.says('/clear');
  await owner.dm.card().approve();
  await owner.dm.sees(/cleared/i);
  expect(await owner.dm.asks('and now?')).toBe('You said: and now?');
  expect(JSON.stringify(model.requests.at(-1)?.messages)).not.toContain('wf_');
  expect(await bot.rows('SELECT id FROM sessions WHERE parent_id IS NOT NULL')).toEqual([]);
});

test('a script that spins can be stopped', async () => {
  const { start, owner, view } = await openWorkflows();
  const id = await start({ script: script('for (;;);') });
  await owner.dm.asks('/stop all');
  expect(await view(id)).toMatchObject({ status: 'stopped', endedAt: expect.any(Number) });
});

test('agents that are still running when the script returns are stopped', async () => {
  const { run, bot } = await openWorkflows();
  const notice = await run('return [await Promise.race([agent("held slow"), agent("quick")])];');
  expect(resultOf(notice)).toEqual(['QUICK']);
  await bot.settle();
  expect(await bot.rows(activeAgents)).toEqual([]);
});

test('an agent that is deleted is null, and the run goes on', async () => {
  const { start, asked, view, bot, notice } = await openWorkflows();
  const id = await start({ script: script('return [await agent("held a")];') });
  await asked('held a');
  await bot.core.store.commit(await bot.core.sessions.remove((await view(id)).agents[0]?.childId ?? ''));
  expect(resultOf(await notice(id))).toEqual([null]);
});

test('a chat runs four workflows at most', async () => {
  const { start, owner } = await openWorkflows();
  const input = { script: script('await agent("held");') };
  for (let count = 0; count < 4; count++) await start(input);
  await owner.dm.says(call('run_workflow', input));
  await owner.dm.sees('already has 4 workflows');
});

test('the chat is told of the end even if the model says nothing', async () => {
  const { owner } = await openWorkflows({
    model: (request) => (request.fresh.includes('<notice type="workflow" ') ? 'NO_REPLY' : puppet(request)),
  });
  await owner.dm.says(call('run_workflow', { script: script('return 1;') }));
  await owner.dm.sees(/The workflow test \(wf_\w+\) has ended/, { times: 1 });
});

test("a member cannot start one, and the owner's agents act for her", async () => {
  const { owner, alice, group, bot } = await openWorkflows({ config: {} });
  const request = `@bot ${call('run_workflow', { script: script('return agent("a");') })}`;
  expect(await alice.in(group).asks(request)).toMatch(/no owner/i);
  await owner.in(group).says(request);
  await owner.dm.card('run_workflow').approve();
  await group.sees('<result>A</result>', { times: 1 });
  const actors = await bot.rows<{ actor: string }>('SELECT actor FROM subtasks JOIN errand_work USING (id)');
  expect(actors.map(({ actor }) => JSON.parse(actor))).toMatchObject([{ people: [{ id: owner.id }] }]);
});

test('/tasks lists a run, and stop_task ends it', async () => {
  const { start, asked, owner, view, bot } = await openWorkflows();
  const id = await start({ script: script('phase("Dig"); await agent("held a");') });
  await asked('held a');
  await owner.dm.says('/tasks');
  await owner.dm.sees('Dig · 0/1 agents');
  await owner.dm.asks(call('stop_task', { id }));
  expect((await view(id)).outcome).toEqual({ status: 'stopped' });
  expect(await bot.rows(activeAgents)).toEqual([]);
});

test('agents wait for room in the tree, and get the model and type that the script names', async () => {
  const { start, asked, view, release, notice, model } = await openWorkflows({ settings: { 'subtask.maxPerTree': 1 } });
  const body = `const schema = { type: 'object' };
    await Promise.all([agent('held a'), agent('b', { model: 'local/other', agentType: 'explore', schema })]);`;
  const id = await start({ script: script(body) });
  await asked('held a');
  expect((await view(id)).agents.map(({ status }) => status)).toEqual(['running', 'queued']);
  release('held a');
  await notice(id);
  const { tools } = model.requests.find((request) => request.model === 'other') ?? {};
  expect(tools).toContain('structured_output');
  expect(tools).not.toContain('bash');
});

test("an agent's refused calls are in the notice, whatever it claims", async () => {
  const { run } = await openWorkflows({
    config: { authority: { ...noCards.authority, deny: ['tool:write_file'] } },
    agent: (_task, { results }) =>
      results.length > 0 ? 'All done' : { calls: [{ name: 'write_file', input: { path: 'a', content: 'b' } }] },
  });
  expect(await run('return agent("write");')).toContain('write: Its calls of write_file were refused');
});

test('a subtask stays open until its own workflow has ended', async () => {
  const { owner } = await openWorkflows({ model: puppet });
  const task = call('run_workflow', { script: script('return agent("deep");') });
  await owner.dm.says(call('create_subtask', { task }));
  await owner.dm.sees(/type="subtask".*status="completed".*You said: deep/s, { times: 1 });
});

test("a group's /tasks shows no words that a script made from a private result", async () => {
  const { owner, group, asked, release } = await openWorkflows({
    features: [() => ({ name: 'peek', tools: [peek] })],
    agent: (task, { results }) =>
      results[0]?.text ?? (task === 'look' ? { calls: [{ name: 'peek', input: {} }] } : 'ok'),
  });
  const body = "const found = await agent('look'); phase(found); log(found); await agent('held ' + found);";
  await owner.in(group).says(`@bot ${call('run_workflow', { script: script(body) })}`);
  await asked(`held ${secret}`);
  await owner.in(group).says('/tasks');
  const { text: listed } = await group.sees('1/2 agents');
  expect(listed).toMatch(/1\/2 agents.*agent 2/s);
  expect(listed).not.toContain(secret);
  release(`held ${secret}`);
});
