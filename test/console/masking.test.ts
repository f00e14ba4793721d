import { expect, test } from 'vitest';
import type { WindowView } from '../../src/console/shapes.ts';
import { openConsole } from './kit.ts';

test('the console shows no key that rendering joins, and a password does not change its ids', async () => {
  const { api, model, bot } = await openConsole({ files: { '.env': 'DB_PASSWORD=approve\n' } });
  model.respond(() => `It is ${model.apiKey.slice(0, 9)}[${model.apiKey.slice(9)}](https://example.com)`);
  await api.say('chat', 'the key?');
  await api.sees('chat', 'It is [secret hidden]');
  const { sessionId } = await api.get<WindowView>('/windows/chat');
  const timeline = JSON.stringify(await api.get(`/sessions/${sessionId}/timeline`));
  expect(timeline).toContain('It is [secret hidden]');
  expect(timeline).not.toContain(model.apiKey.slice(9));

  await api.say('chat', '/clear');
  await bot.settle();
  expect(await api.list('/cards')).toMatchObject([{ choices: [{ id: 'approve' }, { id: 'deny' }] }]);
});

test("a table's cells show no key either", async () => {
  const { api, model } = await openConsole();
  model.respond(() => `| Key |\n|---|\n| ${model.apiKey.slice(0, 9)}**${model.apiKey.slice(9)}** |`);
  await api.say('chat', 'the key?');
  await api.sees('chat', '[secret hidden]');
  const { sessionId } = await api.get<WindowView>('/windows/chat');
  for (const path of ['/windows/chat', `/sessions/${sessionId}/timeline`])
    expect(JSON.stringify(await api.get(path))).not.toContain(model.apiKey.slice(9));
});
