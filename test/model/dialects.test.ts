// The ways in which OpenAI-compatible servers bend the protocol, after their documentation and bug reports.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ResponseReader } from '../../src/model/compatible/response.ts';
import type { Message } from '../../src/model/model.ts';
import { startPrefix } from '../../src/model/wire.ts';
import type { SeenRequest } from '../standins/model.ts';
import { connect, inTurn, refusal, resultsOf, user, withStandIn } from './setup.ts';

const delta = (fields: object) => ({ choices: [{ delta: fields }] });
const stop = { choices: [{ delta: {}, finish_reason: 'stop' }] };
const piece = (index: number | undefined, id: string | undefined, name: string | undefined, written: unknown) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: written } }] });
const [oslo, rome, name, none] = ['{"city":"Oslo"}', '{"city":"Rome"}', 'get_weather', undefined];

test.for(
  Object.entries({
    'interleaved pieces': [piece(0, 'a', name, '{"city":'), piece(1, 'b', name, rome), piece(0, none, none, '"Oslo"}')],
    'index 0 for every call': [piece(0, 'a', name, oslo), piece(0, 'b', name, rome)],
    'no index and empty ids': [piece(none, '', name, oslo), piece(none, '', name, rome)],
    'one id for every call': [piece(0, 'a', name, oslo), piece(1, 'a', name, rome)],
    'no index, in pieces': [piece(none, 'a', name, oslo), piece(none, 'b', name, ''), piece(none, none, none, rome)],
    'id and name in every piece': [
      piece(0, 'a', name, '{"city":'),
      piece(0, 'a', name, '"Oslo"}'),
      piece(1, 'b', name, rome),
    ],
    'a new id in every piece': [
      piece(0, 'a', name, '{"city":'),
      piece(0, 'b', '', '"Oslo"}'),
      piece(1, 'c', name, rome),
    ],
    'a first piece of {}': [piece(0, 'a', name, '{}'), piece(0, none, none, oslo), piece(1, 'b', name, rome)],
    'arguments as objects': [piece(0, 'a', name, { city: 'Oslo' }), piece(1, 'b', name, { city: 'Rome' })],
    'template text in names': [
      piece(0, 'a', `functions.${name}`, oslo),
      piece(1, 'b', `${name}<|channel|>commentary`, rome),
    ],
  }),
)('reads two calls sent with %s', async ([, events]) => {
  const { ask } = await withStandIn(() => ({ events: [...events, stop] }));
  const { calls } = (await ask()).message;
  expect(calls).toMatchObject([oslo, rome].map((written) => ({ name, arguments: written })));
  expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
});

test.for(
  Object.entries({
    'no [DONE]': { events: [delta({ content: 'Hi' }), stop] },
    'no finish reason': { events: [delta({ content: 'Hi' }), '[DONE]'] },
    'nulls and keep-alives': { events: [{ choices: null }, 'ping', delta({ content: 'Hi', tool_calls: null }), stop] },
    'content in parts': { events: [delta({ content: [{ type: 'thinking', thinking: [] }, { text: 'Hi' }] }), stop] },
    'no stream at all': { status: 200, body: { choices: [{ message: { content: 'Hi' } }] } },
    'a wrong content type': {
      status: 200,
      body: `: wait\r\n\r\ndata:${JSON.stringify(delta({ content: 'Hi' }))}\r\n\r\ndata:[DONE]`,
    },
    'only a closing think tag': { events: [delta({ content: 'Greet them.\n</think>\n\nHi' }), stop] },
  }),
)('reads a reply with %s, and estimates its usage', async ([, answer]) => {
  const { message, usage } = await (await withStandIn(() => answer)).ask();
  expect(message.text).toBe('Hi');
  expect(Math.min(usage.input, usage.output)).toBeGreaterThan(0);
});

test('thoughts between tags never show, wherever the stream is split', () => {
  const words = fc.string({ unit: fc.constantFrom('a', ' ', '<', '</', 'think', '好') });
  fc.assert(
    fc.property(
      fc.constantFrom('think', 'thought'),
      words,
      words,
      fc.integer({ min: 1, max: 9 }),
      (tag, thought, said, size) => {
        const previews: string[] = [];
        const reader = new ResponseReader((text) => previews.push(text));
        const whole = `\n<${tag}>${thought}</${tag}>\n\n${said}`;
        for (const content of whole.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []) {
          reader.feed(`data: ${JSON.stringify(delta({ content }))}\n\n`);
        }
        reader.feed('data: [DONE]\n\n');
        const { text, replay } = reader.end('local/test', startPrefix());
        expect(text).toBe(said.trimStart());
        expect(previews.filter((preview) => !text.startsWith(preview))).toEqual([]);
        expect(Object(replay).inline + text).toBe(whole.trimStart());
      },
    ),
    { seed: 1 },
  );
});

test.for(['<', '<b>Bold</b>', 'Use <think> and\n</think>\nlike this.'])('leaves %j alone', async (text) => {
  expect((await (await withStandIn(() => text)).ask()).message.text).toBe(text);
});

