import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCulprits } from '../../../src/features/context/filter.ts';
import { call, crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { puppet } from '../../kit/puppet.ts';
import { startSite } from '../web/site.ts';

const refusal = { status: 400, body: { error: { message: 'Content Exists Risk' } } };
const filtering = (request) => (request.raw.includes('TABOO') ? refusal : puppet(request));

async function open(options = {}) {
  const world = await openWorld({ model: filtering, ...options });
  const { alice, bob, group, model } = world;
  return { ...world, alice: alice.in(group), bob: bob.in(group), sent: () => model.requests.at(-1).raw };
}

test('a refused message fails its own turn alone, for one more model call', async () => {
  const { alice, bob, model, sent } = await open();
  await alice.asks('@bot I like tea');
  expect(await bob.asks('@bot TABOO')).toContain('content filter');
  expect(await alice.asks('@bot Hello')).toContain('You said: Hello');
  expect(sent()).toContain('I like tea');
  expect(model.requests).toHaveLength(4);
});

test('of the overheard messages only the refused ones are left out', async () => {
  const { alice, bob, model, sent } = await open();
  for (let n = 0; n < 12; n++) await bob.says(n === 3 || n === 8 ? `TABOO ${n}` : `remark ${n}.`);
  expect(await alice.asks('@bot Hello')).toContain('You said: Hello');
  expect(sent().match(/remark \d+\./g)).toHaveLength(10);
  expect(model.requests.length).toBeLessThan(15);
});

test('an overheard refusal heals across any crash', () =>
  crashAtEveryCommit({ model: filtering }, async ({ alice, bob, group }) => {
    await bob.in(group).says('TABOO');
    await alice.in(group).says('@bot Hello');
    await group.sees('You said: Hello', { times: 1 });
  }));

test('whoever quotes a refused message, or has it recalled, gets her answer', async () => {
  const { alice, bob } = await open();
  const quote = await bob.says('TABOO words');
  expect(await alice.asks('@bot What is this?', { quote })).toContain('What is this?');
  expect(await alice.asks(`@bot ${call('recall', { query: 'words' })}`)).toContain('Left out');
});

test("a refused display name does not silence the others' turns", async () => {
  const { alice, member, group } = await open();
  await member('1099', 'TABOO').in(group).says('Good morning');
  expect(await alice.asks('@bot Hello')).toBe('You said: Hello');
});

test('a refused page is left out of its result', async () => {
  const site = await startSite((_, response) => response.end('TABOO'));
  const { alice } = await open({ settings: { 'web.privateHosts': site.host } });
  expect(await alice.asks(`@bot ${call('web_fetch', { url: site.url })}`)).toContain('Left out');
});

test('a note and a persona from before the filter tightened are left out', async () => {
  const { alice, owner, group, model, sent } = await open({ model: puppet });
  await owner.in(group).asks(`@bot ${call('remember', { text: 'TABOO is nice' })}`);
  await owner.in(group).asks(`@bot ${call('remember', { text: 'Tea is nice' })}`);
  await owner.in(group).asks('/session.set persona A TABOO pirate');
  model.respond(filtering);
  expect(await alice.asks('@bot Hello')).toBe('You said: Hello');
  expect(sent()).toContain('Tea is nice');
});

test('a summary loses only its refused line', async () => {
  const model = (request) => {
    if (request.system.startsWith('Summarise')) return 'Tea was chosen.\nTABOO was said.\nCake is open.';
    return request.raw.includes('TABOO') ? refusal : 'Fine';
  };
  const { alice, sent } = await open({ model, settings: { contextTokens: 4000 } });
  for (let n = 0; n < 6; n++) expect(await alice.asks(`@bot ${'word '.repeat(500)}`)).toBe('Fine');
  expect(sent()).toMatch(/Tea was chosen.*Left out.*Cake is open/);
});

test('a request whose answer is refused is left out, and the history is kept', async () => {
  const model = (request) =>
    request.tools.length > 0 && request.raw.includes('story') ? { text: 'Once', finish: 'sensitive' } : puppet(request);
  const { alice, bob, sent } = await open({ model });
  await alice.asks('@bot I like tea');
  expect(await bob.asks('@bot Tell that story')).toContain('content filter');
  expect(await alice.asks('@bot Hello')).toContain('You said: Hello');
  expect(sent()).toContain('I like tea');
});

test('the search blames every culprit within its budget, and nothing else if the budget is enough', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 40 }), fc.nat(300), async (flags, budget) => {
      let tests = 0;
      const items = flags.map((bad) => ({ bad }));
      const blamed = await findCulprits(items, async (some) => ++tests > 0 && some.some(({ bad }) => bad), budget);
      expect(tests).toBeLessThanOrEqual(budget);
      expect(items.filter((item) => item.bad && !blamed.includes(item))).toEqual([]);
      if (tests < budget) expect(blamed.every(({ bad }) => bad)).toBe(true);
    }),
    { seed: 1 },
  ));
