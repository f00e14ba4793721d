// What local models leave in their text: tool calls, and thoughts that lack a tag.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractCalls, previewWithoutCalls } from '../../src/model/compatible/text-calls.ts';
import { connect, user, weather, withStandIn } from './setup.ts';

const json = '{"name": "get_weather", "arguments": {"city": "Oslo"}}';
const tagged = `<tool_call>\n${json}\n</tool_call>`;
const xml = '<function=get_weather>\n<parameter=city>\nOslo\n</parameter>\n</function>';
const forms = [
  tagged,
  `<tool_call>${json}`,
  `<tool_call>\n${xml}\n</tool_call>`,
  `${xml}\n</tool_call>`,
  '<function=get_weather>{"city": "Oslo"}</function>',
  '<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n</tool_call>',
  '<function_calls><invoke name="get_weather"><parameter name="city">Oslo</parameter></invoke></function_calls>',
  `[TOOL_CALLS][${json}]`,
  '[TOOL_CALLS]get_weather[ARGS]{"city": "Oslo"}',
  `<|python_tag|>${json.replace('arguments', 'parameters')}`,
];

async function replyTo(text: string, request = {}) {
  return (await (await withStandIn(() => text)).ask(request)).message;
}

test.for([...forms, json, `<think>Hmm.\n${tagged}`])('%j is a call', async (written) => {
  const { text, calls } = await replyTo(written);
  expect([text, calls.map((call) => [call.name, JSON.parse(call.arguments)])]).toEqual([
    '',
    [['get_weather', { city: 'Oslo' }]],
  ]);
});

test.for([
  `Like this:\n\`\`\`xml\n${tagged}\n\`\`\``,
  `~~~\n${tagged}`,
  `\`\`\`\`\n\`\`\`\n${tagged}\n\`\`\`\n\`\`\`\``,
  `Write \`<tool_call>${json}</tool_call>\` for that.`,
  `> <tool_call>${json}</tool_call>`,
  `Code:\n\n    <tool_call>${json}</tool_call>`,
  'The <tool_call> tag wraps a call.',
  '{"name": "Olivia", "arguments": 3}',
  'The </think> tag ends thoughts.',
  '```\nHmm.\n</think>\n```',
])('%j stays text', async (text) => {
  expect(await replyTo(text)).toEqual({ role: 'assistant', text, calls: [] });
});

test('nothing is a call where no tools are offered, or where someone else wrote it', async () => {
  expect((await replyTo(tagged, { tools: [] })).calls).toEqual([]);
  expect((await replyTo('No.', { messages: [user(tagged)] })).calls).toEqual([]);
});

test('values in XML take the types of the schema, and a call that was cut off is not run in part', () => {
  const tools = [{ ...weather, parameters: { properties: { city: { type: 'string' }, days: { type: 'number' } } } }];
  const start = '<function=get_weather><parameter=city>1</parameter><parameter=days>2';
  expect(extractCalls(`${start}</parameter></function>`, tools).calls[0].arguments).toBe('{"city":"1","days":2}');
  expect(() => JSON.parse(extractCalls(start, tools).calls[0].arguments)).toThrow();
});

test('no preview shows a call, wherever the stream is split', () => {
  fc.assert(
    fc.property(fc.constantFrom(...forms), fc.integer({ min: 1, max: 30 }), (form, size) => {
      const whole = `Let me look. ${form}\n${form}`;
      const previews: string[] = [];
      const preview = previewWithoutCalls((text) => previews.push(text));
      for (let end = size; end < whole.length; end += size) preview(whole.slice(0, end));
      expect(previews.at(-1)).toBe('Let me look. ');
      expect(extractCalls(whole, [weather])).toMatchObject({ text: 'Let me look.', calls: [{}, {}] });
    }),
    { seed: 1 },
  );
});

test.for(['Greet.</think>Hi', 'Try:\n```\nx\n```\n</thinking>\nHi', `Maybe ${tagged}\n</think>\n\nHi`])(
  'the thoughts in %j are dropped, and later ones are not previewed',
  async (text) => {
    const { ask } = await withStandIn(() => text);
    expect((await ask()).message).toMatchObject({ text: 'Hi', calls: [] });
    await ask({ onText: (preview) => expect.unreachable(preview) });
  },
);

test('a model that is likely to think aloud is not previewed until it has shown that it does not', async () => {
  const { config, server } = await withStandIn();
  const { ask } = connect(config, 'local/Qwen/QwQ-32B');
  const previewOf = async (answer) => {
    let last = '';
    server.respond(() => answer);
    await ask({ onText: (text) => (last = text) });
    return last;
  };
  expect(await previewOf('Greet them.</think>Hi')).toBe('');
  expect(await previewOf('<think>Greet them.</think>Hi')).toBe('Hi');
  expect(await previewOf('Hello')).toBe('Hello');
});

test.for(['Hi\n<think>Was that', 'Hi\n<think>Enough.</think>\n'])(
  'the later thoughts in %j are dropped',
  async (text) => {
    expect((await replyTo(text)).text).toBe('Hi');
  },
);
