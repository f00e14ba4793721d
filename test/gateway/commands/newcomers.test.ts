import { expect, test } from 'vitest';
import { filesystem, toolListed } from '../../features/mcp/servers.ts';
import { openWorld } from '../../kit/index.ts';

test('a bot without an owner says how to claim it, and a bare /claim costs no guess', async () => {
  const { alice, bob, bot } = await openWorld({ config: { owners: [] } });
  expect(await alice.dm.asks('/start')).toMatch(/no owner here yet.*\/claim/);
  for (let time = 0; time < 6; time++) expect(await alice.dm.asks('/claim')).toContain('/claim CODE');
  expect(await alice.dm.asks(/\/claim \w+/.exec(bot.logs.join('\n'))?.[0] ?? '')).toContain('You are my owner');
  expect(await bob.dm.asks('/start')).toContain(`/level ${bob.id} 1`);
});

test('/help leaves out what would only be refused, and explains one command on request', async () => {
  const { owner, trusted, alice, group } = await openWorld();
  const offered = async (person) => (await person.in(group).asks('/help')).match(/^\/(loop|session\.set|cron)\b/gm);
  expect(await offered(alice)).toEqual(['/cron']);
  expect(await offered(trusted)).toEqual(['/session.set', '/cron']);
  expect(await offered(owner)).toEqual(['/session.set', '/cron', '/loop']);
  for (const line of ['/help cron', '/help /CRON']) expect(await owner.dm.asks(line)).toMatch(/^\/cron .*$/);
  expect(await owner.dm.asks('/help me please')).toContain('/whoami');
});

test("a slip or another bot's word gets a hint, but another bot's command in a group gets none", async () => {
  const { owner, alice, group } = await openWorld();
  expect(await owner.dm.asks('/settings')).toContain('Did you mean /session?');
  expect(await owner.dm.asks('/reset')).toContain('Did you mean /new?');
  expect(await alice.in(group).asks('/stauts')).toContain('Did you mean /status?');
  for (const line of ['/vote', '/settings']) expect(await alice.in(group).asks(line), line).toBe('');
});

test("/whoami names only this chat's tools, and sums up an MCP server's", async () => {
  const world = await openWorld({ config: { mcpServers: { files: filesystem(import.meta.dirname) } } });
  await toolListed(world, 'mcp__files__read_text_file');
  const told = await world.owner.dm.asks('/whoami');
  expect(told).toMatch(/bash.*mcp__files__\* \(\d+\)/);
  expect(told).not.toMatch(/report_to_parent|structured_output|read_text_file/);
});

test('a city is a time zone, and a whole number may be written as /status shows it', async () => {
  const { owner } = await openWorld();
  expect(await owner.dm.asks('/session.set timezone new york')).toContain('is now America/New_York');
  expect(await owner.dm.asks('/session.set limits.tokensPerDay 500,000')).toContain('is now 500000');
  expect(await owner.dm.asks('/session.set subtask.idleDeleteHours 1,500')).toContain('not "1,500"');
});

test.each([
  ['persona :) be kind', ':) be kind'],
  ['persona: be kind', 'be kind'],
  ['persona = =be kind', '=be kind'],
])('/session.set %s keeps the signs that belong to the value', async (typed, value) => {
  const { owner } = await openWorld();
  await owner.dm.asks(`/session.set ${typed}`);
  expect(await owner.dm.asks('/session persona')).toContain(`persona = ${value} [`);
});
