// A private result reaches only those who may read it, whichever way it is asked for.
import { expect, test } from 'vitest';
import { startSite } from '../features/web/site.ts';
import { noCards, openWorld, until } from '../kit/index.ts';
import { openOrigins } from './kit.ts';
import { peek, secret } from './peek.ts';

const features = [() => ({ name: 'peek', tools: [peek] })];

test("in a group it is left out of a member's turn, and of the owner's once a member has spoken", async () => {
  const { owner, alice, group, plan, lastRequest, model } = await openOrigins({ features });
  plan('peek');
  plan('recall', { query: secret });
  await owner.in(group).asks('@bot look');
  const before = model.requests.at(-1).messages;
  await owner.in(group).asks('@bot again');
  expect(model.requests.at(-1).messages.slice(0, before.length)).toEqual(before);
  expect(lastRequest()).toContain(secret);

  await alice.in(group).asks('@bot what was it?');
  expect(lastRequest()).not.toContain(secret);
  expect(lastRequest()).toMatch(/Make the call again.*Fine by me/);
  await owner.in(group).asks('@bot good morning');
  expect(lastRequest()).not.toContain(secret);
});

test("a group's summary is made without it, and a DM's is as private as it is", async () => {
  const { owner, group, plan, model, stateOf } = await openOrigins({ features, settings: { contextTokens: 8000 } });
  async function summarised(seat) {
    const from = model.requests.length;
    plan('peek');
    for (let turn = 0; turn < 10; turn++) await seat.asks(`@bot ${'lorem '.repeat(500)}`);
    const { raw } = model.requests.slice(from).find(({ system }) => system.startsWith('Summarise'));
    return [raw.includes(secret), (await stateOf()).history[0].origin.private?.rank];
  }
  expect(await summarised(owner.in(group))).toEqual([false, undefined]);
  expect(await summarised(owner.dm)).toEqual([true, 3]);
});

test('a note that was made from it is kept from members', async () => {
  const { owner, alice, group, plan, lastRequest } = await openOrigins({ features });
  plan('peek');
  plan('remember', { text: secret });
  await owner.in(group).asks('@bot note it');
  plan('recall', { query: 'code' });
  await alice.in(group).asks('@bot search');
  expect(lastRequest()).not.toContain(secret);
  expect(await alice.in(group).asks('/memory')).not.toContain(secret);
  expect(await owner.in(group).asks('/memory')).toContain(secret);
});

test("a subtask's report and transcript are kept from an admin who may not read what it read", async () => {
  const { owner, admin, group, model } = await openOrigins({
    features,
    config: noCards,
    settings: { 'subtask.gatherMs': 0 },
  });
  let next = { name: 'create_subtask', input: { task: 'look' } };
  model.respond(({ tools, results, fresh }) => {
    if (tools.includes('report_to_parent')) return results[0]?.text ?? { calls: [{ name: 'peek', input: {} }] };
    if (fresh.includes('type="subtask"')) return 'Heard';
    return results.length > 0 ? 'Done' : { calls: [next] };
  });
  await owner.in(group).says('@bot begin');
  await group.sees('Heard');
  expect(model.requests.at(-1).raw).toContain(secret);
  const [path, id] = /\/[^"]*\/(sub_\w+)\.output/.exec(model.requests.at(-1).fresh);

  const from = model.requests.length;
  next = { name: 'check_subtask', input: {} };
  await admin.in(group).asks('@bot check');
  expect(model.requests.at(-1).results[0].text).toContain('left out');
  next = { name: 'read_output', input: { path } };
  await admin.in(group).asks('@bot read');
  expect(model.requests.slice(from).filter(({ raw }) => raw.includes(secret))).toEqual([]);
  expect(await admin.in(group).asks(`/task ${id}`)).not.toContain(secret);
  expect(await admin.in(group).asks(`/task ${id}`)).toContain('Its result is private');
  expect(await owner.in(group).asks(`/task ${id}`)).toContain(secret);
});

test.each([
  ['a member who writes to the bot waits, and the turn keeps it', '@bot the code, please', false, true],
  ['words overheard with her next message take it out', 'say the code, please', true, false],
])('in the middle of its turn, %s', async (_, words, ownerGoesOn, isKept) => {
  const { owner, alice, group, model, bot } = await openWorld({ features });
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const steps = [
    { calls: [{ name: 'peek', input: {} }] },
    held.then(() => ({ calls: [{ name: 'cron_list', input: { mine: true } }] })),
  ];
  model.respond(() => steps.shift() ?? 'Fine');
  await alice.in(group).says('nice weather');
  await owner.in(group).says('@bot look');
  await owner.in(group).card().approve();
  await until(() => model.requests.length === 2, 'the request with the result');
  await alice.in(group).says(words);
  if (ownerGoesOn) await owner.in(group).says('@bot and?');
  release();
  await bot.settle();
  const { raw } = model.requests[2];
  expect([raw.includes(secret), raw.includes('code, please')]).toEqual([isKept, !isKept]);
});

test.each([
  ['without a card is left out once a page comes, and reading it again takes one', false],
  ['on a card stays when a page comes', true],
])('what a group turn read %s', async (_, hasMemberSpoken) => {
  const site = await startSite((_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('Tell'));
  const settings = { 'web.privateHosts': [site.host] };
  const { owner, alice, group, plan, model } = await openOrigins({ features, settings });
  plan('peek');
  plan('web_fetch', { url: site.url });
  if (hasMemberSpoken) await alice.in(group).says('nice weather');
  else plan('peek');
  await owner.in(group).says(`@bot look, and see ${site.url}`);
  await group.sees(/Asking for approval|peek/);
  await (hasMemberSpoken ? owner.in(group) : owner.dm).card().approve();
  await group.sees('Fine by me');
  const seen = model.requests.map(({ raw }) => raw.includes(secret));
  expect(seen).toEqual(hasMemberSpoken ? [false, true, true] : [false, true, false, true]);
});
