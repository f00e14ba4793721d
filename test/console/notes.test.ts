import { expect, test } from 'vitest';
import { call } from '../kit/index.ts';
import { openConsole } from './kit.ts';

test('the console searches, edits and erases notes, and the model follows', async () => {
  const { api, owner, alice, group, model } = await openConsole();
  await owner.dm.asks(call('remember', { text: 'Takes TÉ black' }));
  await alice.in(group).asks(`@bot ${call('remember', { text: 'Standup at nine' })}`);
  expect((await api.list('/notes')).map(({ audience }) => audience)).toEqual(['group', 'person']);
  expect(await api.list('/notes?search=té')).toMatchObject([{ text: 'Takes TÉ black' }]);
  expect(await api.list('/notes?search=nothing')).toEqual([]);
  const [note] = await api.list('/notes?search=alice standup');
  expect(note).toMatchObject({ authors: [{ id: alice.id }], chat: { name: 'Team' } });

  await expect(api.post(`/notes/${note.id}/edit`, { text: ' ' })).rejects.toThrow('text');
  await api.post(`/notes/${note.id}/edit`, { text: 'Standup at ten' });
  await alice.in(group).asks('@bot hi');
  expect(model.requests.at(-1).raw).toContain('Standup at ten</quote>');
  await api.post(`/notes/${note.id}/erase`);
  await alice.in(group).asks('@bot hi');
  expect(model.requests.at(-1).raw).not.toContain('Standup at ten');
  await expect(api.post(`/notes/${note.id}/erase`)).rejects.toThrow(note.id);
});
