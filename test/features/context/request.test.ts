import { expect, test } from 'vitest';
import { call, noCards, openWorld, use } from '../../kit/index.ts';
import { everything, toolListed } from '../mcp/servers.ts';
import { startSite } from '../web/site.ts';

/** The server is open to members, and there are more skills than a request will name. */
async function withEveryFeature(more = {}) {
  const skills = Array.from({ length: 40 }, (_, index) => [
    `skills/meeting-minutes-${index}/SKILL.md`,
    '---\ndescription: Write up a meeting.\n---\nList decisions.',
  ]);
  const world = await openWorld({
    config: {
      ...noCards,
      search: { type: 'searxng', baseUrl: (await startSite((_, response) => response.end('{"results":[]}'))).url },
      mcpServers: { everything: { ...everything, risk: 'safe' } },
    },
    settings: { access: 'open' },
    files: { ...Object.fromEntries(skills), ...more },
  });
  await toolListed(world, 'mcp__everything__echo');
  return world;
}

const agents = Object.fromEntries(
  Array.from({ length: 158 }, (_, index) => [
    `agents/expert-${index}.md`,
    `---\ndescription: ${index === 99 ? 'Tunes harpsichords.' : 'Knows a great deal. '.repeat(15)}\n---\nHelp.`,
  ]),
);

function accountOf({ system, messages, body }) {
  const parts = [['system', system], ['messages', messages], ...body.tools.map((tool) => [tool.function.name, tool])];
  return parts.map(([name, part]) => `${name} ${Buffer.byteLength(JSON.stringify(part))}`).join(', ');
}

test.each([
  ['owner', 6000],
  ['alice', 4000],
])('with every feature on, the first request of %s is at most %i bytes', async (who, bytes) => {
  const world = await withEveryFeature(agents);
  await world[who].dm.asks('Hello');
  const [request] = world.model.requests;
  expect(request.raw).toMatch(/web_search.*meeting-minutes.*mcp__everything/);
  expect(request.bytes, accountOf(request)).toBeLessThanOrEqual(bytes);
});

test('an agent, a skill and an MCP tool are each found in one call', async () => {
  const world = await withEveryFeature({ ...agents, 'skills/zz/SKILL.md': '---\ndescription: 冲泡绿茶\n---\nPour.' });
  const find = (describe) => use(world, world.owner.dm, 'more_tools', { describe });
  expect(await find('tune a harpsichord')).toMatch(/^create_subtask agent expert-99 /);
  expect(await find('绿茶')).toContain('read_skill {"name": "zz"}');
  expect(await find('sum of two numbers')).toMatch(/mcp__everything__get-sum: .*\n.*"properties"/);
});

test('over 50 turns of a group, each request begins with the one before, less erased notes', {
  timeout: 120_000,
}, async () => {
  const { owner, trusted, alice, bob, group, model, bot } = await withEveryFeature();
  const lines = [
    (turn) => `plain words ${turn}`,
    (turn) => call('remember', { text: `fact ${turn}` }),
    () => call('recall', { query: 'fact' }),
    () => call('more_tools', { describe: 'memory' }),
    (turn) => call('create_subtask', { task: `job ${turn}` }),
    () => call('read_skill', { name: 'meeting-minutes-7' }),
    () => call('mcp__everything__echo', { message: 'hello' }),
    () => call('web_search', { query: 'tea' }),
  ];
  const chatRequests = () => model.requests.filter(({ system }) => system.startsWith('You are Errand'));
  let erasedAt = 0;
  for (let turn = 0; turn < 50; turn++) {
    if (turn % 3 === 0) await bob.in(group).says(`small talk ${turn}`);
    if (turn === 20) {
      expect(await alice.in(group).asks('/memory forget mine')).toContain('Erased 1 note.');
      erasedAt = chatRequests().length;
    }
    if (turn === 30) await bot.restart();
    await [owner, trusted, alice][turn % 3].in(group).asks(`@bot ${lines[turn % lines.length](turn)}`);
  }

  const requests = chatRequests().map(({ raw }) => raw);
  expect(requests.length).toBeGreaterThan(80);
  const rewritten = requests.flatMap((raw, index) =>
    index > 0 && !raw.startsWith(requests[index - 1].slice(0, -2)) ? [index] : [],
  );
  expect(rewritten).toEqual([erasedAt]);

  // Alice's one note is from turn 17. Its copies are all that changed, and her own message keeps its words.
  const [before, after] = [requests[erasedAt - 1].slice(0, -2), requests[erasedAt]];
  const restored = after.replaceAll('(erased)', 'fact 17');
  expect(after.slice(0, before.length)).toContain('(erased)');
  expect(restored.slice(0, before.length)).toBe(before);
});

test("a group lists the owner's tools only once she has spoken there, and from then on to everyone", async () => {
  const { owner, alice, group, model } = await withEveryFeature(agents);
  for (const person of [alice, owner, alice]) await person.in(group).asks('@bot Hello');
  const [first, second, third] = model.requests;
  expect(first.bytes, accountOf(first)).toBeLessThanOrEqual(4000);
  expect(first.tools).not.toContain('bash');
  expect(second.tools).toContain('bash');
  expect(third.raw.startsWith(second.raw.slice(0, -2))).toBe(true);
});
