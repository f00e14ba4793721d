import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../kit/scratch.ts';
import { deliver, eventually } from '../fake-host.ts';
import { alice, connected, dm, group, inDm, inGroup } from './setup.ts';

describe('inbound', () => {
  test.each([
    ['@bot hello <b>[CQ:at,qq=all]</b> &amp;', 'hello <b>[CQ:at,qq=all]</b> &amp;', true],
    ['/session.set@bot model x', '/session.set model x', true],
    ['@bot', '', true],
    ['just chatting', 'just chatting', false],
  ])('%s', async (typed, text, mentionsBot) => {
    const { qq, gateway } = await connected();
    const sender = { id: 'onebot:1001', name: 'Alice' };
    expect(await gateway.message(qq.say(alice, group, typed))).toMatchObject({
      address: inGroup,
      chatTitle: 'Friends',
      sender,
      text,
      mentionsBot,
    });
  });

  test.each([{ sender: undefined }, { sender: {} }, { time: undefined }])('a message with %o is read', async (raw) => {
    const { qq, gateway } = await connected();
    const { sender, at } = await gateway.message(qq.say(alice, group, 'hi', { raw }));
    expect(sender.id).toBe('onebot:1001');
    expect(at).toBeGreaterThan(0);
  });

  test('string messages are read too, with quotes and other people’s mentions', async () => {
    const { qq, gateway } = await connected();
    const message = '[CQ:reply,id=-7][CQ:at,qq=9000] /level [CQ:at,qq=1002,name=@Bob] 1';
    expect(await gateway.message(qq.say(alice, group, '', { raw: { message } }))).toMatchObject({
      text: '/level @Bob 1',
      quote: { id: '-7', fromBot: false },
      mentions: [{ id: 'onebot:1002', name: 'Bob' }],
    });
  });

  test('a quoted card keeps its id whether or not get_msg works', async () => {
    const { qq, adapter, gateway } = await connected();
    const [id = ''] = await deliver(adapter, inDm, { text: 'May I?', buttons: [{ label: 'Approve', data: 'a' }] });
    const expected = { address: inDm, text: '批准', quote: { id, text: 'May I?', fromBot: true } };
    expect(await gateway.message(qq.say(alice, dm, '批准', { quote: id }))).toMatchObject(expected);
    qq.knobs.failing.set('get_msg', 100);
    expect(await gateway.message(qq.say(alice, dm, '批准', { quote: id }))).toMatchObject(expected);
  });

  test('a message does not overtake one whose quote is still being fetched', async () => {
    const { qq, gateway } = await connected();
    qq.say(alice, group, 'second', { quote: qq.say(alice, group, 'first') });
    qq.say(alice, group, 'third');
    await eventually(() => expect(gateway.texts()).toEqual(['first', 'second', 'third']));
  });

  test('a quote never brings in the text of another chat', async () => {
    const { qq, gateway } = await connected();
    const elsewhere = [qq.say(alice, { type: 'group', id: '300' }, 'secret'), qq.say(alice, dm, 'secret')];
    for (const quote of elsewhere) {
      expect((await gateway.message(qq.say(alice, group, 'what?', { quote }))).quote).toMatchObject({
        id: quote,
        text: '',
      });
    }
  });

  test('a reused id is a new message, and a repeated event is not', async () => {
    const { qq, gateway } = await connected();
    for (const [text, time] of [
      ['first', 1000],
      ['first', 1000],
      ['second', 2000],
    ] as const) {
      qq.say(alice, group, text, { raw: { message_id: 7, time } });
    }
    await eventually(() => expect(gateway.texts()).toEqual(['first', 'second']));
  });

  test('its own messages are ignored, and anonymous members and forwarded chats are marked', async () => {
    const { qq, gateway } = await connected();
    qq.say({ id: '9000', name: 'Errand' }, group, 'echo', { raw: { post_type: 'message_sent' } });
    qq.say({ id: '80000000', name: 'Mask' }, group, 'boo', { raw: { sub_type: 'anonymous' } });
    await gateway.message(qq.say(alice, group, '/clear', { forwarded: true }));
    expect(gateway.messages()).toMatchObject([
      { sender: { anonymous: true } },
      { text: '', unreadable: 'forwarded chat' },
    ]);
  });

  test.each([
    ['image', group],
    ['document', group],
    ['document', dm],
    ['voice', dm],
  ] as const)('an attached %s can be downloaded in %j', async (kind, room) => {
    const { qq, gateway } = await connected();
    const content = Buffer.from('12345');
    const id = qq.say(alice, room, '', { files: [{ kind, name: 'a.bin', mediaType: 'any/thing', content }] });
    const [file = expect.fail('No attachment')] = (await gateway.message(id)).attachments ?? [];
    expect(file).toMatchObject({ kind, bytes: 5 });
    expect(await buffer(await file.download(AbortSignal.timeout(30_000)))).toEqual(content);
  });

  test('a join says who invited the bot, and waits for a store that fails', async () => {
    const { qq, gateway } = await connected();
    gateway.store.broken = true;
    qq.addBot(alice, group);
    await eventually(() => expect(gateway.store.refusals).toBeGreaterThan(0));
    gateway.store.broken = false;
    await gateway.message(qq.say(alice, group, 'hi'));
    expect(gateway.events()).toMatchObject([
      { type: 'inbound:join', address: inGroup, by: { id: 'onebot:1001' } },
      { text: 'hi' },
    ]);
  });
});

