import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { contextInCatalog } from '../../src/model/facts/catalog.ts';
import { contextTokens } from '../../src/session/settings.ts';
import { tryModel } from '../../src/setup/services.ts';
import { call, noCards, openWorld } from '../kit/index.ts';
import { startOllama } from '../standins/ollama.ts';
import { connect, inTurn, mediaFile, refusal, resultsOf, user, withStandIn } from './setup.ts';

const claude = {
  id: 'anthropic/claude-haiku-4.5',
  top_provider: { context_length: 200_000, max_completion_tokens: 64_000 },
  supported_parameters: ['tools'],
  architecture: { input_modalities: ['text', 'image'] },
};

/** Answers these paths, and refuses every other request with `refuse`'s words. */
async function serving(paths: Record<string, unknown>, refuse = (_body: string) => 'No.') {
  const server = createServer(async (request, response) => {
    const found = paths[`${request.url?.split('?')[0]}`];
    const error = found ? undefined : { type: 'invalid_request_error', message: refuse(await readText(request)) };
    response.writeHead(found ? 200 : 400).end(JSON.stringify(found ?? { type: 'error', error }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

test.for([
  ['vLLM', 'openai-compatible', { '/v1/models': { data: [{ id: 'm', max_model_len: 9000 }] } }],
  ['Groq', 'openai-compatible', { '/v1/models': { data: [{ id: 'm', context_window: 9000 }] } }],
  ['Anthropic', 'anthropic', { '/v1/models': { data: [{ id: 'm-20260101', max_input_tokens: 9000 }] } }],
  ['Google', 'google', { '/v1/models': { models: [{ name: 'models/m', inputTokenLimit: 9000 }] } }],
  [
    'llama.cpp',
    'openai-compatible',
    {
      '/v1/models': { data: [{ id: 'file.gguf', owned_by: 'llamacpp', meta: { n_ctx_train: 131_072 } }] },
      '/props': { default_generation_settings: { n_ctx: 9000 } },
    },
  ],
  [
    'LM Studio',
    'openai-compatible',
    {
      '/v1/models': { data: [{ id: 'm', owned_by: 'organization_owner' }] },
      '/api/v0/models': { data: [{ id: 'm', max_context_length: 131_072, loaded_context_length: 9000 }] },
    },
  ],
] as const)('the context is learned from %s', async ([, type, paths]) => {
  const { models } = connect({ type, baseUrl: await serving(paths), apiKey: 'k' }, 'local/m');
  await models.learn('local/m');
  expect(models.factsOf('local/m').contextTokens).toBe(9000);
});

test('the catalog knows the models of vendors that say nothing, also behind a gateway', async () => {
  const { models } = connect({ type: 'anthropic', baseUrl: await serving({}), apiKey: 'k' }, '');
  await models.learn('local/claude-sonnet-4-5');
  expect(models.factsOf('local/claude-sonnet-4-5').contextTokens).toBe(200_000);
  expect(await contextInCatalog('https://api.groq.com/openai/v1', 'openai/gpt-oss-120b')).toBe(131_072);
  expect(await contextInCatalog('https://example.org/v1', 'home-made')).toBeUndefined();
});

test("another vendor's model behind Anthropic's protocol may write at length, up to the limit that it names", async () => {
  const asked: number[] = [];
  const baseUrl = await serving({ '/v1/models': {} }, (body) => {
    asked.push(JSON.parse(body).max_tokens);
    return asked.length === 1 ? 'max_tokens: 32000 > 16384, which is the maximum' : 'No.';
  });
  await expect(connect({ type: 'anthropic', baseUrl, apiKey: 'k' }, 'local/guest').ask()).rejects.toThrow();
  expect(asked).toEqual([32_000, 16_384]);
});

describe('Ollama', () => {
  test('gets a usable context, so that a long page does not push out the question', async () => {
    const { config, chats } = await startOllama();
    const { ask } = connect(config, 'local/qwen3');
    await ask({ messages: [user('The question'), user('page '.repeat(8000))] });
    expect(chats[0].messages[1].content).toBe('The question');
    await expect(ask({ messages: [user('The question'), user('page '.repeat(30_000))] })).rejects.toMatchObject({
      failure: 'overflow',
    });
  });

  test("keeps its Modelfile's context, unless another is asked for", async () => {
    const { config, chats } = await startOllama({ parameters: 'stop "x"\nnum_ctx      12000' });
    const { ask } = connect(config, 'local/qwen3');
    for (const contextTokens of [undefined, 20_000, undefined, 0]) await ask({ contextTokens });
    expect(chats.map(({ options }) => options.num_ctx)).toEqual([12_000, 20_000, 20_000, 12_000]);
  });

  test('makes calls, and gets them back with its thoughts and their results', async () => {
    const { config, chats, replies } = await startOllama();
    const { ask } = connect(config, 'local/qwen3');
    const lookUp = (city: string) => ({ function: { name: 'get_weather', arguments: { city } } });
    replies.push({ thinking: 'Look.', tool_calls: [lookUp('Oslo'), lookUp('Rome')] });
    const { message, usage } = await ask();
    expect(usage.output).toBe(2);
    await ask({ messages: [user('Hello'), message, ...resultsOf(message)] });
    const result = { role: 'tool', tool_name: 'get_weather', content: 'sunny' };
    const asked = { thinking: 'Look.', tool_calls: [lookUp('Oslo'), lookUp('Rome')] };
    expect(chats[1].messages.slice(2)).toMatchObject([asked, result, result]);
  });

  test('is not asked to guess at an image, nor chosen without tools', async () => {
    const { config, chats } = await startOllama({ capabilities: ['completion'] });
    const { ask, models } = connect(config, 'local/qwen3');
    const messages = [{ role: 'user' as const, text: 'Look', images: [mediaFile('image/png')] }];
    await expect(ask({ messages })).rejects.toMatchObject({ failure: 'no-vision' });
    expect(chats).toEqual([]);
    await expect(models.verify('local/qwen3', { tools: true })).rejects.toThrow('cannot call tools');
  });
});

describe('OpenRouter', () => {
  const model = `local/${claude.id}`;

  test('Claude is cached, its reply is bounded, and its cost is kept', async () => {
    const usage = { prompt_tokens: 9, completion_tokens: 1, cost: 0.002 };
    const events = [{ choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }], usage }];
    const { server, ask } = await withStandIn(() => ({ events }));
    server.list([claude]);
    const messages = [user('One'), { role: 'assistant' as const, text: 'Two', calls: [] }, user('Three'), user('Four')];
    expect((await ask({ model, messages })).usage.cost).toBe(0.002);
    const { body } = server.requests[0];
    const marked = body.messages.map((message) => JSON.stringify(message).includes('cache_control'));
    expect([marked, body.max_tokens]).toEqual([[true, true, false, false, true], 32_000]);
  });

  test('a small balance buys a shorter reply, and an empty one is reported', async () => {
    const affords = (tokens: number) => refusal(402, `Use fewer max_tokens. You can only afford ${tokens}.`);
    const { server, ask } = await withStandIn(inTurn(affords(2381), 'ok', affords(12)));
    server.list([claude]);
    await ask({ model });
    await expect(ask({ model })).rejects.toThrow('out of credit');
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 2381, 32_000]);
  });
});

test('/model offers what the provider lists, and refuses a slip unless the config names it', async () => {
  const { owner, alice, group, model } = await openWorld({ config: { modelAliases: { beta: 'local/unlisted' } } });
  model.list([{ id: 'test' }, { id: 'qwen3:latest' }, claude, { id: 'mute', supported_parameters: [] }]);
  expect(await owner.dm.asks('/model')).toContain('local/test, local/qwen3:latest');
  expect(await alice.in(group).asks('/model')).not.toContain('qwen3');
  expect(await owner.dm.asks('/model local/tset')).toContain('Did you mean local/test?');
  expect(await owner.dm.asks('/session.set fallbackModels local/haiku')).toContain(`It has: local/${claude.id}`);
  expect(await owner.dm.asks('/model local/mute')).toContain('cannot call tools');
  expect(await owner.dm.asks('/model')).toContain('Model: local/test');
  for (const name of ['local/qwen3', `local/${claude.id}:nitro`, 'beta'])
    expect(await owner.dm.asks(`/model ${name}`)).toContain('model is now');
});

test("a chat and its subtask each go by their own model's context, unless contextTokens is set", async () => {
  const { owner, model, bot } = await openWorld({ config: noCards, settings: { 'subtask.model': 'local/big' } });
  model.list([
    { id: 'test', max_model_len: 30_000 },
    { id: 'big', max_model_len: 90_000 },
  ]);
  await owner.dm.asks(call('create_subtask', { task: 'Count' }));
  const contexts = async () => {
    const { sessions, settings } = bot.core;
    const rows = await bot.rows('SELECT id FROM sessions ORDER BY parent_id IS NOT NULL');
    return Promise.all(rows.map(async ({ id }) => (await settings.of(await sessions.get(id))).get(contextTokens)));
  };
  expect(await contexts()).toEqual([30_000, 90_000]);
  await owner.dm.asks('/session.set contextTokens 128000');
  await owner.dm.asks(call('create_subtask', { task: 'Count again' }));
  expect((await contexts()).sort()).toEqual([128_000, 128_000, 90_000]);
});

test('contextTokens is what Ollama is asked for', async () => {
  const { config, chats } = await startOllama();
  const { owner } = await openWorld({ config: { providers: { local: config } }, settings: { model: 'local/qwen3' } });
  for (const line of ['One', '/session.set contextTokens 20000', 'Two']) await owner.dm.asks(line);
  expect(chats.map(({ options }) => options.num_ctx)).toEqual([32_768, 20_000]);
});

test('doctor warns of a small context', async () => {
  const { config } = await startOllama({ parameters: 'num_ctx 4096' });
  expect(await tryModel({ local: config }, 'local/qwen3')).toMatchObject([
    { verdict: 'ok', text: expect.stringContaining('4096 tokens') },
    { verdict: 'warning' },
  ]);
});
