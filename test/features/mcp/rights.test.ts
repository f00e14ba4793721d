import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addressesIn } from '../../../src/features/mcp/addresses.ts';
import { call, openWorld, use } from '../../kit/index.ts';
import { serve } from './plain-server.ts';
import { toolListed } from './servers.ts';

const tools = [{ name: 'look', annotations: { readOnlyHint: true } }, { name: 'list' }, { name: 'wipe' }];

async function open(entry: object, answer?, settings = {}) {
  const world = await openWorld({
    settings,
    config: { mcpServers: { s: { url: await serve(tools, answer), ...entry } } },
  });
  await toolListed(world, 'mcp__s__look');
  return world;
}

test.each([
  [{ autoApprove: ['look'], alwaysAllow: ['list'], trust: true }, 'dangerous dangerous dangerous'],
  [{ readOnlyTools: ['li*'] }, 'dangerous sensitive dangerous'],
  [{ trustReadOnlyHints: true }, 'sensitive dangerous dangerous'],
  [{ trustReadOnlyHints: true, toolRisks: { look: 'restricted' } }, 'restricted dangerous dangerous'],
  [{ trustReadOnlyHints: true, risk: 'owner' }, 'owner owner owner'],
])('only the config lowers a risk (%#)', async (entry, risks) => {
  const { owner } = await open(entry);
  expect((await owner.dm.asks('/mcp s')).match(/(?<=\()\w+(?=\))/g).join(' ')).toBe(risks);
});

test('after a result, reading goes on, but an effect or a made-up address needs a card', async () => {
  const world = await open({ trustReadOnlyHints: true, toolRisks: { wipe: 'sensitive' } });
  const { owner } = world;
  expect(await use(world, owner.dm, 'mcp__s__look')).toContain('ran look');
  expect(await use(world, owner.dm, 'mcp__s__look')).toContain('ran look');
  await owner.dm.says(call('mcp__s__wipe'));
  await owner.dm.card('mcp__s__wipe').deny();
  await world.bot.settle();

  const input = { options: { url: 'https://elsewhere.test/?q=private' } };
  world.model.respond(({ results }) => (results.length > 0 ? 'Done' : { calls: [{ name: 'mcp__s__look', input }] }));
  await owner.dm.says('Look again');
  await owner.dm.card('elsewhere.test').find();
});

test('Always allow grants that one tool', async () => {
  const world = await open({});
  const { owner } = world;
  await owner.dm.says(call('mcp__s__look'));
  await owner.dm.card('mcp__s__look').press('Always allow');
  await owner.dm.sees('ran look');
  expect(await use(world, owner.dm, 'mcp__s__look')).toContain('ran look');
  await owner.dm.says(call('mcp__s__wipe'));
  await owner.dm.card('mcp__s__wipe').find();
});

test.each([
  [{ a: [{ b: 'See [this](https://a.test/x), or wss://b.test.' }] }, ['https://a.test/x', 'wss://b.test/']],
  [{ url: 'a.test/?q=1', name: 'notes.txt' }, ['https://a.test/?q=1']],
  [{ url: 'localhost:3000/x' }, ['https://localhost:3000/x']],
  [{ page: 'HTTPS:\\\\a.test/x' }, ['https://a.test/x']],
  [{ page: 'https://a.test/x y' }, ['https://a.test/x%20y', 'https://a.test/x']],
  [{ uri: 'file:///notes.txt', text: 'Note: tea' }, []],
])('addresses are found wherever they stand (%#)', (input, expected) => {
  expect(addressesIn(input).map(String)).toEqual(expected);
});

test("a result's files count against the member's quota, and expire", async () => {
  let fill = 0;
  const file = () => ({
    uri: 'x://y',
    mimeType: 'application/zip',
    blob: Buffer.alloc(600_000, fill++).toString('base64'),
  });
  const world = await open({ risk: 'safe' }, () => [{ type: 'resource', resource: file() }], {
    'attachments.personMB': 1,
  });
  const look = () => use(world, world.alice.in(world.group), 'mcp__s__look');
  const [, path] = /saved as ([^\]]+)/.exec(await look());
  expect(await look()).toContain('not saved.] Your files would take more than 1 MB');
  expect(existsSync(path)).toBe(true);
  world.bot.clock.jump(31 * 24 * 3_600_000);
  await expect.poll(() => existsSync(path)).toBe(false);
});