describe('outbound', () => {
  test('model text stays text, and only `mention` pings', async () => {
    const { qq, adapter } = await connected();
    const replyTo = qq.say(alice, group, 'hi');
    const text = '[CQ:at,qq=all] <at type="all"/> <img src="file:///a"/>';
    const mention = { id: 'onebot:1001', name: 'Alice' };
    await deliver(adapter, inGroup, { text, markdown: true, replyTo, mention });
    await deliver(adapter, inDm, { text, mention });
    expect(qq.seen(group)).toMatchObject([{ text: `@Alice ${text}`, pinged: [alice.id], replyTo }]);
    expect(qq.seen(dm)).toMatchObject([{ text, pinged: [] }]);
  });

  test('a long reply is split, after its file, and survives the loss of the quoted message', async () => {
    const { qq, adapter } = await connected();
    const ids = await deliver(adapter, inDm, {
      text: '字'.repeat(7000),
      replyTo: '5',
      file: { name: 'a.txt', text: '你好' },
    });
    const [file, ...texts] = qq.seen(dm);
    expect(file?.file).toEqual({ name: 'a.txt', content: Buffer.from('你好') });
    expect(texts.map(({ text }) => text).join('')).toHaveLength(7000);
    expect(texts.map(({ id }) => id)).toEqual(ids.slice(1));
  });

  test('failures say whether to try again, and do not repeat the text', async () => {
    const { qq, adapter, stop } = await connected();
    const failure = () => deliver(adapter, inDm, { text: 'private words' }).catch((error) => error);
    qq.blockDms(alice);
    expect(await failure()).toMatchObject({
      message: expect.not.stringContaining('private words'),
      failure: { kind: 'unreachable' },
    });
    qq.knobs.failing.set('send_private_msg', 1400);
    expect(await failure()).toMatchObject({ failure: { kind: 'rejected' } });
    await stop();
    expect(await failure()).toMatchObject({ failure: { kind: 'retry' } });
  });

  test('a send that is cut off fails at once, not when its time is up', async () => {
    const { qq, adapter } = await connected({ options: { responseTimeout: 3_600_000 } });
    qq.knobs.failing.set('send_private_msg', 'hang');
    const [piece] = await adapter.split({ text: 'Hi' });
    const sending = adapter.send(inDm, piece, 'n');
    qq.disconnect();
    await expect(sending).rejects.toMatchObject({ failure: { kind: 'unconfirmed' } });
  });
});

test('where get_msg names no group, a quote is read only if it was seen in this chat', async () => {
  const { qq, adapter, gateway } = await connected();
  qq.knobs.omitsGroups = true;
  const here = qq.say(alice, group, 'here');
  const elsewhere = qq.say(alice, { ...group, id: '7' }, 'elsewhere');
  const [own] = await deliver(adapter, inGroup, { text: 'mine' });
  const quoted = async (room, quote) => (await gateway.message(qq.say(alice, room, 'what?', { quote }))).quote?.text;
  expect([await quoted(group, here), await quoted(group, own)]).toEqual(['here', 'mine']);
  expect([await quoted(group, elsewhere), await quoted(dm, here), await quoted(dm, own)]).toEqual(['', '', '']);
});

test('a recording that comes as a path is read, or the cure is named', async () => {
  const { qq, gateway } = await connected();
  const files = [{ kind: 'voice', name: 'v', mediaType: 'audio/silk', content: Buffer.from('sound') }];
  const { attachments } = await gateway.message(qq.say(alice, dm, '', { files }));
  const download = () => attachments[0].download(new AbortController().signal);
  qq.knobs.recordsFolder = scratchFolder();
  expect(String(await buffer(await download()))).toBe('sound');
  qq.knobs.recordsFolder += '/on-another-machine';
  await expect(download()).rejects.toThrow('enableLocalFile2Url');
});
