import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../kit/ports.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { connect, resultsOf, user } from '../model/setup.ts';
import { fromCondaForge, run } from './install.ts';
import { chatModel, converted, providerAt } from './models.ts';
import { startServer } from './server.ts';

test('Ollama runs a model with its whole context, and refuses what does not fit', { timeout: 1_800_000 }, async () => {
  const ollama = join(await fromCondaForge('ollama-cpu', ['ollama=*=cpu*']), 'ollama');
  const [port, home] = [await freePort(), scratchFolder()];
  const address = `http://127.0.0.1:${port}`;
  const env = { HOME: home, OLLAMA_HOST: address, OLLAMA_NO_CLOUD: '1' };
  onTestFinished((await startServer(ollama, ['serve'], address, env)).stop);
  const lines = [`FROM ${await converted('llama', chatModel)}`, 'PARAMETER num_thread 1', 'PARAMETER temperature 0'];
  writeFileSync(join(home, 'Modelfile'), lines.join('\n'));
  await run(ollama, ['create', 'smol', '--file', join(home, 'Modelfile')], env);

  const { ask, models } = connect(providerAt(port), 'local/smol');
  const plain = { tools: [], maxOutputTokens: 12, effort: 'high' } as const;
  const { message, usage } = await ask({ ...plain, messages: [user('What is the capital of France?')] });
  expect(message.text).toContain('Paris');
  expect(usage.input).toBeGreaterThan(10);
  expect(await (await fetch(`${address}/api/ps`)).json()).toMatchObject({ models: [{ context_length: 8192 }] });

  const asked = { role: 'assistant' as const, text: '', calls: [{ id: 'a', name: 'look', arguments: '{"at":1}' }] };
  const afterCall = await ask({ ...plain, messages: [user('Look'), asked, ...resultsOf(asked)] });
  expect(afterCall.usage.output).toBeGreaterThan(0);
  const messages = [user('page '.repeat(9000)), message, user('And Italy?')];
  await expect(ask({ ...plain, messages })).rejects.toMatchObject({ failure: 'overflow' });
  await expect(ask()).rejects.toThrow('cannot call tools');
  await expect(models.verify('local/smoll')).rejects.toThrow('local/smol:latest');
});
