import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message } from '../../src/model/model.ts';
import { toJson } from '../../src/model/wire.ts';
import { inTurn, mediaFile, resultsOf, user, weather, withStandIn } from './setup.ts';

const anyText = fc.string({
  unit: fc.constantFrom('a', ' ', '.', '{', '}', '"', '\\', 'ud83d', '\ud83d', '\ude00', '好'),
});

test('a tool turn goes out with one leading system message, and each request begins with the one before', async () => {
  const { ask, server } = await withStandIn(
    inTurn({ reasoning: 'Look it up.', calls: [{ name: 'get_weather', input: { city: 'Oslo' } }] }, 'Sunny.'),
  );
  const messages = [user('Weather?')];
  const first = await ask({ messages });
  expect(first.message.calls).toEqual([{ id: 'call_1_0', name: 'get_weather', arguments: '{"city":"Oslo"}' }]);
  messages.push(first.message, ...resultsOf(first.message));
  const second = await ask({ messages });
  // As after a restart, when no encoding is cached.
  await ask({ messages: JSON.parse(JSON.stringify([...messages, second.message, user('Thanks'), user('Bye')])) });

  const [one, two, three] = server.requests;
  expect(second.message.text).toBe('Sunny.');
  expect(two.results).toEqual([{ name: 'get_weather', text: 'sunny' }]);
  expect(two.messages[1].reasoning_content).toBe('Look it up.');
  expect(two.raw.startsWith(one.raw.slice(0, -2))).toBe(true);
  expect(three.raw.startsWith(two.raw.slice(0, -2))).toBe(true);
  expect(server.violations).toEqual([]);
});

test('whatever a model answers, the conversation can go on', async () => {
  const { ask, server } = await withStandIn();
  const call = fc.record({
    id: fc.oneof(fc.constantFrom('', 'call_0', 'functions.x:0', 'x'.repeat(80)), anyText),
    name: fc.oneof(fc.constantFrom('', 'get_weather', '1st', 'y'.repeat(80)), anyText),
    arguments: fc.oneof(fc.constantFrom('', '[]', 'null', '{"a":', '{"a":"\\ud83d"}'), anyText),
  });
  const replies = fc.array(fc.record({ text: anyText, reasoning: anyText, calls: fc.array(call, { maxLength: 3 }) }), {
    minLength: 1,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(replies, anyText, async (answers, said) => {
      server.respond(inTurn(...answers));
      const messages = [user(said)];
      for (const _ of answers) {
        const { message } = await ask({ messages });
        messages.push(message, ...resultsOf(message, said), user(said));
      }
      expect((await ask({ messages })).message.text).toBe('ok');
      const ids = messages.flatMap((message) => (message.role === 'tool' ? message.callId : []));
      expect(new Set(ids).size).toBe(answers.flatMap(({ calls }) => calls).length);
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(server.violations).toEqual([]);
});

test('encoding replaces lone surrogates and changes nothing else', () => {
  fc.assert(
    fc.property(anyText, (text) => JSON.parse(toJson(text)) === Buffer.from(text).toString()),
    { seed: 1, numRuns: 1000 },
  );
});

test('a tool whose name no provider takes is renamed on the wire and called by its own name', async () => {
  const { ask } = await withStandIn(({ tools }) => ({ calls: tools.map((name) => ({ name })) }));
  const names = ['files.read', 'files/read', 'files_read'];
  const { message } = await ask({ tools: names.map((name) => ({ ...weather, name })) });
  expect(message.calls.map(({ name }) => name)).toEqual(names);
});

test('reasoning is not sent to another model', async () => {
  const { ask, server } = await withStandIn(inTurn({ reasoning: 'Private.', text: 'Hi.' }));
  const messages = [user('Hello'), (await ask()).message, user('Again')];
  await ask({ messages });
  await ask({ messages, model: 'local/other' });
  expect(server.requests.map(({ raw }) => raw.includes('Private.'))).toEqual([false, true, false]);
});

test('an image is sent, and a note takes its place once its file is gone', async () => {
  const { ask, server } = await withStandIn();
  const image = mediaFile('image/png');
  const messages: Message[] = [{ role: 'user', text: 'Look', images: [image] }];
  await ask({ messages });
  rmSync(image.path);
  await ask({ messages });
  expect(server.requests.map(({ images }) => images)).toEqual([[`data:image/png;base64,${btoa('bytes')}`], []]);
  expect(server.requests[1].fresh).toContain('its file is gone');
});
