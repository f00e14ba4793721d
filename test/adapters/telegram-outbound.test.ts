import { truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../kit/scratch.ts';
import { ada, addressOf, bo, dm, group, start, topic } from './telegram-kit.ts';

const markdown = (text: string) => ({ text, markdown: true });
const buttons = [
  { label: 'Approve', data: 'a:1' },
  { label: 'Deny', data: 'd:1' },
  { label: 'Allow for this task', data: 't:1' },
];

describe('sending', () => {
  test('a reply is one call, lands in its topic, and has no link preview', async () => {
    const { telegram, bot } = await start();
    const asked = telegram.say(ada, topic, 'where?');
    const [id] = await bot.send(topic, { ...markdown('**At** https://a.example/'), replyTo: asked });
    expect(telegram.seen(topic)).toMatchObject([
      { id, text: 'At https://a.example/', replyTo: asked, linkPreview: false, entities: [{ type: 'bold' }] },
    ]);
    expect(telegram.seen(group)).toEqual([]);
    expect(telegram.calls.sendMessage).toBe(1);
  });

  test('a reply to a deleted message still arrives', async () => {
    const { telegram, bot } = await start();
    await bot.send(group, { text: 'late', replyTo: '77' });
    expect(telegram.seen(group)).toMatchObject([{ text: 'late', replyTo: undefined }]);
  });

  test('formatting spans the limit; the first piece quotes and pings, and the last has the buttons', async () => {
    const { telegram, bot } = await start();
    const replyTo = telegram.say(bo, group, 'go');
    const mention = { id: 'telegram:1002', name: 'Bo' };
    await bot.send(group, { ...markdown(`**${'字😀'.repeat(3000)}**`), replyTo, buttons, mention });
    const seen = telegram.seen(group);
    expect(seen).toMatchObject([
      { replyTo, pinged: ['1002'], buttons: [] },
      { replyTo: undefined, pinged: [], buttons: [] },
      { buttons },
    ]);
    const bold = seen.flatMap(({ text, entities }) =>
      entities.filter(({ type }) => type === 'bold').map(({ offset, length }) => text.slice(offset, offset + length)),
    );
    expect(bold.join('')).toBe('字😀'.repeat(3000));
  });

  test.each(['\n', '\n\n'])('a thousand short quoted lines, %j apart, all arrive as quotes', async (gap) => {
    const { telegram, bot } = await start();
    const lines = Array.from({ length: 1000 }, (_, index) => `line${index}`);
    await bot.send(dm, markdown(lines.map((line) => `> ${line}`).join(gap)));
    const quoted = telegram
      .seen(dm)
      .flatMap(({ text, entities }) => entities.map(({ offset, length }) => text.slice(offset, offset + length)));
    expect(quoted.join('\n').split('\n')).toEqual(lines);
  });

  test('if the server refuses the markup, the text goes out plain and still pings nobody', async () => {
    const { telegram, bot } = await start();
    const refusal = { code: 400, description: "Bad Request: can't parse entities" };
    telegram.fail('sendMessage', { with: refusal, when: (params) => params.entities !== undefined });
    await bot.send(group, markdown('**ask** @ada_l'));
    expect(telegram.seen(group)).toMatchObject([{ text: 'ask ＠ada_l', entities: [], pinged: [] }]);
  });

  test("Errand's own text is shown letter for letter, and a handle in it pings nobody", async () => {
    const { telegram, bot } = await start();
    const text = 'rm -rf *a* <b>_c_</b> @ada_l';
    await bot.send(group, { text, mention: { id: 'telegram:-100900', name: 'News', anonymous: true } });
    expect(telegram.seen(group)).toMatchObject([{ text, pinged: [] }]);
  });

  test('an edit replaces text and buttons, and one that changes nothing succeeds', async () => {
    const { telegram, bot } = await start();
    const [id] = await bot.send(dm, { text: 'May I?', buttons });
    const [piece] = await bot.adapter.split({ text: 'Approved.' });
    await bot.adapter.edit?.(addressOf(dm), id, piece);
    await bot.adapter.edit?.(addressOf(dm), id, piece);
    expect(telegram.seen(dm)).toMatchObject([{ text: 'Approved.', buttons: [], edits: 1, linkPreview: false }]);
  });
});

describe('files', () => {
  async function scratchFile(content: Buffer) {
    const dir = scratchFolder();
    await writeFile(join(dir, 'file'), content);
    return join(dir, 'file');
  }

  test('a short text is the caption, and the name cannot break the upload', async () => {
    const { telegram, bot } = await start();
    const content = Buffer.from([0, 255, 13, 10, 45, 45]);
    await bot.send(topic, {
      ...markdown('**Here**'),
      file: { name: '报价;"a"\r\n.bin', path: await scratchFile(content) },
    });
    expect(telegram.seen(topic)).toMatchObject([{ text: 'Here', file: { name: '报价__a___.bin', content } }]);
  });

  test.each([{ text: 'x'.repeat(1025) }, { text: 'card', buttons }])(
    'longer text, or a card, follows its file',
    async (message) => {
      const { telegram, bot } = await start();
      await bot.send(dm, { ...message, file: { name: 'arguments.txt', text: '{}' } });
      expect(telegram.seen(dm)).toMatchObject([{ text: '', file: { content: Buffer.from('{}') } }, message]);
    },
  );

  test('a missing, empty or oversized file is rejected for good, before any upload', async () => {
    const { telegram, bot } = await start();
    const path = await scratchFile(Buffer.alloc(0));
    const rejection = (cause: string) => ({ failure: { kind: 'rejected' }, message: expect.stringContaining(cause) });
    const send = (path: string) => bot.send(dm, { text: '', file: { name: 'a', path } });
    await expect(send(`${path}.gone`)).rejects.toMatchObject(rejection('no longer there'));
    await expect(send(path)).rejects.toMatchObject(rejection('empty'));
    await truncate(path, 50 * 2 ** 20 + 1);
    await expect(send(path)).rejects.toMatchObject(rejection('50 MB'));
    expect(telegram.calls.sendDocument).toBeUndefined();
  });
});

describe('failures', () => {
  test('a method that the server lacks is given up, and one that fails for a malformed token is not', async () => {
    const { telegram, bot } = await start();
    telegram.fail('sendDocument', { with: { code: 404 } });
    const message = { text: '', file: { name: 'a.txt', text: 'a' } };
    await expect(bot.send(dm, message)).rejects.toMatchObject({ failure: { kind: 'rejected' } });
    telegram.fail('getMe', { with: { code: 404 } });
    await expect(bot.send(dm, message)).rejects.toMatchObject({ failure: { kind: 'retry' } });
  });

  test.each([
    [413, 'rejected'],
    [404, 'rejected'],
    [502, 'retry'],
    [504, 'unconfirmed'],
  ])("a proxy's own %i page means %s", async (page, kind) => {
    const { telegram, bot } = await start();
    telegram.fail('sendMessage', { with: { page } });
    await expect(bot.send(dm, { text: 'hi' })).rejects.toMatchObject({ failure: { kind } });
  });

  test.each([
    [
      { code: 429, retryAfter: 30 },
      { kind: 'retry', afterMs: 30_000 },
    ],
    [{ code: 500 }, { kind: 'retry' }],
    [{ code: 401 }, { kind: 'retry' }],
    ['hang', { kind: 'retry' }],
    ['drop', { kind: 'unconfirmed' }],
    [{ code: 403, description: "Forbidden: bot can't initiate conversation with a user" }, { kind: 'unreachable' }],
    [{ code: 400, description: 'Bad Request: TOPIC_CLOSED' }, { kind: 'unreachable' }],
    [{ code: 400, description: 'Bad Request: message is too long' }, { kind: 'rejected' }],
  ] as const)('%j means %j, is tried once, and does not give the token away', async (fault, failure) => {
    const { telegram, bot } = await start({ timing: fault === 'hang' ? { deadlineSeconds: 1 } : {} });
    telegram.fail('sendMessage', { with: fault });
    const error = await bot.send(dm, markdown('**hi**')).catch((thrown) => thrown);
    expect(error.failure).toEqual(failure);
    expect(telegram.calls.sendMessage).toBe(1);
    expect(inspect(error, { depth: 9 })).not.toContain(telegram.token);
  });

  test('a blocked DM, a group that kicked the bot and an unknown group are unreachable', async () => {
    const { telegram, bot } = await start();
    telegram.blockDms(ada);
    telegram.kickBot(group);
    for (const room of [dm, group, { ...group, id: '-5' }]) {
      await expect(bot.send(room, { text: 'hi' })).rejects.toMatchObject({ failure: { kind: 'unreachable' } });
    }
  });

  test('a send to a group that became a supergroup names the new id', async () => {
    const { telegram, bot } = await start();
    telegram.migrate(ada, group, '-100777', { announce: false });
    await expect(bot.send(group, { text: 'hi' })).rejects.toMatchObject({ failure: { kind: 'moved', to: '-100777' } });
  });
});

describe('slow replies', () => {
  test('in a DM the preview is a draft of the newest words', async () => {
    const { telegram, bot } = await start();
    const preview = bot.adapter.preview?.(addressOf(dm));
    for (const text of [' ', '**So** far', `${'x'.repeat(4000)}\n\n${'y'.repeat(200)}`]) await preview?.update(text);
    expect(preview?.messageId).toBeUndefined();
    expect(telegram.drafts(dm)).toEqual(['So far', 'y'.repeat(200)]);
    expect(telegram.seen(dm)).toEqual([]);
  });

  test('in a topic it is a message that is edited and then taken away', async () => {
    const { telegram, bot } = await start();
    await bot.adapter.typing?.(addressOf(topic));
    const preview = bot.adapter.preview?.(addressOf(topic));
    for (const text of ['So', 'So', 'So far, @ada_l']) await preview?.update(text);
    expect(telegram.seen(topic)).toMatchObject([{ text: 'So far, @ada_l', edits: 1, pinged: [] }]);
    await bot.adapter.remove?.(addressOf(topic), preview?.messageId ?? '');
    expect(telegram.seen(topic)).toEqual([]);
    expect(telegram.calls.sendChatAction).toBe(1);
  });

  test("a preview does not use up a group's edits", async () => {
    const { telegram, bot } = await start({ timing: { groupPreviewMs: 600_000 } });
    const preview = bot.adapter.preview?.(addressOf(group));
    for (const text of ['So', 'So far']) await preview?.update(text);
    expect(telegram.seen(group)).toMatchObject([{ text: 'So', edits: 0 }]);
  });

  test('a preview edit that gets 429 for 30 s holds up neither the reply nor other chats', async () => {
    const { telegram, bot } = await start();
    const preview = bot.adapter.preview?.(addressOf(group));
    await preview?.update('So');
    telegram.fail('editMessageText', { with: { code: 429, retryAfter: 30 } });
    await expect(preview?.update('So far')).rejects.toMatchObject({ failure: { kind: 'retry', afterMs: 30_000 } });
    await bot.send(dm, { text: 'elsewhere' });
    await bot.send(group, { text: 'So far, so good.' });
    await bot.adapter.remove?.(addressOf(group), preview?.messageId ?? '');
    expect([...telegram.seen(dm), ...telegram.seen(group)]).toMatchObject([
      { text: 'elsewhere' },
      { text: 'So far, so good.' },
    ]);
  });
});
