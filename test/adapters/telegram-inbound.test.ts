import { buffer } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import type { InboundJoin } from '../../src/adapters/adapter.ts';
import { ada, addressOf, bo, dm, group, start, topic } from './telegram-kit.ts';

const file = (kind: 'image' | 'document' | 'voice', name: string, mediaType: string) => ({
  kind,
  name,
  mediaType,
  content: Buffer.from(`inside ${name}`),
});
const never = new AbortController().signal;

describe('words', () => {
  test('a message carries its sender, its place and its time', async () => {
    const { telegram, bot } = await start();
    const id = telegram.say(ada, group, 'hello', { fields: { date: 1700 } });
    expect(await bot.next()).toEqual({
      type: 'inbound:message',
      key: expect.any(String),
      address: addressOf(group),
      id,
      chatTitle: 'Vendors',
      sender: { id: 'telegram:1001', name: 'Ada', handle: 'ada_l' },
      text: 'hello',
      at: 1_700_000,
      mentionsBot: false,
    });
  });

  test.each([
    ['@bot, compare', 'compare', true],
    ['@Errand_Bot', '', true],
    ['ask @bot later', 'ask @errand_bot later', true],
    ['你好@bot', '你好@errand_bot', true],
    ['/session.set@bot model a/b', '/session.set model a/b', true],
    ['/session@bot set', '/session set', true],
    ['/stop@other_bot', '/stop@other_bot', false],
    ['@errand_bot2 hi', '@errand_bot2 hi', false],
    ['write to me@errand_bot.example', 'write to me@errand_bot.example', false],
  ])('%s', async (typed, text, mentionsBot) => {
    const { telegram, bot } = await start();
    telegram.say(ada, group, typed);
    expect(await bot.next()).toMatchObject({ text, mentionsBot });
  });

  test('hidden links and people without a handle are written out', async () => {
    const { telegram, bot } = await start();
    const entities = [
      { type: 'text_mention', offset: 3, length: 3, user: { id: 1002, is_bot: false, first_name: 'Bo' } },
      { type: 'text_link', offset: 7, length: 4, url: 'https://a.example/' },
    ];
    telegram.say(ada, group, '😀 him this!', { fields: { entities } });
    expect(await bot.next()).toMatchObject({
      text: '😀 @Bo this (https://a.example/)!',
      mentions: [{ id: 'telegram:1002', name: 'Bo' }],
    });
  });

  test('a rich message is read', async () => {
    const { telegram, bot } = await start();
    const link = { type: 'url', text: { type: 'bold', text: 'this' }, url: 'https://a.example/' };
    const blocks = [
      { type: 'paragraph', text: ['@errand_bot read ', link] },
      { type: 'list', items: [{ label: '1.', blocks: [{ type: 'paragraph', text: 'one' }] }] },
      { type: 'table', cells: [[{ text: 'a' }, { text: 'b' }]] },
    ];
    telegram.say(ada, group, '', { fields: { rich_message: { blocks } } });
    expect(await bot.next()).toMatchObject({
      text: 'read this (https://a.example/)\n1. one\na | b',
      mentionsBot: true,
    });
  });
});

describe('senders', () => {
  test.each([
    ['the group', { id: group.id, title: 'Vendors' }],
    ['a channel', { id: '-100900', title: 'News' }],
  ])('someone posting as %s is anonymous, and never the shared account', async (_name, as) => {
    const { telegram, bot } = await start();
    telegram.say(ada, group, 'hi', { as });
    expect((await bot.next()).sender).toEqual({ id: `telegram:${as.id}`, name: as.title, anonymous: true });
  });

  test.each([
    { forwarded: true },
    { fields: { forward_date: 1700 } },
    { fields: { via_bot: { id: 5, is_bot: true, first_name: 'Gif' } } },
  ])("%j is not the sender's own word", async (options) => {
    const { telegram, bot } = await start();
    telegram.say(ada, dm, '/allow', options);
    expect(await bot.next()).toMatchObject({ forwarded: true });
  });

  test('other bots, edits and service messages are passed over', async () => {
    const { telegram, bot } = await start();
    telegram.say(bo, group, '@bot hi', { fields: { from: { id: 5, is_bot: true, first_name: 'Other' } } });
    telegram.push('edited_message', { message_id: 1, chat: { id: 1001, type: 'private' }, text: 'edited' });
    telegram.say(bo, group, '', { fields: { new_chat_title: 'Sellers' } });
    telegram.say(bo, group, 'last');
    expect(await bot.next()).toMatchObject({ text: 'last' });
  });
});

