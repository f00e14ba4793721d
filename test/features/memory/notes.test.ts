import { expect, test } from 'vitest';
import { call, crashAtEveryCommit, noCards } from '../../kit/index.ts';
import { openMemory } from './setup.ts';

test('a note is found, listed and erased with its author', async () => {
  const { alice, bob, group, use, remember } = await openMemory();
  const id = await remember(alice.in(group), 'The wifi is called 蜂巢');
  expect(await remember(alice.in(group), 'The wifi is called 蜂巢')).toBe(id);
  expect(await use(bob.in(group), 'recall', { query: '蜂巢' })).toContain(`<quote note="${id}" from="Alice"`);
  expect((await bob.in(group).asks('/memory')).match(/^.* · Alice · .*蜂巢$/gm)).toHaveLength(1);
  expect(await use(alice.in(group), 'forget', { id }, 'forget that')).toBe('Erased.');
  expect(await bob.in(group).asks('/memory')).toContain('no notes');
});

test("erasing someone else's note needs level 2, by tool or by command", async () => {
  const { admin, trusted, alice, bob, group, use, remember } = await openMemory();
  const [one, two] = [await remember(alice.in(group), 'one'), await remember(alice.in(group), 'two')];
  await remember(bob.in(group), 'three');
  expect(await use(trusted.in(group), 'forget', { id: one })).toContain('needs level 2');
  expect(await bob.in(group).asks('/memory forget all')).toContain('level 2');
  expect(await bob.in(group).asks('/memory forget mine nope')).toContain('no note "nope"');
  expect(await bob.in(group).asks('/memory forget mine')).toBe('Erased 1 note.');
  expect(await use(admin.in(group), 'forget', { id: one }, 'erase note one')).toBe('Erased.');
  expect(await admin.in(group).asks(`/memory Delete #${two.toUpperCase()}`)).toBe('Erased 1 note.');
  expect(await admin.in(group).asks('/memory forget')).toContain('/memory [forget');
});

test('the model hears of a note that a command erased', async () => {
  const { owner, remember, lastRequest } = await openMemory();
  const id = await remember(owner.dm, 'Tea');
  await owner.dm.asks(`/memory forget ${id}`);
  await owner.dm.asks('hello');
  expect(lastRequest().fresh).toContain(`no longer rely on them: ${id}`);
});

test('nothing from one chat shows in another', async () => {
  const { owner, group, use, remember, model } = await openMemory();
  await owner.dm.asks('my salary is private');
  const id = await remember(owner.dm, 'The salary is 5');
  const before = model.requests.length;
  await use(owner.in(group), 'recall');
  expect(await use(owner.in(group), 'forget', { id })).toBe(await use(owner.in(group), 'forget', { id: 'ffffffff' }));
  expect(await owner.in(group).asks('/memory')).toContain('no notes');
  expect(model.requests.slice(before).filter(({ raw }) => raw.includes('salary'))).toEqual([]);
});

test("a subtask shares its chat's memory", async () => {
  const { owner, remember, delegate, model, lastRequest } = await openMemory({ config: noCards });
  await owner.dm.asks('the venue is Lisbon');
  await remember(owner.dm, 'Budget is 900');
  await delegate(owner.dm, 'recall', { query: 'venue is' });
  const child = model.requests.findLast(({ tools }) => tools.includes('report_to_parent'));
  expect(child.raw).toContain('Budget is 900</quote>');
  expect(child.results[0].text).toContain('Lisbon');

  await delegate(owner.dm, 'remember', { text: 'Hotel booked' });
  await owner.dm.sees('Fine', { times: 6 });
  expect(lastRequest().raw).toContain('Hotel booked</quote>');
  expect(await owner.dm.asks('/memory')).toMatch(/Olivia.*Hotel booked/);
});

test('one member cannot fill a group with notes', async () => {
  const { alice, bob, group, use, model } = await openMemory();
  const calls = Array.from({ length: 100 }, (_, n) => ({ name: 'remember', input: { text: `spam ${n}` } }));
  model.respond(({ results }) => (results.length > 0 ? 'Fine' : { calls }));
  await alice.in(group).asks('@bot go');
  expect(await use(alice.in(group), 'remember', { text: 'more' })).toContain('can keep 100 notes');
  expect(await use(bob.in(group), 'remember', { text: 'x'.repeat(501) })).toContain('500');
  expect(await use(bob.in(group), 'remember', { text: 'mine' })).toContain('Saved');
  expect(await use(bob.in(group), 'recall')).toMatch(/more-in-recall="\d+".*spam 99<.*mine</s);
});

test('the log and the notes survive a crash at every commit', { timeout: 300_000 }, async () => {
  await crashAtEveryCommit({}, async ({ alice, bob, group, bot, model }) => {
    await bob.in(group).says('overheard words');
    await alice.in(group).says(`@bot ${call('remember', { text: 'Tea' })}`);
    await group.sees('Saved as note', { times: 1 });
    expect(model.requests.at(-1).raw.match(/overheard words/g)).toHaveLength(1);
    expect(await bot.rows('SELECT id FROM notes')).toHaveLength(1);
    expect(await bot.rows('SELECT id FROM chat_log')).toHaveLength(3);
  });
});
