import { expect, test } from 'vitest';
import type { Page, TimelineItem, WindowView } from '../../src/console/shapes.ts';
import { call } from '../kit/index.ts';
import { openConsole } from './kit.ts';

test('a call that began on an older page keeps its name', async () => {
  const { api, bot } = await openConsole();
  await api.say('chat', call('create_subtask', { task: 'Look' }));
  const card = await api.sees('chat', 'approval is needed');
  const { sessionId } = await api.get<WindowView>('/windows/chat');
  for (let turn = 0; turn < 25; turn++) {
    await api.say('chat', `turn ${turn}`);
    await bot.settle();
  }
  await api.press('chat', card, 'Approve');
  await bot.settle();
  const { items } = await api.get<Page<TimelineItem>>(`/sessions/${sessionId}/timeline`);
  expect(items.filter((item) => 'call' in item).at(-1)).toMatchObject({ of: { name: 'create_subtask' } });
});
