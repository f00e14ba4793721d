import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Journaled } from '../../../src/features/workflow/agent-records.ts';
import { Execution, LiveExecutions } from '../../../src/features/workflow/execution.ts';
import { systemClock } from '../../../src/util/clock.ts';
import { dayMs, minuteMs } from '../../../src/util/time.ts';
import { TestClock } from '../../kit/clock.ts';
import { buildProcessWorld, call, crashAtEveryCommit, noCards, until } from '../../kit/index.ts';
import { isAgent, openWorkflows, resultOf, script, taskOf, withAgents } from './kit.ts';

const { signal } = new AbortController();

const race = script(`phase('Race');
  const both = [agent('held a'), agent('held b')];
  const winner = await Promise.race(both);
  log('won by', winner);
  await Promise.all(both);
  return [winner, await agent('held last')];`);

async function raceWonByB(world: Awaited<ReturnType<typeof openWorkflows>>) {
  const id = await world.start({ script: race });
  world.release('held b');
  await world.settled(id, 1);
  world.release('held a');
  await world.asked('held last');
  return id;
}

test.each(['a crash', 'a long wait'])('after %s, a race keeps its winner and progress shows once', async (event) => {
  const world = await openWorkflows();
  const id = await raceWonByB(world);
  if (event === 'a crash') await world.bot.crashAndRestart();
  else world.bot.clock.jump(2 * minuteMs);
  world.release('held last');
  expect(resultOf(await world.notice(id))).toEqual(['HELD B', 'HELD LAST']);
  expect((await world.view(id)).notes.map(({ text }) => text)).toEqual(['Race', 'won by HELD B']);
  expect(world.tasks().filter((task) => task !== 'held last')).toHaveLength(2);
});

test('a resumed run keeps the winner too, and starts no agent', async () => {
  const world = await openWorkflows();
  const id = await raceWonByB(world);
  await world.owner.dm.says(call('run_workflow', { resumeFromRunId: id }));
  await world.owner.dm.sees('is still running');
  world.release('held last');
  await world.notice(id);
  const notice = await world.notice(await world.start({ resumeFromRunId: id }));
  expect(resultOf(notice)).toEqual(['HELD B', 'HELD LAST']);
  expect(notice).toContain('reused="3" tokens="0"');
  expect(world.tasks()).toHaveLength(3);
});

test('resuming reruns what changed or failed, and tells equal calls apart', async () => {
  let count = 0;
  const { start, run, notice, tasks } = await openWorkflows({
    agent: (task) => (task === 'flaky' && count < 3 ? { status: 400 } : `${task} ${++count}`),
  });
  const calls = (last: string) => `[await agent('same'), await agent('same'), await agent('flaky'), await ${last}]`;
  const first = await start({ script: script(`return ${calls("agent('x')")};`) });
  expect(resultOf(await notice(first))).toEqual(['same 1', 'same 2', null, 'x 3']);
  const before = tasks().length;
  const second = await run(`return ${calls("agent('x', { effort: 'low' })")};`, { resumeFromRunId: first });
  expect(resultOf(second)).toEqual(['same 1', 'same 2', 'flaky 4', 'x 5']);
  expect(tasks().slice(before)).toEqual(['flaky', 'x']);
});

test("another chat's run and an expired one are as missing as one that never was", async () => {
  const { start, notice, owner, group, bot } = await openWorkflows();
  const id = await start({ script: script('return agent("a");') });
  await notice(id);
  const resume = call('run_workflow', { resumeFromRunId: id });
  expect(await owner.in(group).asks(`@bot ${resume}`)).toContain('There is no run');
  const kept = () => bot.rows('SELECT kind FROM sessions WHERE parent_id IS NOT NULL');
  await bot.advance(6 * dayMs);
  expect(await kept()).toEqual([{ kind: 'workflow' }]);
  await bot.advance(1.1 * dayMs);
  expect([...(await kept()), ...(await bot.rows('SELECT * FROM workflow_agents'))]).toEqual([]);
  expect(await owner.dm.asks(resume)).toContain('There is no run');
});

