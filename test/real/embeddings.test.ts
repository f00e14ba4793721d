import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openMemory, untilEmbedded } from '../features/memory/setup.ts';
import { freePort } from '../kit/ports.ts';
import { startModel } from '../standins/model.ts';
import { fromPyPI } from './install.ts';
import { providerAt } from './models.ts';
import { startServer } from './server.ts';

test('all-MiniLM-L6-v2 finds what shares no word with the question', { timeout: 1_800_000 }, async () => {
  const python = join(
    await fromPyPI('embedder', ['onnxruntime', 'tokenizers<1', 'huggingface_hub', 'numpy']),
    'python',
  );
  const port = await freePort();
  const script = join(import.meta.dirname, 'embed.py');
  onTestFinished((await startServer(python, [script, `${port}`], `http://127.0.0.1:${port}/v1/models`)).stop);

  const model = await startModel();
  onTestFinished(() => model.close());
  const local = { type: 'openai-compatible', baseUrl: model.baseUrl, apiKey: model.apiKey };
  const { alice, bob, group, bot } = await openMemory({
    config: { providers: { local, vectors: providerAt(port) } },
    settings: { 'embedding.model': 'vectors/all-MiniLM-L6-v2' },
  });
  const said = ['The invoice is overdue', 'We adopted a puppy', 'It rained all week', 'My train leaves at nine'];
  for (const text of said) await bob.in(group).says(text);
  await untilEmbedded(bot);
  model.respond(
    ({ results }) =>
      results[0]?.text ?? { calls: [{ name: 'recall', input: { query: 'Who has a new dog?', limit: 1 } }] },
  );
  expect(await alice.in(group).asks('@bot go')).toContain('We adopted a puppy');
});
