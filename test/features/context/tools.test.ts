import { expect, test } from 'vitest';
import * as z from 'zod';
import { setLevel } from '../../../src/authority/authority.ts';
import { isEnabled } from '../../../src/features/context/tool-access.ts';
import { tool } from '../../../src/session/tool.ts';
import { call, openWorld } from '../../kit/index.ts';

const garden = { name: 'garden', summary: 'tend plants' };
const gadget = (name, extra) =>
  tool({
    name,
    description: `Does ${name}.`,
    input: z.object({ plant: z.string(), litres: z.number().optional() }),
    risk: 'safe',
    run: ({ plant }) => ({ result: `${name} done to ${plant}` }),
    ...extra,
  });
const tools = [
  gadget('water', { group: garden }),
  gadget('uproot', { group: garden, risk: 'restricted' }),
  gadget('sell', { group: { name: 'market', summary: 'trade plants' }, risk: 'dangerous' }),
  gadget('prune', { risk: 'sensitive' }),
];
const features = [() => ({ name: 'garden', tools })];
const listOf = (model) => JSON.stringify(model.requests.at(-1).body.tools);

test('a group is named, described on demand, and leaves the list as it was', async () => {
  const { owner, model } = await openWorld({ features });
  const described = await owner.dm.asks(call('more_tools', { describe: 'Garden' }));
  expect(described).toMatch(/water: Does water.*"plant".*uproot: /s);
  expect(described).not.toContain('sell');
  expect(listOf(model)).toContain('garden (tend plants)');
  expect(listOf(model)).not.toContain('water');
  expect(model.requests[1].body.tools).toEqual(model.requests[0].body.tools);
  expect(await owner.dm.asks(call('more_tools', { describe: 'nope' }))).toMatch(/one of these groups: .*garden/);
});

test('a grouped tool is called by name or through the listed one, and judged as itself', async () => {
  const { owner, alice, group } = await openWorld({ features });
  const through = (name, given) => call('more_tools', { call: name, arguments: given });
  expect(await owner.dm.asks(call('water', { plant: 'fern' }))).toContain('water done to fern');
  expect(await owner.dm.asks(through('water', { plant: 'ivy' }))).toContain('water done to ivy');
  expect(await owner.dm.asks(through('water', '{"plant":"oak"}'))).toContain('water done to oak');
  expect(await owner.dm.asks(through('water', {}))).toContain('water takes');
  expect(await alice.in(group).asks(`@bot ${through('uproot', { plant: 'oak' })}`)).toContain('needs level 2');
  await owner.dm.says(through('sell', { plant: 'rose' }));
  expect((await owner.dm.card('sell').find()).text).not.toContain('more_tools');
});

test('a large group is listed in brief, and each of its tools can be described', async () => {
  const many = Array.from({ length: 40 }, (_, n) =>
    gadget(`t${n}`, { group: garden, description: 'word '.repeat(80) }),
  );
  const { owner, model } = await openWorld({ features: [() => ({ name: 'many', tools: many })] });
  await owner.dm.asks(call('more_tools', { describe: 'garden' }));
  expect(model.requests.at(-1)?.fresh).toContain('t39: word');
  expect(model.requests.at(-1)?.fresh).not.toContain('"plant"');
  expect(await owner.dm.asks(call('more_tools', { describe: 't39' }))).toContain('"plant"');
});

test('a DM shows what its person can use or could be granted', async () => {
  const { alice, model, bot } = await openWorld({ features, settings: { access: 'open' } });
  expect(await alice.dm.asks(call('prune', { plant: 'fig' }))).toContain('needs level 1');
  expect(listOf(model)).not.toMatch(/prune|market/);
  const described = await alice.dm.asks(call('more_tools', { describe: 'garden' }));
  expect(described).toContain('water: Does water');
  expect(described).not.toContain('uproot');

  await bot.core.store.commit([setLevel(alice.id, 1)]);
  await alice.dm.asks('hello');
  expect(listOf(model)).toContain('prune');
  expect(listOf(model)).not.toContain('market');

  await bot.core.settings.setGlobal('approvals.escalate', 'trusted');
  await alice.dm.asks('hello');
  expect(listOf(model)).toContain('market');
});

test('a tool that the setting leaves out does not exist', async () => {
  const { owner, model } = await openWorld({ features, settings: { tools: 'w*, prune' } });
  expect(await owner.dm.asks(call('more_tools', { call: 'uproot' }))).toContain('no tool "uproot"');
  expect(model.requests[0].tools).toContain('prune');
  expect(listOf(model)).not.toMatch(/market|create_subtask/);
});

test.each([
  ['bash', ['*'], true],
  ['bash', [], false],
  ['bash', ['!bash'], false],
  ['recall', ['!bash'], true],
  ['web_fetch', ['web_*', '!web_fetch'], false],
  ['report_to_parent', [], true],
])('%s under %j: %s', (name, globs, enabled) => {
  expect(isEnabled(name, globs)).toBe(enabled);
});
