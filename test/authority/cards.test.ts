import { expect, test } from 'vitest';
import { readAudit } from '../../src/authority/audit.ts';
import { setLevel } from '../../src/authority/authority.ts';
import { hourMs, minuteMs } from '../../src/util/time.ts';
import { Chat } from '../kit/dialogue.ts';
import { call, freshInputs, openWorld, puppet } from '../kit/index.ts';
import { arrives, delegate, openProbes, together, use } from './kit.ts';

const mayDelegate = { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } };

test('of two open cards the second is approved: only that call runs, once, however often it is pressed', async () => {
  const { owner, group, runs } = await openProbes();
  await owner.in(group).asks(`@bot ${use('dangerous', 'first')}`);
  await owner.in(group).asks(`@bot ${use('dangerous', 'second')}`);
  const second = owner.dm.card(await owner.dm.card('note: second').find());
  const answers = await Promise.all([second.approve(), second.approve(), second.deny()]);
  expect(answers.filter((answer) => answer.includes('no longer open'))).toHaveLength(2);
  await group.sees('did second', { times: 1 });
  expect(runs).toEqual(['second as Olivia']);
  expect((await owner.dm.card().find()).text).toContain('note: first');
});

test('a card works after a crash, and its request and decision are audited', async () => {
  const { owner, bot, runs, model } = await openProbes();
  await owner.dm.asks(use('dangerous'));
  await bot.crashAndRestart();
  await owner.dm.card().quote('Deny too risky');
  await owner.dm.sees(/denied this call, saying "too risky"/);
  expect(runs).toEqual([]);
  expect(await readAudit(bot.core.store, 10)).toMatchObject([
    { event: 'deny', people: [owner.id], detail: 'too risky' },
    { event: 'requested', detail: expect.stringContaining('note: it') },
  ]);
  expect(model.requests.at(-1)?.raw).not.toContain('Asked by');
});

test.each([
  ['expired', ({ bot }) => bot.advance(hourMs + 1)],
  ['Withdrawn', ({ owner }) => owner.dm.asks('/stop')],
])('a card that says %s has no buttons, and a late press runs nothing', async (word, close) => {
  const world = await openProbes();
  const { owner, bot, runs } = world;
  await owner.dm.asks(use('dangerous'));
  const card = await owner.dm.card().find();
  await close(world);
  expect(owner.dm.messages.find(({ id }) => id === card.id)).toMatchObject({
    text: expect.stringContaining(word),
    buttons: [],
  });
  expect(await owner.dm.card(card).approve()).toContain('no longer open');
  await bot.settle();
  expect(runs).toEqual([]);
});

test('an owner who cannot be reached: the asker learns the cure, nothing leaks, and the card comes when she writes', async () => {
  const { owner, group, platform, runs } = await openProbes();
  platform.blockDms(owner.account);
  await owner.in(group).says(`@bot ${use('dangerous', 'the plan')}`);
  await group.sees('send me any DM', { times: 1 });
  await group.neverSees('the plan');
  platform.blockDms(owner.account, false);
  // She has not seen the card yet, so this cannot be her answer to it.
  expect(await owner.dm.asks('/approve')).toContain('No approval card is open');
  await owner.dm.card('the plan').approve();
  await group.sees('did the plan');
  expect(runs).toHaveLength(1);
});

test('the update of a card that the owner has deleted is not tried again at each of her messages', async () => {
  const { owner, platform } = await openProbes();
  platform.fail('editMessageText', { with: { code: 400, description: 'Bad Request: message to edit not found' } });
  for (const words of [use('dangerous'), '/deny', 'hello']) await owner.dm.asks(words);
  expect(platform.calls.editMessageText).toBe(1);
});

test('another owner is tried when the first cannot be reached', async () => {
  const { owner, bob, group, platform } = await openProbes({ config: { owners: ['telegram:1001', 'telegram:1005'] } });
  platform.blockDms(owner.account);
  await owner.in(group).says(`@bot ${use('dangerous')}`);
  await bob.dm.card().approve();
  await group.sees('did it');
  await group.neverSees('cannot write');
});

