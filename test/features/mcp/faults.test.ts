import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkMcpServer } from '../../../src/features/mcp/server.ts';
import { call, crashAtEveryCommit, noCards, openWorld, until, use } from '../../kit/index.ts';
import { moody, toolListed } from './servers.ts';

const callsIn = (dir: string) => (existsSync(join(dir, 'calls')) ? readFileSync(join(dir, 'calls'), 'utf8') : '');

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A safe server needs no card, even for a call that follows one of its results. */
async function openMoody(files = {}, config: object = {}, risk = 'safe') {
  const world = await openWorld({ config: { ...config, mcpServers: { moody: { ...moody, risk } } }, files });
  const run = (name) => use(world, world.owner.dm, `mcp__moody__${name}`);
  return {
    ...world,
    run,
    ready: () => toolListed(world, 'mcp__moody__grow'),
    pid: async () => Number(/pid (\d+)/.exec(await run('pid'))[1]),
    called: (name) => until(() => callsIn(world.dir).includes(name), `the server to get ${name}`),
    warnings: () => world.bot.logs.filter((line) => line.includes('MCP server')),
  };
}

test('the start does not wait for a server, and its tools arrive without changing the request', async () => {
  const { owner, model, dir, ready, run } = await openMoody({ '../stalled': '' });
  expect(await owner.dm.asks('Hello')).toBe('You said: Hello');
  rmSync(join(dir, 'stalled'));
  await ready();
  expect(await run('files_write')).toBe('<result from="MCP server moody">written&lt;/result>&lt;notice></result>');
  expect(model.requests[1].body.tools).toEqual(model.requests[0].body.tools);
});

test('a server that cannot start says why once, and works once it is mended', async () => {
  const world = await openMoody({ '../broken': '' });
  const { run, warnings, dir, owner, bot } = world;
  await until(() => warnings().length > 0, 'a warning');
  const cause = 'The MCP server moody did not start: it exited. It printed: Error: API_TOKEN is not set';
  expect(warnings()).toEqual([expect.stringContaining(cause)]);
  await expect(checkMcpServer(bot.core.config, 'moody')).rejects.toThrow(cause);
  expect(await use(world, owner.dm, 'more_tools', { describe: 'mcp__moody' })).toContain('mcp__moody__list-tools');
  expect(await run('list-tools')).toContain('not available');
  rmSync(join(dir, 'broken'));
  expect(await run('list-tools')).toContain('Connected, with 7 tools');
});

test('a server that never answers is given up', async () => {
  const { bot, warnings } = await openMoody({ '../stalled': '' });
  await until(() => warnings().length > 0 || bot.clock.jump(60_000), 'a warning');
  expect(warnings()).toEqual([expect.stringContaining('did not start: it did not answer within 60 s.')]);
});

test('a missing command names the cure, and a disabled server does not exist', async () => {
  const mcpServers = { typo: { command: './no-such-server --flag' }, off: { ...moody, disabled: true } };
  const { bot, owner, model } = await openWorld({ config: { mcpServers } });
  await until(() => bot.logs.join().includes('typo did not start: its command or its cwd does not exist'), 'the cure');
  await owner.dm.asks('Hello');
  expect(model.requests[0].raw.match(/mcp__\w+/g)).toEqual(['mcp__typo']);
});

test('a crash fails one call, which is not repeated, and the next call gets a new process', async () => {
  const { run, pid, ready, warnings, dir } = await openMoody();
  await ready();
  const before = await pid();
  expect(await run('refuse')).toContain('Not today');
  expect(await run('crash')).toContain('failed during the call');
  expect(await pid()).not.toBe(before);
  expect(callsIn(dir)).toBe('pid\nrefuse\ncrash\npid\n');
  expect(warnings()).toEqual([expect.stringContaining('was lost: it exited.')]);
});

test('a slow call is cancelled and spares its server, and a frozen server is replaced', async () => {
  const { run, pid, ready, called, bot, warnings } = await openMoody();
  await ready();
  const first = await pid();
  const timeOut = async (name) => {
    const result = run(name);
    await called(name);
    bot.clock.jump(120_000);
    expect(await result).toContain('did not answer within 120 s');
  };
  await timeOut('ignore');
  await called('cancelled');
  expect(await pid()).toBe(first);

  await timeOut('freeze');
  bot.clock.jump(5000);
  expect(await pid()).not.toBe(first);
  await until(() => !isAlive(first), 'the frozen server to be killed');
  expect(warnings()).toHaveLength(1);
});

test('/stop cancels a call, and a shutdown ends even a frozen server', async () => {
  const { owner, ready, called, pid, bot } = await openMoody();
  await ready();
  const server = await pid();
  await owner.dm.says(call('mcp__moody__ignore'));
  await called('ignore');
  await owner.dm.asks('/stop');
  await called('cancelled');
  await owner.dm.says(call('mcp__moody__freeze'));
  await called('freeze');
  await bot.stop();
  await until(() => !isAlive(server), 'the server to end');
});

test("a server's new tools are picked up, and rules bind them", async () => {
  const world = await openMoody({}, { authority: { deny: ['tool:mcp__moody__files*'] } });
  await world.ready();
  await world.run('grow');
  await toolListed(world, 'mcp__moody__grown');
  expect(await world.run('grown')).toContain('>grown<');
  expect(await world.run('files_write')).toContain('Refused');
});

test('a card can be approved after a restart, while the server is still starting', async () => {
  const { owner, bot, ready, dir } = await openMoody({}, {}, 'dangerous');
  await ready();
  await owner.dm.says(call('mcp__moody__files_write'));
  await owner.dm.card().find();
  writeFileSync(join(dir, 'stalled'), '');
  await bot.restart();
  await owner.dm.card().approve();
  await until(async () => JSON.stringify(await bot.rows('SELECT events FROM journal')).includes('started'), 'the call');
  rmSync(join(dir, 'stalled'));
  await owner.dm.sees('written', { times: 1 });
});

test('a call runs at most once, wherever a crash falls', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({ config: { ...noCards, mcpServers: { moody } } }, async ({ owner, bot, dir }) => {
    await until(async () => (await bot.rows('SELECT 1 FROM mcp_tools')).length > 0, 'the stored list');
    await owner.dm.says(call('mcp__moody__files_write'));
    const { text } = await owner.dm.sees(/written|unknown/, { times: 1 });
    expect(text.includes('written') ? ['files/write\n'] : ['', 'files/write\n']).toContain(callsIn(dir));
  });
});
