import { expect, test } from 'vitest';
import { call, noCards, openWorld } from '../kit/index.ts';

const everyFeature = {
  config: { search: { type: 'searxng', baseUrl: 'http://127.0.0.1:1' } },
  settings: { access: 'open' },
  files: { 'skills/minutes/SKILL.md': '---\nname: minutes\ndescription: Write up a meeting.\n---\nList decisions.' },
};

function accountOf({ system, messages, body }) {
  const parts = [['system', system], ['messages', messages], ...body.tools.map((tool) => [tool.function.name, tool])];
  return parts.map(([name, part]) => `${name} ${Buffer.byteLength(JSON.stringify(part))}`).join(', ');
}

test.each([
  ['owner', 6000],
  ['alice', 3000],
])('with every feature on, the first request of %s is at most %i bytes', async (who, bytes) => {
  const world = await openWorld(everyFeature);
  await world[who].dm.asks('Hello');
  const [request] = world.model.requests;
  expect(request.bytes, accountOf(request)).toBeLessThanOrEqual(bytes);
});

test('over 50 turns of a group, each request begins with the one before', { timeout: 120_000 }, async () => {
  const { owner, trusted, alice, bob, group, model, bot } = await openWorld({ config: noCards });
  const lines = [
    (turn) => `plain words ${turn}`,
    (turn) => call('remember', { text: `fact ${turn}` }),
    () => call('recall', { query: 'fact' }),
    () => call('more_tools', { describe: 'memory' }),
    (turn) => call('create_subtask', { task: `job ${turn}` }),
  ];
  for (let turn = 0; turn < 50; turn++) {
    if (turn % 3 === 0) await bob.in(group).says(`small talk ${turn}`);
    if (turn === 20) await alice.in(group).asks('/memory forget mine');
    if (turn === 30) await bot.restart();
    await [owner, trusted, alice][turn % 3].in(group).asks(`@bot ${lines[turn % 5](turn)}`);
  }

  const requests = model.requests.filter(({ system }) => system.startsWith('You are Errand'));
  expect(requests.length).toBeGreaterThan(80);
  const broken = requests.slice(1).findIndex(({ raw }, index) => !raw.startsWith(requests[index].raw.slice(0, -2)));
  expect(broken).toBe(-1);
});
