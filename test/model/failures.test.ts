import { expect, test, vi } from 'vitest';
import { diagnose } from '../../src/model/diagnose.ts';
import type { Message } from '../../src/model/model.ts';
import { ProviderError } from '../../src/model/provider.ts';
import { retryDelay, withIdleTimeout } from '../../src/model/retry.ts';
import type { Answer } from '../standins/model.ts';
import { connect, inTurn, mediaFile, refusal, user, withStandIn } from './setup.ts';

const half = { choices: [{ delta: { content: 'Half' } }] };

test.for<[string, Answer]>([
  ['a 500', { status: 500 }],
  ['a 529', { status: 529 }],
  ['a 429', { status: 429, headers: { 'retry-after-ms': '5' } }],
  ['a proxy page', { status: 502, body: '<html>Bad Gateway</html>' }],
  ['a dropped connection', { text: 'Half', cut: true }],
  ['a stream that just ends', { events: [half] }],
  ['an empty body', { events: [] }],
  ['a broken chunk', { events: [half, '{"choices":[{"del', '[DONE]'] }],
  ['an error in the stream', { events: [half, { error: { code: 502, message: 'Upstream error' } }, '[DONE]'] }],
  ['an error as finish reason', { text: 'Half', finish: 'insufficient_system_resource' }],
])('retries %s and starts the text afresh', async ([, fault]) => {
  const { ask, server } = await withStandIn(inTurn(fault, 'Whole'));
  const previews: string[] = [];
  expect((await ask({ onText: (text) => previews.push(text) })).message.text).toBe('Whole');
  expect(previews.at(-1)).toBe('Whole');
  expect(server.requests).toHaveLength(2);
});

test.for<Answer>([{ hang: true }, { text: 'Half', hang: true }])('gives up on silence (%#)', async (fault) => {
  const { ask, logged } = await withStandIn(() => fault, { idleTimeoutMs: 50 });
  await expect(ask()).rejects.toMatchObject({
    failure: 'unavailable',
    message: expect.stringContaining('stopped responding'),
  });
  expect(logged.filter((line) => line.includes('tried again'))).toHaveLength(1);
});

test('a slow stream is not a silent one', async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  await withIdleTimeout(new AbortController().signal, 100, async ({ onStop, onProgress }) => {
    const stop = vi.fn();
    onStop(stop);
    for (const _ of [1, 2, 3]) {
      vi.advanceTimersByTime(90);
      onProgress(1);
    }
    expect(stop).not.toHaveBeenCalled();
    vi.advanceTimersByTime(100);
    expect(stop).toHaveBeenCalled();
  });
});

test('waits as long as the server asks, in place of the back-off, up to a minute', () => {
  const delayAfter = (headers: Record<string, string>, body = '') =>
    retryDelay(diagnose(new ProviderError(body, 429, headers), { type: 'google' }, false), 1, [1000, 4000]);
  expect(delayAfter({ 'retry-after': '7' })).toBe(7000);
  expect(delayAfter({ 'retry-after': '7', 'retry-after-ms': '6500' })).toBe(6500);
  expect(delayAfter({ 'retry-after': new Date(Date.now() + 50_000).toUTCString() })).toBeGreaterThan(5000);
  expect(delayAfter({}, '{"retryDelay": "23s"}')).toBe(23_000);
  expect(delayAfter({ 'retry-after': '3600' })).toBeUndefined();
  expect(Math.abs(Number(delayAfter({ 'retry-after': 'soon' })) - 4000)).toBeLessThanOrEqual(1000);
});

test('falls back in order once retries are used up, past a provider that is gone', async () => {
  const { ask, server } = await withStandIn(({ model }) =>
    model === 'spare' ? 'ok' : { status: model === 'test' ? 503 : 402 },
  );
  const reply = await ask({ fallbacks: ['local/test', 'removed/model', 'local/unpaid', 'local/spare'] });
  expect(reply.model).toBe('local/spare');
  expect(server.requests.map(({ model }) => model)).toEqual(['test', 'test', 'test', 'unpaid', 'spare']);
  await expect(ask({ fallbacks: ['local/unpaid'] })).rejects.toThrow('local/test is failing');
});

test('an overflow goes to the caller, not to a fallback', async () => {
  const { ask, server } = await withStandIn(inTurn(refusal(400, 'context_length_exceeded')));
  await expect(ask({ fallbacks: ['local/spare'] })).rejects.toMatchObject({ failure: 'overflow' });
  expect(server.requests).toHaveLength(1);
});

