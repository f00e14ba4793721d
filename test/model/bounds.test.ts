import { describe, expect, test } from 'vitest';
import { ContentFiltered } from '../../src/model/errors.ts';
import { startSite } from '../features/web/site.ts';
import { until } from '../kit/until.ts';
import { connect, withStandIn } from './setup.ts';

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const words = 'word '.repeat(10_000);
const streams = {
  'openai-compatible': {
    ping: event({ choices: [{ delta: {} }] }),
    text: event({ choices: [{ delta: { content: words } }] }),
  },
  openai: {
    ping: event({ type: 'keepalive' }),
    text: event({ type: 'response.output_text.delta', item_id: 'a', delta: words }),
  },
  anthropic: {
    ping: event({ type: 'ping' }),
    text: event({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: words } }),
  },
  google: { ping: event({}), text: event({ candidates: [{ content: { parts: [{ text: words }] } }] }) },
};

async function serving(type, respond, options = {}) {
  const site = await startSite((_, response) =>
    respond(response.writeHead(200, { 'content-type': 'text/event-stream' })),
  );
  return connect({ type, baseUrl: `${site.url}/v1`, apiKey: 'sk-test' }, 'local/test', options);
}

describe.for(Object.keys(streams))('%s', (type) => {
  const { ping, text } = streams[type];
  test.for([
    ['keep-alive comments', ': keep-alive\n\n', 'stopped responding'],
    ['empty events', ping, 'stopped responding'],
    ['endless text', text, 'had no end'],
    ['an endless line', 'x'.repeat(2 ** 20), 'had no end'],
  ])('hangs up on %s', async ([, piece, told]) => {
    let open = 0;
    const repeat = (response) => {
      const timer = setInterval(() => response.writableNeedDrain || response.write(piece), 2);
      open++;
      response.on('close', () => clearInterval(timer, open--));
    };
    const { ask } = await serving(type, repeat, told === 'had no end' ? {} : { idleTimeoutMs: 100 });
    await expect(ask()).rejects.toThrow(told);
    await until(() => open === 0, 'the connection to close');
  });
});

test.for([
  ['OpenAI', { code: 'invalid_prompt', message: 'Your prompt was flagged as potentially violating our usage policy.' }],
  ['Azure', { code: 'content_filter', innererror: { code: 'ResponsibleAIPolicyViolation' } }],
  ['DeepSeek', { message: 'Content Exists Risk' }],
  ['DashScope', { code: 'DataInspectionFailed' }],
  ['Moonshot', { message: 'The request was rejected because it was considered high risk' }],
  ['Zhipu', { code: '1301' }],
  ['Anthropic', { message: 'Output blocked by content filtering policy' }],
])('knows the filter of %s, and does not try again', async ([, error]) => {
  const { ask, server } = await withStandIn(() => ({ status: 400, body: { error } }));
  await expect(ask()).rejects.toBeInstanceOf(ContentFiltered);
  expect(server.requests).toHaveLength(1);
});

test.for([
  ['google', [{ promptFeedback: { blockReason: 'OTHER' } }]],
  ['google', [{ candidates: [{ content: { parts: [{ text: 'Once' }] }, finishReason: 'SAFETY' }] }]],
  [
    'anthropic',
    [
      { type: 'message_delta', delta: { stop_reason: 'refusal' }, usage: { output_tokens: 0 } },
      { type: 'message_stop' },
    ],
  ],
  ['openai-compatible', [{ choices: [{ delta: { content: 'Once' }, finish_reason: 'sensitive' }] }]],
])('knows a filter in a successful response of %s', async ([type, events]) => {
  const { ask } = await serving(type, (response) => response.end(events.map(event).join('')));
  await expect(ask()).rejects.toBeInstanceOf(ContentFiltered);
});