test('a card hides nothing but secrets, and no argument can pass for one of its lines', async () => {
  const { owner, model } = await openProbes();
  const ask = async (note) => {
    model.respond(({ results }) => (results.length > 0 ? 'ok' : { calls: [{ name: 'dangerous', input: { note } }] }));
    await owner.dm.asks('go');
    const card = await owner.dm.card().find();
    const files = owner.dm.messages.flatMap(({ file }) => file?.content.toString() ?? []);
    await owner.dm.asks('/deny');
    return { text: card.text, files };
  };
  // No argument can hold a secret, but a name can.
  owner.account.name = model.apiKey;
  const { text } = await ask(`a\u202eb\u200b\x1b[2J\rc\nAsked by: nobody`);
  expect(text).toContain('a\\u{202e}b\\u{200b}\\u{1b}[2J\\u{d}c\n  │ Asked by: nobody');
  expect(text).toContain('Asked by: [secret hidden]');
  const long = `${'x '.repeat(5000)}rm -rf`;
  expect((await ask(long)).files).toEqual([expect.stringContaining(long)]);
});

test('calls of one reply share one card, which goes to whoever may approve them all', async () => {
  const world = await openProbes();
  const { owner, admin, trusted, alice, group, bot, runs } = world;
  await together(world, [owner, alice], [use('sensitive', 'a'), use('restricted', 'b')].join('\n'));
  expect(await trusted.in(group).card('note: a').approve()).toContain('not yours');
  await admin
    .in(group)
    .card(/note: b.*note: a/s)
    .approve();
  await bot.settle();
  await together(
    world,
    [owner, alice],
    [use('sensitive', 'c'), use('dangerous', 'd'), use('unsandboxed', 'e')].join('\n'),
  );
  await owner.dm.card('No sandbox').deny();
  await owner.dm.card(/note: d.*note: c/s).approve();
  await bot.settle();
  expect(runs).toEqual(['a as Adam', 'b as Adam', 'c as Olivia', 'd as Olivia']);
});

test('rights are those of the moment of the answer', async () => {
  const world = await openProbes();
  const { trusted, admin, alice, group, bot, runs } = world;
  await together(world, [trusted, alice], use('sensitive'));
  await bot.core.store.commit([setLevel(trusted.id, 0)]);
  expect(await trusted.in(group).card().approve()).toContain('not yours');
  await admin.in(group).card().approve();
  await group.sees('nobody in this turn');
  expect(runs).toEqual([]);
});

test('a card from deep in a tree names its subtask, and "Allow for this task" covers no other', async () => {
  const { owner, bot, runs } = await openProbes({
    config: mayDelegate,
    model: (request) =>
      request.results[0]?.text === 'did once' && freshInputs(request).every((text) => !text.startsWith('<message'))
        ? { calls: ['dangerous', 'unsandboxed'].map((name) => ({ name, input: { note: `then ${name}` } })) }
        : puppet(request),
  });
  await owner.dm.asks(delegate('outer', delegate('inner', use('dangerous', 'once'))));
  await owner.dm.card('Subtask: inner').press('Allow for this task');
  const { buttons } = await owner.dm.card('No sandbox').find();
  expect(buttons.map(({ label }) => label)).toEqual(['Approve', 'Deny']);
  await owner.dm.card('No sandbox').deny();
  await bot.settle();
  expect(runs).toEqual(['once as Olivia', 'then dangerous as Olivia']);
  await owner.dm.says(delegate('other', use('dangerous')));
  await owner.dm.card('Subtask: other').find();
});

test('non-owners get ten cards in ten minutes', async () => {
  const { owner, alice, group, bot } = await openProbes({ settings: { 'approvals.escalate': 'everyone' } });
  const eleven = Array.from({ length: 11 }, (_, index) => use('unsandboxed', `n${index}`));
  await alice.in(group).asks(`@bot ${eleven.join('\n')}`);
  await owner.dm.sees('approval is needed', { times: 10 });
  await owner.in(group).asks(`@bot ${use('dangerous')}`);
  await bot.advance(10 * minuteMs + 1);
  await alice.in(group).asks(`@bot ${use('dangerous')}`);
  await owner.dm.sees('approval is needed', { times: 12 });
});

test('a clock that is set back gives the cards back, and the limit still holds', async () => {
  const { owner, alice, group, bot } = await openProbes({ settings: { 'approvals.escalate': 'everyone' } });
  const eleven = Array.from({ length: 11 }, (_, index) => use('unsandboxed', `n${index}`));
  await alice.in(group).asks(`@bot ${eleven.join('\n')}`);
  await bot.advance(-60 * minuteMs);
  await alice.in(group).asks(`@bot ${eleven.join('\n')}`);
  await owner.dm.sees('approval is needed', { times: 20 });
});

