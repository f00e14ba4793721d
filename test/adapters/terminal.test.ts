import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTerminalAdapter } from '../../src/adapters/terminal/adapter.ts';
import { answerIn } from '../../src/adapters/terminal/cards.ts';
import { createKeyboard } from '../../src/adapters/terminal/editor.ts';
import { tail } from '../../src/adapters/terminal/render.ts';

const address = { platform: 'terminal', type: 'dm', chat: 'owner' };
const buttonsOf = (labels, prefix = '') => labels.map((label) => ({ label, data: prefix + label }));

function open() {
  const input = new PassThrough();
  const output = new PassThrough({ encoding: 'utf8', highWaterMark: 2 ** 20 });
  const emit = vi.fn(async (_event) => undefined);
  const onExit = vi.fn();
  const stop = new AbortController();
  const adapter = createTerminalAdapter({ input, output, onExit });
  const running = adapter.run({ emit, reportHealth() {}, log: { debug() {} } }, stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  return {
    adapter,
    emit,
    input,
    onExit,
    shown: () => output.read() ?? '',
    card: (name) => adapter.send(address, { text: name, buttons: buttonsOf(['Approve', 'Deny'], `${name}:`) }, name),
    async type(text) {
      input.write(text);
      await new Promise(setImmediate);
      const event = emit.mock.lastCall?.[0];
      return event?.data ?? event?.text;
    },
  };
}

test("a line is the owner's message, under a key that no restart repeats", async () => {
  const chats = [open(), open()];
  for (const chat of chats) await chat.type('\nhello\n');
  const [first, second] = chats.map((chat) => chat.emit.mock.calls[0][0]);
  expect(first).toMatchObject({ type: 'inbound:message', address, sender: { id: 'terminal:owner' }, text: 'hello' });
  expect(first.key).not.toBe(second.key);
});

test.each([
  [['Approve', 'Allow for this task', 'Deny'], { 2: 1, y: 0, YES: 0, a: 0, n: 2, d: 2, deny: 2, '３': 2, 批准: 0 }],
  [['✅ 批准', '拒绝'], { y: 0, n: 1, 批: 0 }],
  [['Apple', 'Avocado', 'Pear'], { p: 2, apple: 0, a: -1, y: -1, 0: -1, 4: -1, 'pear please': -1, '': -1 }],
])('answers to %j', (labels, answers) => {
  const card = { id: 'c', text: '', buttons: buttonsOf(labels), firstNumber: 1 };
  for (const [line, index] of Object.entries(answers)) {
    expect(answerIn(line, [card])?.button.label, line).toBe(labels[index]);
  }
});

test('several cards stay open while the chat goes on', async () => {
  const chat = open();
  await chat.card('first');
  await chat.card('second');
  const third = await chat.card('third');
  expect(chat.shown()).toContain('┃ second\n┃ [3] Approve  [4] Deny');
  expect(await chat.type('what is this?\n')).toBe('what is this?');
  expect(await chat.type('> deny too risky\n')).toBe('deny too risky');
  expect(chat.emit.mock.lastCall[0].quote).toMatchObject({ id: third, fromBot: true });
  expect(await chat.type('2\n')).toBe('first:Deny');
  await chat.adapter.edit(address, third, { text: 'third\nExpired.' });
  expect(chat.shown()).toBe('┗ Expired.\n\n');
  expect(await chat.type('y\n')).toBe('second:Approve');
  expect(await chat.type('y\n')).toBe('y');
});

test('a press shows its outcome once', async () => {
  const chat = open();
  const id = await chat.card('run it?');
  chat.shown();
  chat.emit.mockResolvedValueOnce('Approved by Owner');
  await chat.type('y\n');
  await chat.adapter.edit(address, id, { text: 'run it?\n\nApproved by Owner' });
  expect(chat.shown()).toBe('┗ Approved by Owner\n\n');
});

test('a question without options can be answered after other messages', async () => {
  const chat = open();
  const id = await chat.adapter.send(address, { text: 'Which?', buttons: [] }, 'a');
  await chat.adapter.send(address, { text: 'Something else.' }, 'b');
  await chat.type('> blue\n');
  expect(chat.emit.mock.lastCall[0].quote.id).toBe(id);
});

test("Markdown is rendered, and Errand's own text is shown letter for letter", async () => {
  const chat = open();
  const text = '**Bold** and [a link](https://example.com)\n\n```\na ** b\n```';
  for (const markdown of [true, false])
    await chat.adapter.send(address, ...(await chat.adapter.split({ text, markdown })));
  expect(chat.shown()).toBe(`Bold and a link (https://example.com)\n\na ** b\n\n${text}\n\n`);
});

test.each(['y', '1', '> approve'])('%j, begun before a card came, does not answer it', async (line) => {
  const chat = open();
  await chat.type(line);
  await chat.card('late');
  expect(await chat.type('\n')).toBe(line);
  expect(chat.emit.mock.lastCall[0].quote).toBeUndefined();
});

test('an answer stays with its card when that closes and another takes its number', async () => {
  const chat = open();
  const meant = await chat.card('meant');
  await chat.type('1');
  await chat.adapter.edit(address, meant, { text: 'Expired.' });
  await chat.card('other');
  expect(await chat.type('\n')).toBe('meant:Approve');
});

test('a line that could not be stored is sent again, before the next and before the end of input', async () => {
  const chat = open();
  chat.emit.mockRejectedValueOnce(new Error('disk full'));
  chat.input.end('one\ntwo');
  await vi.waitFor(() => expect(chat.onExit).toHaveBeenCalled(), 20_000);
  const events = chat.emit.mock.calls.map(([event]) => event);
  expect(events.map(({ text }) => text)).toEqual(['one', 'one', 'two']);
  expect(events[1].key).toBe(events[0].key);
  expect(chat.shown()).toContain('keeps trying');
});

test('no control character from a message reaches the terminal', async () => {
  const chat = open();
  const hostile = fc.string({
    unit: fc.constantFrom(
      '\x1b',
      '[2J',
      '\x07',
      '\r',
      '\n',
      '\x9b',
      '\b',
      '\u202e',
      '`',
      '**',
      '&#27;',
      '&#13;',
      '&#x2028;',
      '&#12;',
    ),
  });
  await fc.assert(
    fc.asyncProperty(hostile, fc.boolean(), async (text, markdown) => {
      const [message] = await chat.adapter.split({
        text,
        markdown,
        buttons: buttonsOf([text]),
        file: { name: text, text },
      });
      await chat.adapter.edit(address, await chat.adapter.send(address, message, 'n'), { text });
      chat.adapter.print(text);
      expect((chat.shown() + tail(text, 20, 5)).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }),
    { seed: 1, numRuns: 500, examples: [['**a**&#13;**b** [c](<https://d/\u202e>)', true]] },
  );
});

test('a paste is whole however it is cut up, marked or not', () => {
  const heard = [];
  const read = createKeyboard({
    key: (_, key) => heard.push(key.name),
    pasteBegins() {},
    paste: (text) => heard.push(text),
  });
  for (const chunk of ['\x1b[20', '0~a\r', 'b\rc\t', '\x1b[201~', 'd\r\ne\r', 'f\r']) read(chunk);
  expect(heard).toEqual(['a\nb\nc\t', 'd\ne', 'return', 'f', 'return']);
});
