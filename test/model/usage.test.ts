// Each provider type's own report of usage, as its API writes it, through a whole bot and into /usage.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { openWorld } from '../kit/index.ts';
import { connect, mediaFile } from './setup.ts';

const item = { type: 'message', id: 'm1' };

/** Every report says 1,000 tokens in, of which 600 were cached, and 50 out, of which 20 were reasoning. */
const reports = {
  'openai-compatible': [
    { choices: [{ index: 0, delta: { content: 'Hi' }, finish_reason: 'stop' }] },
    { choices: [], usage: { prompt_tokens: 1000, completion_tokens: 50, prompt_cache_hit_tokens: 600 } },
  ],
  openai: [
    { type: 'response.created', response: { id: 'r1', created_at: 1, model: 'm' } },
    { type: 'response.output_item.added', output_index: 0, item },
    { type: 'response.output_text.delta', item_id: 'm1', delta: 'Hi' },
    { type: 'response.output_item.done', output_index: 0, item },
    {
      type: 'response.completed',
      response: {
        usage: {
          input_tokens: 1000,
          input_tokens_details: { cached_tokens: 600 },
          output_tokens: 50,
          output_tokens_details: { reasoning_tokens: 20 },
        },
      },
    },
  ],
  anthropic: [
    { type: 'message_start', message: { id: 'm1', usage: { input_tokens: 400, cache_read_input_tokens: 600 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi' } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 50 } },
    { type: 'message_stop' },
  ],
  google: [
    {
      candidates: [{ content: { role: 'model', parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: 1000,
        cachedContentTokenCount: 600,
        candidatesTokenCount: 30,
        thoughtsTokenCount: 20,
      },
    },
  ],
};

async function serve(type: string, body: string): Promise<string> {
  const server = createServer((request, response) => {
    if (request.method === 'GET') return void response.writeHead(404).end();
    request.resume().on('end', () => response.writeHead(200, { 'content-type': type }).end(body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

test.for(Object.entries(reports))('%s: its own figures reach /usage, with their cost', async ([type, events]) => {
  const baseUrl = await serve(
    'text/event-stream',
    events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''),
  );
  const prices = { 'm-1.5': { input: 2, output: '$10', cachedInput: 0.2 } };
  const { owner } = await openWorld({
    config: { providers: { paid: { type, baseUrl, apiKey: 'sk-test-0123456789', prices } } },
    settings: { model: 'paid/m-1.5' },
  });
  expect(await owner.dm.asks('hello')).toBe('Hi');
  const report = await owner.dm.asks('/usage');
  expect(report).toContain('Tokens today: 510 /');
  expect(report).toContain('paid/m-1.5: 1 call, 1,000 in (60% from cache, 0 written to it), 50 out');
  expect(report).toContain('Cost today: $0.00142\n');
});

test.for([
  [{ type: 'duration', seconds: 9 }, { audioSeconds: 9 }],
  [
    { type: 'tokens', input_tokens: 14, output_tokens: 45, input_token_details: { audio_tokens: 10 } },
    { input: 14, output: 45, audioTokens: 10 },
  ],
])('a transcription reports its usage: %o', async ([usage, expected]) => {
  const baseUrl = await serve('application/json', JSON.stringify({ text: 'Hello', usage }));
  const { models } = connect({ type: 'openai-compatible', baseUrl }, 'local/ears');
  const counted = [];
  await models.transcribe('local/ears', mediaFile('audio/ogg'), AbortSignal.timeout(9000), (each) =>
    counted.push(each),
  );
  expect(counted).toMatchObject([expected]);
});