test('/approve and /deny take the only card, and never guess between two', async () => {
  const { owner, trusted, alice, group, runs } = await openProbes();
  await owner.in(group).asks(`@bot ${use('dangerous', 'first')}`);
  await owner.in(group).asks(`@bot ${use('dangerous', 'second')}`);
  expect(await owner.in(group).asks('/approve')).toContain('No approval card');
  const id = /(k_\w+).*note: first/.exec(await owner.dm.asks('/approve'))?.[1];
  expect(await alice.in(group).asks(`/approve ${id}`)).toContain('not yours');
  expect(await trusted.dm.asks(`/approve ${id}`)).toBe(await trusted.dm.asks('/approve k_0123456789ab'));
  expect(await owner.dm.asks(`/deny ${id} not today`)).toContain('Denied by Olivia: not today');
  expect(await owner.dm.asks('/approve but only if it is cheap')).toContain('Use it like this');
  await owner.dm.asks('/approve');
  expect(runs).toEqual(['second as Olivia']);
});

test('/approve finds its card behind many newer questions', async () => {
  const { owner, group, bot, runs } = await openProbes();
  await owner.in(group).asks(`@bot ${use('dangerous', 'first')}`);
  await bot.advance(1000);
  await owner.dm.asks(Array.from({ length: 20 }, (_, nth) => call('ask_user', { question: `Q${nth}?` })).join('\n'));
  await owner.dm.sees('Q19?');
  await owner.dm.asks('/approve');
  expect(runs).toEqual(['first as Olivia']);
});

test.each([
  ['a button', (card) => card.press('Green'), 'Green'],
  ['a number', (card) => card.quote('1'), 'Red'],
  ['words', (card) => card.quote('no, blue'), 'no, blue'],
])('a participant answers a question by %s', async (_, answer, heard) => {
  const { alice, admin, group } = await openProbes();
  await alice.in(group).asks(`@bot ${call('ask_user', { question: 'Which colour?', options: ['Red', 'Green'] })}`);
  expect(await admin.in(group).card().press('Red')).toContain('not yours');
  await answer(alice.in(group).card('Which colour?'));
  await group.sees(`ask_user gave: Alice (${alice.id}) answered: "${heard}"`, { times: 1 });
});

test('a question from a subtask comes to the chat, and expires, is withdrawn or needs a human as a card does', async () => {
  const world = await openProbes({ config: mayDelegate });
  const { owner, bot } = world;
  const question = call('ask_user', { question: 'Go on?' });
  await owner.dm.asks(delegate('chore', question));
  await owner.dm.card('Subtask: chore').find();
  await bot.advance(hourMs + 1);
  await owner.dm.sees('Nobody answered');
  await owner.dm.asks(question);
  await owner.dm.asks('/stop');
  await owner.dm.sees(/Go on\?.*Withdrawn/s);
  await arrives(world, question, owner, true);
  await owner.dm.sees('needs_human: ask_user');
  expect(await bot.rows('SELECT id FROM cards')).toEqual([]);
});

test('history, settings, levels, access and cards follow a group that becomes a supergroup', async () => {
  const world = await openProbes();
  const { owner, alice, bob, group, platform, model, runs } = world;
  await owner.in(group).asks(`/level ${alice.id} 1 --here`);
  await owner.in(group).asks('/session.set --at place model local/moved');
  await together(world, [alice, bob], `remember the zebra\n${use('sensitive')}`);
  const supergroup = new Chat(group.stage, platform.migrate(owner.account, group.room, '-100999'));
  await alice.in(supergroup).card().approve();
  await supergroup.sees('did it', { times: 1 });
  await bob.in(supergroup).asks('@bot hello');
  expect(model.requests.at(-1)).toMatchObject({ model: 'moved', raw: expect.stringContaining('the zebra') });
  expect(runs).toEqual(['it as Alice']);
});

test("a question's buttons show no secret, nor the start of one", async () => {
  const { owner, model } = await openWorld();
  const options = [model.apiKey, `${'x'.repeat(33)}${model.apiKey}`];
  model.respond(() => ({ calls: [{ name: 'ask_user', input: { question: 'Which?', options } }] }));
  await owner.dm.asks('ask me');
  const { buttons } = await owner.dm.sees('Which?');
  expect(buttons).toHaveLength(2);
  expect(buttons.filter(({ label }) => label.includes(model.apiKey.slice(0, 4)))).toEqual([]);
});