test.for<[Answer, string, string]>([
  [refusal(400, "This model's maximum context length is 8192 tokens."), 'overflow', '/clear'],
  [refusal(400, 'The input token count (2000000) exceeds the maximum number of tokens allowed'), 'overflow', '/clear'],
  [refusal(500, 'Context size has been exceeded.'), 'overflow', '/clear'],
  [{ status: 200, body: { error: { code: 400, type: 'exceed_context_size_error' } } }, 'overflow', '/clear'],
  [
    { status: 200, body: 'error: {"code":400,"message":"exceeds the available context size"}\n\n' },
    'overflow',
    '/clear',
  ],
  [{ status: 413, body: 'Request Entity Too Large' }, 'overflow', '/clear'],
  [{ status: 400, body: [{ error: { message: 'API key not valid.' } }] }, 'auth', 'apiKey'],
  [refusal(429, 'insufficient_quota'), 'auth', 'out of credit'],
  [refusal(404, 'model "test" not found, try pulling it first'), 'unknown-model', 'spelling'],
  [refusal(400, 'Model Not Exist'), 'unknown-model', 'spelling'],
  [{ status: 404, body: '404 page not found' }, 'rejected', 'baseUrl'],
  [{ status: 308, headers: { location: '/elsewhere' } }, 'rejected', 'baseUrl'],
  [{ status: 200, body: '<!doctype html><title>Dashboard</title>' }, 'rejected', 'baseUrl'],
  [refusal(400, 'gemma does not support tools'), 'rejected', 'cannot call tools'],
  [{ finish: 'content_filter' }, 'rejected', 'content filter'],
  [refusal(422, 'No.'), 'rejected', 'log'],
])('does not retry %j', async ([answer, failure, cure]) => {
  const { ask, server } = await withStandIn(() => answer);
  await expect(ask()).rejects.toMatchObject({ failure, message: expect.stringContaining(cure) });
  expect(server.requests).toHaveLength(1);
});

test.for([
  [{ apiKey: 'wrong' }, 'apiKey'],
  [{ apiKey: '密钥' }, 'apiKey'],
  [{ baseUrl: undefined }, 'no model API'],
  [{ baseUrl: 'localhost:11434' }, 'no model API'],
] as const)('names the cure for the config %j', async ([mistake, cure]) => {
  const { config } = await withStandIn();
  await expect(connect({ ...config, ...mistake }, 'local/test').ask()).rejects.toThrow(cure);
});

test.for(['openai-compatible', 'anthropic'] as const)('says that a stopped %s server is out of reach', async (type) => {
  const { config, server } = await withStandIn();
  await server.close();
  await expect(connect({ ...config, type }, 'local/test').ask()).rejects.toThrow('cannot reach local/test');
});

test('a key or address that the server quotes reaches neither chat nor log', async () => {
  const { ask, server, logged } = await withStandIn();
  server.respond(() => refusal(400, `Account 42 may not use ${server.apiKey} at ${server.baseUrl}`));
  const error = await ask().catch((failure) => failure);
  expect(JSON.stringify([error.text, error.cause, logged])).not.toMatch(/sk-standin|127\.0\.0\.1/);
  expect(JSON.stringify(error.text)).not.toContain('Account 42');
  expect(logged.join()).toContain('Account 42');
});

test.for<Answer>([{ hang: true }, { text: 'Half', hang: true }, { status: 429, headers: { 'retry-after': '59' } }])(
  'stops with the reason of the signal (%#)',
  async (answer) => {
    const { ask, server } = await withStandIn(() => answer);
    const controller = new AbortController();
    const asking = ask({ signal: controller.signal, fallbacks: ['local/spare'] });
    await expect.poll(() => server.requests, { timeout: 30_000 }).toHaveLength(1);
    const reason = new Error('Stopped.');
    controller.abort(reason);
    await expect(asking).rejects.toBe(reason);
    expect(server.requests).toHaveLength(1);
  },
);

test('a refused image fails the request that brought it, and no later one', async () => {
  const blind = refusal(404, 'No endpoints found that support image input');
  const { ask, server, config } = await withStandIn(({ images }) => (images.length > 0 ? blind : 'ok'));
  const messages: Message[] = [{ role: 'user', text: 'Look', images: [mediaFile('image/png')] }];
  await expect(ask({ messages })).rejects.toMatchObject({ failure: 'no-vision' });

  messages.push(user('Never mind'));
  messages.push((await ask({ messages })).message, user('Still there?'));
  expect(server.requests.at(-1)?.fresh).toContain('cannot see it');
  const restarted = connect(config, 'local/test');
  expect((await restarted.ask({ messages })).message.text).toBe('ok');
});

test('checks model names', async () => {
  const { models } = await withStandIn();
  for (const model of ['local/qwen3', 'local/org/model:7b', 'demo/guide']) models.check(model);
  for (const model of ['qwen3', 'local/', '/qwen3', 'local/a b'])
    expect(() => models.check(model)).toThrow('provider/model');
  expect(() => models.check('Locl/qwen3')).toThrow('Did you mean "local"?');
  expect(() => models.check('constructor/x')).toThrow('no provider');
});

test('transcribes a recording, and says when the recording is gone', async () => {
  const { models, server } = await withStandIn();
  const { signal } = new AbortController();
  server.hear('Buy milk.');
  expect(await models.transcribe('local/whisper', mediaFile('audio/mpeg'), signal)).toBe('Buy milk.');
  await expect(
    models.transcribe('local/whisper', { path: 'gone.ogg', mediaType: 'audio/ogg' }, signal),
  ).rejects.toThrow('send it again');
});