test('whatever the order of results, a replay of any part of it ends as the live script does', async () => {
  const source = {
    args: 'null',
    script: script(`const seen = [];
      await pipeline([1, 2, 3], (n) => agent('first ' + n), async (text) => seen.push(await agent(text + seen.length)));
      return seen;`),
  };
  const picks = fc.array(fc.nat(), { minLength: 6, maxLength: 6 });
  const play = async (order: number[], replayAt: number) => {
    let execution = new Execution(systemClock);
    const journal: Journaled[] = [];
    await execution.start(source, signal);
    for (const [step, pick] of order.entries()) {
      const waiting = [...execution.queued.values()];
      if (step === replayAt) {
        execution.close();
        execution = new Execution(systemClock);
        const open = waiting.map((each): Journaled => ({ ...each, status: 'queued', result: null }));
        await execution.replay(source, [...journal, ...open], signal);
      }
      const chosen = waiting[pick % waiting.length];
      journal.push({ ...chosen, status: 'completed', result: JSON.stringify(`${chosen.prompt}!`) });
      await execution.release(chosen.number, JSON.stringify(`${chosen.prompt}!`), signal);
    }
    execution.close();
    return execution.outcome;
  };
  await fc.assert(
    fc.asyncProperty(picks, fc.nat(5), async (order, replayAt) => {
      const live = await play(order, -1);
      expect(live?.status).toBe('completed');
      expect(await play(order, replayAt)).toEqual(live);
    }),
    { seed: 6, numRuns: 8 },
  );
});

test('a replay that makes other calls is an error, not a wrong answer', async () => {
  const execution = new Execution(systemClock);
  const journal: Journaled[] = [{ number: 0, fingerprint: 'another', status: 'running', result: null }];
  await execution.replay({ script: script('await agent("a");'), args: 'null' }, journal, signal);
  execution.close();
  expect(execution.outcome).toMatchObject({ status: 'error', reason: expect.stringContaining('other calls') });
});

test('a live script is handed out only at the committed step, and is closed when idle or crowded out', () => {
  const clock = new TestClock();
  const live = new LiveExecutions(clock);
  const closed: string[] = [];
  const keep = (id: string) => {
    const execution = { close: () => closed.push(id) } as unknown as Execution;
    live.checkIn(id, 'stamp', execution);
    return execution;
  };
  expect(keep('in step')).toBe(live.checkOut('in step', 'stamp'));
  keep('ahead');
  expect(live.checkOut('ahead', 'older')).toBeUndefined();
  for (const id of '123456789') keep(id);
  expect(closed).toEqual(['ahead', '1']);
  clock.jump(2 * minuteMs);
  expect(closed.join('')).toBe('ahead123456789');
});

test('the built command goes on with a run after kill -9', async () => {
  const asked: string[] = [];
  const { bot, owner, platform } = await buildProcessWorld({
    config: noCards,
    model: withAgents((task) => (asked.push(task) === 2 ? { hang: true } : task.toUpperCase())),
  });
  await bot.start();
  await platform.connected();
  await owner.dm.says(call('run_workflow', { script: script('return agent(await agent("a") + "b");') }));
  await until(() => asked.length === 2, 'the second agent');
  await bot.crashAndRestart();
  await owner.dm.sees('<result>AB</result>');
  expect(asked).toEqual(['a', 'Ab', 'Ab']);
});

test('a crash at any commit changes no result, and reruns no finished agent', { timeout: 900_000 }, async () => {
  const body = `phase('Go');
    const [a, b] = await parallel([() => agent('a'), () => agent('b')]);
    return agent(a + b + 'c');`;
  await crashAtEveryCommit({ config: noCards, model: withAgents() }, async ({ owner, bot, model }) => {
    const rerun: string[] = [];
    model.respond(async (request) => {
      const finished = await bot.rows<{ task: string }>(
        "SELECT task FROM subtasks JOIN errand_work USING (id) WHERE status <> 'active'",
      );
      if (isAgent(request)) rerun.push(...finished.map(({ task }) => task).filter((task) => task === taskOf(request)));
      return withAgents()(request);
    });
    await owner.dm.says(call('run_workflow', { script: script(body) }));
    await owner.dm.sees(/status="completed" agents="3".*<result>ABC</, { times: 1 });
    expect(await bot.rows('SELECT task FROM subtasks')).toHaveLength(3);
    expect(await bot.rows('SELECT text FROM workflow_notes')).toEqual([{ text: 'Go' }]);
    expect(rerun).toEqual([]);
  });
});
