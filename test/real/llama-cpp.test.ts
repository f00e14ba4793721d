import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openWorld } from '../kit/index.ts';
import { connect, user } from '../model/setup.ts';
import { chatModel, startLlamaCpp } from './models.ts';

const contextTokens = 2048;
let server: Awaited<ReturnType<typeof startLlamaCpp>>;

describe('llama.cpp with SmolLM2-135M', () => {
  beforeAll(async () => {
    server = await startLlamaCpp(chatModel, contextTokens);
  });
  afterAll(() => server?.stop());

  test('tells its context, streams a reply, and remembers the conversation from its cache', async () => {
    const { ask, models } = connect(server.config, 'local/smol');
    const previews: string[] = [];
    const messages = [user('What is the capital of France?')];
    const first = await ask({ messages, onText: (text) => previews.push(text) });
    expect(first.message.text).toContain('Paris');
    expect(previews.length).toBeGreaterThan(1);
    expect(previews.at(-1)).toBe(first.message.text);
    expect(models.factsOf('local/smol')).toMatchObject({ contextTokens, seesImages: false });

    const second = await ask({ messages: [...messages, first.message, user('And of Italy?')] });
    expect(second.message.text).toContain('Rome');
    expect(second.usage.cacheRead).toBeGreaterThan(0);
  });

  test('a chat that overflows is compacted, and goes on', async () => {
    // Errand is told of more room than there is, so that the server itself refuses.
    const settings = { model: 'local/smol', contextTokens: 100_000 };
    const { owner, bot } = await openWorld({ config: { providers: { local: server.config } }, settings });
    const hasOverflowed = () => /exceeds the available context/.test(server.output());
    for (let day = 1; day < 12 && !hasOverflowed(); day++) {
      const answer = await owner.dm.asks(`Day ${day}. ${'We walked along the river and saw a heron. '.repeat(25)}`);
      expect(answer).toMatch(/\w/);
      expect(answer).not.toContain('local/smol');
    }
    expect(hasOverflowed()).toBe(true);
    const [{ checkpoint }] = await bot.rows('SELECT checkpoint FROM sessions');
    expect(checkpoint).toBeGreaterThan(0);
  });
});

describe('llama.cpp with SmolLM2-1.7B', () => {
  beforeAll(async () => {
    server = await startLlamaCpp('HuggingFaceTB/SmolLM2-1.7B-Instruct', 512);
  });
  afterAll(() => server?.stop());

  test('a call that the server leaves as text is read', async () => {
    // This model's template has no place for tools, so the prompt describes them.
    const system = `You can call one function: get_weather(city).
Reply only in this format: <tool_call>[{"name": "function", "arguments": {"argument": "value"}}]</tool_call>`;
    const { ask } = connect(server.config, 'local/smol');
    const { message } = await ask({ system, messages: [user('What is the weather in Oslo?')] });
    expect(message).toMatchObject({ text: '', calls: [{ name: 'get_weather', arguments: '{"city":"Oslo"}' }] });
  });
});
