// Every provider type against aimock, which was written by others, behind a relay that keeps the bytes sent.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Message } from '../../src/model/model.ts';
import { connect, mediaFile, resultsOf, user, weather } from './setup.ts';

const vendors = {
  'openai-compatible': { root: '/v1', modelId: 'deepseek-reasoner' },
  openai: { root: '/v1', modelId: 'gpt-5' },
  anthropic: { root: '/v1', modelId: 'claude-opus-4-7' },
  google: { root: '/v1beta', modelId: 'gemini-3-pro-preview' },
};
type Type = keyof typeof vendors;
const types = Object.keys(vendors) as Type[];
const lookUp = { name: 'get_weather', arguments: '{"city":"Oslo"}' };

async function withMock(type: Type) {
  const mock = new LLMock({ port: 0, logLevel: 'silent' });
  mock.on({ hasToolResult: true }, { content: 'It is sunny in Oslo.' });
  mock.on({ userMessage: 'Weather' }, { toolCalls: [lookUp], reasoning: 'Look it up.', reasoningSignature: 'SIGNED' });
  mock.on({ userMessage: /./ }, { content: 'ok' });
  await mock.start();

  const bodies: string[] = [];
  /** Each changes one streamed answer. Returning nothing leaves it hanging. */
  const edits: ((stream: string) => string | undefined)[] = [];
  const relay = createServer(async (request, response) => {
    if (request.method === 'GET') return void response.writeHead(404).end();
    const body = await readText(request);
    bodies.push(body);
    const headers = { 'content-type': `${request.headers['content-type']}` };
    const answer = await fetch(mock.url + request.url, { method: 'POST', headers, body });
    const stream = (edits.shift() ?? String)(await answer.text());
    response.writeHead(answer.status, { 'content-type': `${answer.headers.get('content-type')}` }).flushHeaders();
    if (stream !== undefined) response.end(stream);
  });
  await new Promise<void>((resolve) => relay.listen(0, '127.0.0.1', resolve));
  onTestFinished(async () => {
    relay.close().closeAllConnections();
    await mock.stop();
  });

  const { root, modelId } = vendors[type];
  const config = {
    type,
    baseUrl: `http://127.0.0.1:${(relay.address() as AddressInfo).port}${root}`,
    apiKey: 'sk-test',
  };
  const lastBody = () => JSON.parse(`${bodies.at(-1)}`);
  return { mock, bodies, lastBody, edits, config, model: `local/${modelId}`, ...connect(config, `local/${modelId}`) };
}

describe.for(types)('%s', (type) => {
  test('holds a conversation with a tool call', async () => {
    const { ask, mock } = await withMock(type);
    const messages = [user('Weather in Oslo?')];
    const first = await ask({ messages });
    expect(first.message.calls).toMatchObject([lookUp]);

    const previews: string[] = [];
    messages.push(first.message, ...resultsOf(first.message, '21 degrees'));
    const second = await ask({ messages, onText: (text) => previews.push(text) });
    expect(second.message).toMatchObject({ text: 'It is sunny in Oslo.', calls: [] });
    expect(previews.at(-1)).toBe('It is sunny in Oslo.');
    expect(second.usage.input).toBeGreaterThan(0);
    expect(mock.getLastRequest()?.body).toMatchObject({
      tools: [{ function: { name: 'get_weather' } }],
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user' },
        { role: 'assistant', tool_calls: [{ function: lookUp }] },
        { role: 'tool', content: expect.stringContaining('21 degrees') },
      ],
    });
  });

  test('retries a server error and a stream that ends early, once each', async () => {
    const { ask, mock, edits, bodies } = await withMock(type);
    mock.nextRequestError(503);
    edits.push(String, (stream) => `${stream.split('\n\n')[0]}\n\n`);
    expect((await ask({ messages: [user('Weather?')] })).message.calls).toMatchObject([lookUp]);
    expect(bodies).toHaveLength(3);
  });

  test('gives up on a silent server', async () => {
    const { config, model, edits } = await withMock(type);
    edits.push(...Array(2).fill(() => undefined));
    await expect(connect(config, model, { idleTimeoutMs: 100 }).ask()).rejects.toThrow('stopped responding');
  });

  test('names a wrong key and an overflow', async () => {
    const { ask, mock } = await withMock(type);
    mock.nextRequestError(401);
    await expect(ask()).rejects.toMatchObject({ failure: 'auth' });
    mock.nextRequestError(400, { message: 'prompt is too long: 210000 tokens > 200000 maximum' });
    await expect(ask()).rejects.toMatchObject({ failure: 'overflow' });
  });

  test("takes over another model's untidy history, with an image", async () => {
    const { ask, bodies } = await withMock(type);
    const calls = [
      { id: 'first', name: 'no such.tool', arguments: '{"city":' },
      { id: 'second', ...lookUp },
    ];
    const replay = { model: 'other/model', fields: { reasoning: 'FOREIGN' } };
    const messages: Message[] = [
      { role: 'user', text: 'Look \ud83d', images: [mediaFile('image/png')] },
      { role: 'assistant', text: '', calls: [] },
      user(''),
      { role: 'assistant', text: ' ', calls, replay },
      ...resultsOf({ role: 'assistant', text: '', calls }, ''),
    ];
    await ask({ messages });
    expect(bodies[0]).toContain(btoa('bytes'));
    expect(bodies[0]).toContain('invalid_arguments');
    expect(bodies[0]).not.toMatch(/FOREIGN|no such\.tool|\\ud83d|"text":" ?"/);
  });
});