describe('topics and quotes', () => {
  test('a topic is its own window, and its implicit reply is no quote', async () => {
    const { telegram, bot } = await start();
    telegram.say(ada, topic, 'hi');
    const { address, quote } = await bot.next();
    expect({ address, quote }).toEqual({ address: addressOf(topic) });
  });

  test('a chain of replies, in General or a plain supergroup, stays in the same window', async () => {
    const { telegram, bot } = await start();
    const [id] = await bot.send(group, { text: 'Approve this whole card?' });
    telegram.say(ada, group, 'yes', { quote: id, fields: { quote: { text: 'this', position: 8 } } });
    const message = await bot.next();
    expect(message.address).toEqual(addressOf(group));
    expect(message.quote).toMatchObject({ id, text: 'Approve this whole card?', fromBot: true });
  });

  test('a quote names its author, and one from another chat keeps its words', async () => {
    const { telegram, bot } = await start();
    const id = telegram.say(bo, topic, 'B is cheapest');
    telegram.say(ada, topic, 'true?', { quote: id });
    telegram.say(ada, topic, 'and this?', { fields: { external_reply: {}, quote: { text: 'far away' } } });
    await bot.next();
    const sender = { id: 'telegram:1002', name: 'Bo' };
    expect((await bot.next()).quote).toEqual({
      id,
      at: expect.any(Number),
      text: 'B is cheapest',
      sender,
      fromBot: false,
    });
    expect((await bot.next()).quote).toEqual({ id: '', text: 'far away', fromBot: false });
  });
});

describe('attachments', () => {
  test.each([
    [file('image', 'a.jpg', 'image/jpeg'), 'image'],
    [file('document', 'shot.png', 'image/png'), 'image'],
    [file('document', 'offer.pdf', 'application/pdf'), 'document'],
    [file('voice', 'v.ogg', 'audio/ogg'), 'voice'],
  ])('$name is fetched only when it is asked for', async (sent, kind) => {
    const { telegram, bot } = await start();
    telegram.say(ada, group, '@bot look', { files: [sent] });
    const { text, attachments: [attachment] = [] } = await bot.next();
    expect(text).toBe('look');
    expect(attachment).toMatchObject({ kind, mediaType: sent.mediaType, bytes: sent.content.length });
    expect(telegram.calls.getFile).toBeUndefined();
    expect(await buffer(await attachment.download(never))).toEqual(sent.content);
  });

  test.each([
    ['getFile', 'drop'],
    ['download', 'drop'],
    ['download', { code: 502 }],
  ] as const)('a failure of %s (%j) does not give the token away', async (method, fault) => {
    const { telegram, bot } = await start();
    telegram.fail(method, { with: fault });
    telegram.say(ada, dm, '', { files: [file('document', 'a.txt', 'text/plain')] });
    const error = await (await bot.next()).attachments?.[0].download(never).catch((thrown) => thrown);
    expect(error.message).toContain('could not be downloaded');
    expect(inspect(error, { depth: 9 })).not.toContain(telegram.token);
  });

  test.each([
    [{ sticker: { file_id: 's' } }, 'sticker'],
    [{ video_note: { file_id: 'v' } }, 'video note'],
    [{ animation: { file_id: 'g' }, document: { file_id: 'g' } }, 'animation'],
  ])('%j is named as unreadable', async (fields, unreadable) => {
    const { telegram, bot } = await start();
    telegram.say(ada, dm, '', { fields });
    expect(await bot.next()).toMatchObject({ text: '', unreadable, attachments: undefined });
  });
});

describe('other events', () => {
  test('a press in a topic is answered with what the host said, cut to fit', async () => {
    const presses: unknown[] = [];
    const emit = async (event: unknown) => presses.push(event) && 'x'.repeat(300);
    const { telegram, bot } = await start({ host: { emit: emit as () => Promise<string> } });
    const [id] = await bot.send(topic, { text: 'card', buttons: [{ label: 'Approve', data: 'a:1' }] });
    expect(await telegram.press(bo, topic, id, 'a:1')).toBe(`${'x'.repeat(199)}…`);
    expect(presses).toMatchObject([
      { type: 'inbound:press', address: addressOf(topic), sender: { id: 'telegram:1002' }, data: 'a:1' },
    ]);
  });

  test.each([
    [true, 'member', true],
    [true, 'administrator', false],
    [false, 'member', false],
  ] as const)('privacy mode %s, joining as %s: advice %s', async (privacyMode, status, isAdvised) => {
    const { telegram, bot } = await start({ privacyMode });
    telegram.addBot(ada, group, status);
    const join = await bot.next<InboundJoin>();
    expect(join).toMatchObject({ type: 'inbound:join', address: addressOf(group), by: { id: 'telegram:1001' } });
    expect(join.advice?.zh.includes('/setprivacy') ?? false).toBe(isAdvised);
  });

  test('both announcements of a move to a supergroup are one event', async () => {
    const { telegram, bot } = await start();
    telegram.migrate(ada, group, '-100777');
    const move = await bot.next();
    expect(move).toMatchObject({ type: 'inbound:move', address: { chat: group.id }, to: '-100777' });
    expect(await bot.next()).toEqual(move);
  });
});
