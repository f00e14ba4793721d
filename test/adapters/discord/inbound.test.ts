import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { createDiscordAdapter } from '../../../src/adapters/discord/adapter.ts';
import { deliver, eventually } from '../fake-host.ts';
import { alice, bob, channel, connected, dm, inChannel, inDm, prepare, thread } from './setup.ts';

describe('messages', () => {
  test('a mention in a channel names its server, sender and the people in it', async () => {
    const { discord, gateway } = await connected();
    discord.say(bob, channel, 'hello');
    const id = discord.say(alice, channel, '@bot ask <@1002> in <#100200> <:wave:77>', {
      raw: { member: { nick: 'Al' } },
    });
    expect(await gateway.message(id)).toMatchObject({
      address: inChannel,
      sender: { id: 'discord:1001', name: 'Al', handle: 'alice' },
      text: 'ask @Bob in #general :wave:',
      mentionsBot: true,
      mentions: [{ id: 'discord:1002' }],
    });
    expect(gateway.messages()[0]).toMatchObject({ text: 'hello', mentionsBot: false });
  });

  test.each([
    ['<@&9001> hi', 'hi'],
    ['<@!9000>, hi', 'hi'],
    ['/session.set@bot model x', '/session.set model x'],
    ['what do you think, @bot?', 'what do you think, @errand?'],
    ['@bot', ''],
  ])('%s addresses the bot', async (typed, text) => {
    const { discord, gateway } = await connected();
    expect(await gateway.message(discord.say(alice, channel, typed))).toMatchObject({ text, mentionsBot: true });
  });

  test('a new thread is its own window in its channel and server, also when it wakes from the archive', async () => {
    const { discord, gateway, start } = await prepare();
    const old = { ...thread, thread: '100888' };
    discord.archive(old);
    await start();
    const ids = [discord.say(alice, thread, 'new'), discord.say(alice, old, 'old')];
    const addresses = (await Promise.all(ids.map(gateway.message))).map(({ address }) => address);
    expect(addresses).toEqual([thread, old].map((room) => ({ ...inChannel, thread: room.thread })));
  });

  test('a quote keeps its id when the quoted message is gone', async () => {
    const { discord, gateway, config } = await connected();
    const [card = ''] = await deliver(createDiscordAdapter(config), inDm, { text: 'May I' });
    const answer = await gateway.message(discord.say(alice, dm, 'approve', { quote: card }));
    expect(answer).toMatchObject({ address: inDm, quote: { id: card, text: 'May I', fromBot: true } });
    expect((await gateway.message(discord.say(alice, dm, 'approve', { quote: '5' }))).quote?.id).toBe('5');
  });

  test('bots, webhooks and system notices are ignored, and forwards and stickers are marked', async () => {
    const { discord, gateway } = await connected();
    discord.say(bob, channel, 'beep', { raw: { author: { id: '7', username: 'other', bot: true } } });
    discord.say(bob, channel, 'hook', { raw: { webhook_id: '8' } });
    discord.say(bob, channel, 'a new thread', { raw: { type: 18 } });
    discord.say(bob, channel, '@bot /clear', { forwarded: true });
    await gateway.message(discord.say(bob, channel, '', { raw: { sticker_items: [{ id: '1', name: 'hi' }] } }));
    expect(gateway.messages()).toMatchObject([
      { text: '/clear', forwarded: true, mentionsBot: false },
      { unreadable: 'sticker' },
    ]);
  });

  test('attachments are announced with kind and size, and fetched only on demand', async () => {
    const { discord, gateway } = await connected();
    const content = Buffer.from('12345');
    const files = [
      { kind: 'image', name: 'a.png', mediaType: 'image/png', content },
      { kind: 'document', name: 'b.txt', mediaType: 'text/plain; charset=utf-8', content },
    ] as const;
    const { attachments = [] } = await gateway.message(discord.say(alice, dm, '', { files: [...files] }));
    expect(attachments).toMatchObject([
      { kind: 'image', bytes: 5 },
      { kind: 'document', mediaType: 'text/plain' },
    ]);
    expect(discord.calls('GET /attachments/*')).toBe(0);
    for (const file of attachments)
      expect(await buffer(await file.download(AbortSignal.timeout(30_000)))).toEqual(content);
    const voice = discord.say(alice, dm, '', {
      files: [{ kind: 'voice', name: 'v.ogg', mediaType: 'audio/ogg', content }],
    });
    expect((await gateway.message(voice)).attachments).toMatchObject([{ kind: 'voice' }]);
  });

  test('what could not be stored is offered again, in order', async () => {
    const { discord, gateway } = await connected();
    gateway.store.broken = true;
    discord.say(alice, dm, 'one');
    await eventually(() => expect(gateway.store.refusals).toBeGreaterThan(0));
    gateway.store.broken = false;
    await gateway.message(discord.say(alice, dm, 'two'));
    expect(gateway.texts()).toEqual(['one', 'two']);
  });
});