test.for([
  [[delta({ reasoning: 'Hm' }), delta({ reasoning: 'm.', content: 'Hi' })], { reasoning: 'Hmm.', content: 'Hi' }],
  [[delta({ reasoning_content: '', content: 'Hi' })], { reasoning_content: '', content: 'Hi' }],
  [[delta({ content: '<think>Hmm.</think>\nHi' })], { content: '<think>Hmm.</think>\nHi' }],
  [
    [
      delta({ reasoning: 'Hm', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hm' }] }),
      delta({ reasoning: 'm.', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'm.' }] }),
      delta({ content: 'Hi', reasoning_details: [{ type: 'reasoning.text', index: 0, signature: 'S' }] }),
    ],
    { content: 'Hi', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hmm.', signature: 'S' }] },
  ],
] as const)('sends reasoning back as it came (%#)', async ([events, expected]) => {
  const { ask, server } = await withStandIn(inTurn({ events: [...events, stop] }));
  const { message } = await ask();
  await ask({ messages: [user('Hello'), message, user('More')] });
  expect(message.text).toBe('Hi');
  expect(server.requests[1].messages[1]).toEqual({ role: 'assistant', ...expected });
});

test.for([
  { usage: { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } } },
  { usage: { prompt_tokens: 100, completion_tokens: 7, prompt_cache_hit_tokens: 60 } },
  { choices: [{ usage: { prompt_tokens: 100, completion_tokens: 2, total_tokens: 107, cached_tokens: 60 } }] },
])('reads usage (%#)', async (counted) => {
  const { ask } = await withStandIn(() => ({ events: [delta({ content: 'Hi' }), stop, counted] }));
  expect((await ask()).usage).toEqual({ input: 100, output: 7, cacheRead: 60, cacheWrite: 0 });
});

test('marks a reply that hit the output limit', async () => {
  const { ask } = await withStandIn(() => ({ text: 'Once upon', finish: 'length' }));
  expect(await ask()).toMatchObject({ truncated: true, message: { text: 'Once upon' } });
});

const replay = { model: 'local/test', fields: { reasoning: 'Hmm.' } };
const asked = { role: 'assistant', text: '', calls: [{ id: 'call_12345678', name, arguments: oslo }], replay } as const;
const history: Message[] = [user('One'), user('Two'), asked, ...resultsOf(asked), user('Three')];
const assistantIn = ({ messages }: SeenRequest) => messages.find(({ role }) => role === 'assistant');

test.for<[string, (request: SeenRequest) => unknown]>([
  ['Unrecognized request argument supplied: stream_options', ({ body }) => !body.stream_options],
  [
    "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ({ body }) => body.max_completion_tokens,
  ],
  ['Invalid max_tokens value, the valid range of max_tokens is [1, 8192]', ({ body }) => !body.max_tokens],
  ['"test" does not support thinking', ({ body }) => !body.reasoning_effort],
  ['reasoning_effort must be low, medium or high', ({ body }) => body.reasoning_effort === 'high'],
  [
    'The `reasoning_content` in the thinking mode must be passed back to the API.',
    (request) => assistantIn(request)?.reasoning_content,
  ],
  ["property 'reasoning' is unsupported", (request) => !assistantIn(request)?.reasoning],
  ['Function call is missing a thought_signature in functionCall parts.', ({ raw }) => raw.includes('skip_thought')],
  [
    'Tool call id was call_12345678 but must be a-z, A-Z, 0-9, with a length of 9.',
    ({ raw }) => /"id":"[a-z\d]{9}"/.test(raw),
  ],
  [
    'Conversation roles must alternate user/assistant',
    ({ messages }) => messages.map(({ role }) => role[0]).join('') === 'uatau',
  ],
])('adapts for good to "%s"', async ([complaint, isAccepted]) => {
  const { ask, server } = await withStandIn((request) => (isAccepted(request) ? 'ok' : refusal(400, complaint)));
  const request = { messages: history, effort: 'max', maxOutputTokens: 9000 } as const;
  await ask(request);
  const tries = server.requests.length;
  await ask(request);
  expect(tries).toBeGreaterThan(1);
  expect(server.requests).toHaveLength(tries + 1);
  expect(server.violations).toEqual([]);
});

test('stops adapting when nothing helps', async () => {
  const { ask } = await withStandIn(() => refusal(400, 'stream_options max_tokens reasoning_effort signature'));
  await expect(ask({ messages: history, effort: 'max' })).rejects.toMatchObject({ failure: 'rejected' });
});

test.for(['/', '/chat/completions', '/chat/completions/ '])('takes a baseUrl that ends in "%s"', async (ending) => {
  const { config } = await withStandIn();
  const { ask } = connect(
    { ...config, baseUrl: config.baseUrl + ending, apiKey: `${config.apiKey}\n` },
    'local/a/b:7b',
  );
  expect(await ask()).toMatchObject({ model: 'local/a/b:7b', message: { text: 'ok' } });
});
