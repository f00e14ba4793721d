import { expect, test } from 'vitest';
import { createDiscordAdapter } from '../../../src/adapters/discord/adapter.ts';
import { deliver } from '../fake-host.ts';
import { alice, bob, channel, dm, inChannel, inDm, prepare, thread } from './setup.ts';

const posting = 'POST /channels/*/messages';
const buttons = Array.from({ length: 7 }, (_, n) => ({
  label: `Option ${n} ${'long '.repeat(n * 4)}`,
  data: `pick:${n}`,
}));

async function sender() {
  const { discord, config } = await prepare();
  discord.say(alice, thread, 'hello');
  const adapter = createDiscordAdapter(config);
  const piece = async (text: string) => (await adapter.split({ text, markdown: true }))[0];
  return { discord, config, adapter, piece };
}

test('a reply lands in its thread with one call, even if the quoted message is gone', async () => {
  const { discord, adapter } = await sender();
  const [id] = await deliver(adapter, { ...inChannel, thread: thread.thread }, { text: 'Done', replyTo: '5' });
  expect(discord.seen(thread)).toMatchObject([{ id, text: 'Done' }]);
  expect(discord.seen(channel)).toEqual([]);
  expect(discord.calls(posting)).toBe(1);
});

test('a long code block with a long first line keeps its fences within 2000, after a mention too', async () => {
  const { discord, adapter } = await sender();
  const text = `\`\`\`js\n${'§'.repeat(4500)}\n${'short line\n'.repeat(300)}\`\`\``;
  await deliver(adapter, inChannel, { text, markdown: true, mention: { id: 'discord:1001', name: 'Alice' }, buttons });
  const seen = discord.seen(channel);
  for (const { content } of seen) expect(content).toMatch(/^(<@1001>\n)?```js\n[^`]+```$/);
  expect(seen.flatMap(({ text }) => text.match(/§/g) ?? [])).toHaveLength(4500);
  expect(seen.flatMap(({ pinged }) => pinged)).toEqual([alice.id]);
  expect(seen.map((piece) => piece.buttons.length)).toEqual([...seen.slice(1).map(() => 0), 7]);
});

test('model text pings nobody, in a send, a quote, an edit or a preview', async () => {
  const { discord, adapter, piece } = await sender();
  const text = '@everyone @here <@&9001> <@1002> `@everyone <@1002>`';
  const [id = ''] = await deliver(adapter, inChannel, {
    text,
    markdown: true,
    replyTo: discord.say(bob, channel, 'hi'),
  });
  await adapter.edit?.(inChannel, id, await piece(`${text} again`));
  await adapter.preview?.(inChannel).update(text);
  expect(discord.seen(channel)).toMatchObject([{ pinged: [], edits: 1 }, { pinged: [] }]);
});

test('a send whose answer was lost is not repeated, not even by the next process', async () => {
  const { discord, config, adapter, piece } = await sender();
  discord.fail({ route: posting, status: 502, afterEffect: true });
  await expect(adapter.send(inDm, await piece('Once'), 'n1')).rejects.toMatchObject({ failure: { kind: 'retry' } });
  const id = await createDiscordAdapter(config).send(inDm, await piece('Once'), 'n1');
  expect(discord.seen(dm)).toMatchObject([{ id, text: 'Once' }]);
});

test('an edit takes the buttons away', async () => {
  const { discord, adapter, piece } = await sender();
  const [id = ''] = await deliver(adapter, inDm, { text: 'May I', buttons });
  await adapter.edit?.(inDm, id, await piece('Approved'));
  expect(discord.seen(dm)).toMatchObject([{ text: 'Approved', buttons: [] }]);
  expect(discord.calls('POST /users/@me/channels')).toBe(1);
});

test.each([
  [{ status: 403, code: 50007 }, { kind: 'unreachable' }],
  [{ status: 400, code: 50278 }, { kind: 'unreachable' }],
  [{ status: 404, code: 10003 }, { kind: 'unreachable' }],
  [{ status: 400, code: 40003 }, { kind: 'retry' }],
  [{ status: 400, code: 50035 }, { kind: 'rejected' }],
  [
    { status: 429, retryAfterSeconds: 30 },
    { kind: 'retry', afterMs: expect.closeTo(30_000, -3) },
  ],
])('%j is reported as %j', async (fault, failure) => {
  const { discord, adapter } = await sender();
  discord.fail({ route: posting, ...fault });
  await expect(deliver(adapter, inDm, { text: 'Hi' })).rejects.toMatchObject({ failure });
});

test('a preview is one message that is edited and then deleted, and its rate limit holds up no reply', async () => {
  const { discord, adapter } = await sender();
  const preview = adapter.preview?.(inChannel);
  await adapter.typing?.(inChannel);
  await preview?.update('Thinking');
  await preview?.update('Thinking more');
  expect(discord.seen(channel)).toMatchObject([{ text: 'Thinking more', edits: 1 }]);
  discord.fail({ route: 'PATCH /channels/*/messages/*', status: 429, retryAfterSeconds: 30 });
  await expect(preview?.update('And more')).rejects.toMatchObject({ failure: { kind: 'retry' } });
  await deliver(adapter, inChannel, { text: 'Done' });
  await adapter.remove?.(inChannel, preview?.messageId ?? '');
  expect(discord.seen(channel)).toMatchObject([{ text: 'Done' }]);
  expect(discord.calls('POST /channels/*/typing')).toBe(1);
});

test('files are uploaded, and one that is gone or too large is rejected for good', async () => {
  const { discord, adapter } = await sender();
  await deliver(adapter, inDm, { text: '', file: { name: 'a.md', text: '你好' } });
  await deliver(adapter, inDm, { text: 'Here', file: { name: 'b.ts', path: import.meta.filename } });
  expect(discord.seen(dm)).toMatchObject([
    { file: { content: Buffer.from('你好') } },
    { text: 'Here', file: { name: 'b.ts' } },
  ]);
  for (const file of [{ path: `${import.meta.filename}.gone` }, { text: 'x'.repeat(11 << 20) }]) {
    const sending = deliver(adapter, inDm, { text: '', file: { name: 'c', ...file } });
    await expect(sending).rejects.toMatchObject({ failure: { kind: 'rejected' } });
  }
});