test.for([
  ['openai-compatible', 'any', { reasoning_effort: 'high' }],
  ['openai', 'gpt-5', { reasoning: { effort: 'high' }, store: false, tools: [{ strict: false }] }],
  ['anthropic', 'claude-opus-4-7', { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
  ['anthropic', 'claude-haiku-4-5-20251001', { thinking: { type: 'enabled', budget_tokens: 12_288 } }],
  ['google', 'gemini-3-pro-preview', { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } }],
  ['google', 'gemini-2.5-flash', { generationConfig: { thinkingConfig: { thinkingBudget: 12_288 } } }],
] as const)('%s sends effort to %s', async ([type, modelId, expected]) => {
  const { ask, lastBody } = await withMock(type);
  await ask({ model: `local/${modelId}`, effort: 'high' });
  expect(lastBody()).toMatchObject(expected);
});

// Only for Anthropic can aimock be told what to sign with, so the others' signatures are written into its stream.
test.for<[Type, (stream: string) => string]>([
  ['anthropic', String],
  ['google', (stream) => stream.replace('"functionCall"', '"thoughtSignature":"SIGNED","functionCall"')],
  ['openai', (stream) => stream.replace(/"encrypted_content":"[^"]*"/g, '"encrypted_content":"SIGNED"')],
  [
    'openai-compatible',
    (stream) => stream.replace('"type":"function"', '"extra_content":{"google":{"thought_signature":"SIGNED"}},$&'),
  ],
])('%s gets signed thinking back only after the same prefix', async ([type, sign]) => {
  const { ask, edits, bodies } = await withMock(type);
  edits.push(sign);
  const question = user('Weather in Oslo?');
  const { message } = await ask({ messages: [question] });
  const tail = JSON.parse(JSON.stringify([message, ...resultsOf(message)]));
  const messages = [question, ...tail];

  await ask({ messages });
  await ask({ messages, system: 'Be thorough.' });
  await ask({ messages, tools: [weather, { ...weather, name: 'get_time' }] });
  await ask({ messages: [user('A summary of what came before.'), ...tail] });
  await ask({ messages: [...messages, user('And tomorrow?')] });
  expect(bodies.slice(1).map((body) => body.includes('SIGNED'))).toEqual([true, false, false, false, true]);
  expect(bodies.slice(1).every((body) => body.includes('Oslo'))).toBe(true);
});

test('Anthropic gets its thinking first and unchanged, and cache marks that follow the conversation', async () => {
  const { ask, lastBody } = await withMock('anthropic');
  const messages = [user('Hello'), (await ask()).message, user('Weather in Oslo?')];
  const { message } = await ask({ messages });
  await ask({ messages: [...messages, message, ...resultsOf(message)] });

  const { system, messages: sent } = lastBody();
  expect(sent[3].content[0]).toEqual({ type: 'thinking', thinking: 'Look it up.', signature: 'SIGNED' });
  const marked = [system, ...sent].map((part) => JSON.stringify(part).includes('cache_control'));
  expect(marked).toEqual([true, false, false, true, false, true]);
});

test("Anthropic's input count gains the cached tokens that it leaves out", async () => {
  const { ask, edits } = await withMock('anthropic');
  const counts = '"input_tokens":10,"cache_read_input_tokens":900,"cache_creation_input_tokens":90';
  edits.push((stream) => stream.replace(/"input_tokens":\d+/g, counts));
  expect((await ask()).usage).toMatchObject({ input: 1000, cacheRead: 900, cacheWrite: 90 });
});

test('thinking that the server refuses after all is dropped, once', async () => {
  const { ask, mock, bodies } = await withMock('anthropic');
  const question = user('Weather in Oslo?');
  const { message } = await ask({ messages: [question] });
  const messages = [question, message, ...resultsOf(message)];
  mock.nextRequestError(400, { message: 'This thinking block is bound to a different conversation.' });
  await ask({ messages });
  await ask({ messages });
  expect(bodies.slice(1).map((body) => body.includes('SIGNED'))).toEqual([true, false, false]);
});

test("Gemini gets a foreign reply's results together, in the order of its calls", async () => {
  const { ask, lastBody } = await withMock('google');
  const calls = ['a', 'b'].map((name) => ({ id: name, name, arguments: '{}' }));
  const message = { role: 'assistant', text: '', calls } as const;
  await ask({ messages: [user('Go'), message, ...resultsOf(message).reverse()] });
  const [, asked, answered] = lastBody().contents;
  expect(asked.parts[0].thoughtSignature).toBe('skip_thought_signature_validator');
  expect(answered.parts).toMatchObject([{ functionResponse: { name: 'a' } }, { functionResponse: { name: 'b' } }]);
});

test.for(['openai-compatible', 'openai', 'google'] as const)('%s transcribes', async (type) => {
  const { models, model, mock, bodies } = await withMock(type);
  mock.clearFixtures().onTranscription({ transcription: { text: ' Buy milk.' } });
  mock.onMessage('recording', { content: 'Buy milk.\n' });
  expect(await models.transcribe(model, mediaFile('audio/ogg'), new AbortController().signal)).toBe('Buy milk.');
  expect(bodies[0]).toContain(type === 'google' ? btoa('bytes') : 'filename="audio.ogg"');
});

test('Anthropic says that it cannot transcribe', async () => {
  const { models, model } = await withMock('anthropic');
  await expect(models.transcribe(model, mediaFile('audio/ogg'), new AbortController().signal)).rejects.toThrow(
    'transcription.model',
  );
});

test("an Anthropic address may leave out /v1, as it does for Anthropic's own clients", async () => {
  const { config, model } = await withMock('anthropic');
  const { ask } = connect({ ...config, baseUrl: config.baseUrl.replace('/v1', '') }, model);
  expect((await ask()).message.text).toBe('ok');
});