describe('joins', () => {
  test('a join says who added the bot, and comes before their first message', async () => {
    const { discord, gateway } = await connected();
    discord.addBot(alice, channel);
    await gateway.message(discord.say(alice, channel, '@bot hi'));
    expect(gateway.events()[0]).toMatchObject({ type: 'inbound:join', address: inChannel, by: { id: 'discord:1001' } });
  });

  test('a join while Errand was down arrives once, without the audit log too', async () => {
    const { discord, gateway, start } = await prepare();
    discord.knobs.auditLog = false;
    discord.addBot(alice, channel);
    const stop = await start();
    await eventually(() => expect(gateway.events()).toMatchObject([{ type: 'inbound:join', by: undefined }]));
    await stop();
    await start();
    await gateway.message(discord.say(alice, channel, 'hi'));
    expect(gateway.events()).toHaveLength(2);
  });
});

describe('after downtime', () => {
  test('mentions and DMs sent while down arrive once, in order, before live ones', async () => {
    const { discord, gateway, start, stop } = await connected();
    await gateway.message(discord.say(alice, dm, 'dm 0'));
    await gateway.message(discord.say(alice, channel, '0'));
    await stop();
    const missed = Array.from({ length: 250 }, (_, n) => String(n + 1));
    for (const text of missed) discord.say(alice, channel, `@bot ${text}`);
    discord.say(alice, dm, 'dm 1');
    const inNewThread = discord.say(alice, thread, '@bot in a new thread');
    let release = () => {};
    const until = new Promise<void>((resolve) => {
      release = resolve;
    });
    discord.fail({ route: 'GET /channels/*/messages', until, times: 3 });
    await start();
    const live = [discord.say(alice, channel, 'live'), discord.say(alice, dm, 'dm live')];
    await gateway.message(discord.say(bob, { type: 'dm', id: bob.id }, 'another chat does not wait'));
    release();
    await Promise.all([...live, inNewThread].map(gateway.message));
    const textsIn = (chat: string) =>
      gateway
        .messages()
        .filter(({ address }) => (address.thread ?? address.chat) === chat)
        .map(({ text }) => text);
    expect(textsIn(channel.id)).toEqual(['0', ...missed, 'live']);
    expect(textsIn(alice.id)).toEqual(['dm 0', 'dm 1', 'dm live']);
  });

  test('chats that were quiet for a week cost no history request, and a first start reads none', async () => {
    const { discord, gateway, start } = await prepare();
    discord.say(alice, channel, '@bot from before Errand was installed');
    const stop = await start();
    await gateway.message(discord.say(alice, channel, 'one'));
    await gateway.message(discord.say(alice, dm, 'two'));
    await stop();
    for (const message of gateway.messages()) message.at -= 8 * 86_400_000;
    await start();
    await eventually(() => expect(discord.calls('POST /users/@me/channels')).toBe(1));
    await gateway.message(discord.say(alice, channel, 'three'));
    expect(gateway.texts()).toEqual(['one', 'two', 'three']);
    expect(discord.calls('GET /channels/*/messages')).toBe(0);
  });

  test.each([channel, dm])('edits and deletions in a $type arrive ahead of what was missed', async (room) => {
    const { discord, gateway, start, stop } = await connected();
    const ids = Array.from({ length: 160 }, (_, n) => discord.say(alice, room, `old ${n}`));
    await gateway.message(ids[159]);
    await stop();
    const posts = discord.postsIn(room);
    for (const n of [10, 120, 159]) posts.delete(ids[n]);
    Object.assign(posts.get(ids[130]).payload, { content: 'new', edited_timestamp: new Date().toISOString() });
    Object.assign(posts.get(ids[131]).payload, { edited_timestamp: '2020-01-01T00:00:00Z' });
    const missed = discord.say(alice, room, 'missed');
    await start();
    await gateway.message(missed);
    expect(gateway.events().slice(-3)).toMatchObject([
      { type: 'inbound:deletion', ids: [ids[120], ids[159]] },
      { type: 'inbound:edit', message: { id: ids[130], text: 'new' } },
      { text: 'missed' },
    ]);
    expect(discord.calls('GET /channels/*/messages')).toBe(1);
  });

  test.each([true, false])('an empty history means deletions only if the bot may read it (%s)', async (mayRead) => {
    const { discord, gateway, start, stop } = await connected();
    const { id } = await gateway.message(discord.say(alice, channel, 'one'));
    await stop();
    if (mayRead) discord.postsIn(channel).clear();
    discord.knobs.readsHistory = mayRead;
    await start();
    await gateway.message(discord.say(alice, channel, 'live'));
    expect(gateway.events().flatMap((event) => event.ids ?? [])).toEqual(mayRead ? [id] : []);
  });

  test('a history that cannot be read does not hold back live messages', async () => {
    const { discord, gateway, start, stop } = await connected();
    await gateway.message(discord.say(alice, channel, 'one'));
    await stop();
    discord.say(alice, channel, 'hidden');
    discord.fail({ route: 'GET /channels/*/messages', status: 403, code: 50001 });
    await start();
    await gateway.message(discord.say(alice, channel, 'live'));
    expect(gateway.texts()).toEqual(['one', 'live']);
  });
});
