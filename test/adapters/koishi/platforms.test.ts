// What the contract does not reach on the platforms that have a dialect of their own.
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createKoishiAdapters } from '../../../src/adapters/koishi/adapter.ts';
import { receive } from '../../../src/adapters/koishi/matrix-events.ts';
import { freePort } from '../../kit/ports.ts';
import { startLark } from '../../standins/lark.ts';
import { startSatori } from '../../standins/satori.ts';
import { startSlack } from '../../standins/slack.ts';
import { createFakeHost, deliver, eventually } from '../fake-host.ts';
import { alice, dm, group } from './setup.ts';

async function run(plugins) {
  return (await createKoishiAdapters({ plugins }, tmpdir())).map((adapter) => {
    const gateway = createFakeHost();
    const inGroup = { platform: adapter.platform, type: 'group', chat: group.id } as const;
    return { adapter, gateway, inGroup, stop: gateway.run(adapter) };
  });
}

async function started(start, options = {}) {
  const service = await start();
  onTestFinished(async () => {
    await service.close();
    expect(service.violations).toEqual([]);
  });
  const { plugins } = service.adapterConfig.koishi;
  Object.assign(plugins[`adapter-${service.platform}`], options);
  const [bot] = await run(plugins);
  const inGroup = service.platform === 'slack' ? { ...bot.inGroup, chat: `C${group.id}` } : bot.inGroup;
  return { ...bot, service, inGroup };
}

async function connected(start, options = {}) {
  const bot = await started(start, options);
  await bot.gateway.becomes('up');
  await bot.service.connected();
  return bot;
}

const startLarkSocket = () => startLark({ socket: true });

describe.each([
  { name: 'Slack', start: startSlack },
  { name: 'Lark', start: startLarkSocket },
  { name: 'Satori', start: startSatori },
])('$name', ({ start }) => {
  test('it comes back by itself after an outage', async () => {
    const { service, gateway } = await connected(start);
    service.disconnect();
    await eventually(() => expect(gateway.health.map(({ state }) => state)).toContain('down'));
    await gateway.becomes('up');
    await service.connected();
    expect(await gateway.message(service.say(alice, dm, 'back'))).toMatchObject({
      text: 'back',
      sender: { name: 'Alice' },
    });
  });

  test('it says who added it to a group', async () => {
    const { service, gateway } = await connected(start);
    service.addBot(alice, group);
    await eventually(() =>
      expect(gateway.events()).toMatchObject([{ type: 'inbound:join', by: { id: `${service.platform}:1001` } }]),
    );
  });

  test('it pings only whom it is told to, and knows a DM that it cannot reach', async () => {
    const { service, adapter, gateway, inGroup } = await connected(start);
    const { sender, address } = await gateway.message(service.say(alice, dm, 'hi'));
    await deliver(adapter, inGroup, { text: '**Done**, <@1002>', markdown: true, mention: sender });
    expect(service.seen(group)).toMatchObject([{ text: '@Alice Done, <@1002>', pinged: ['1001'] }]);
    service.blockDms(alice);
    await expect(deliver(adapter, address, { text: 'hi' })).rejects.toMatchObject({ failure: { kind: 'unreachable' } });
  });
});

// Someone who comes back to a group may not search what was said while she was away.
test.each([
  { name: 'Slack', start: startSlack },
  { name: 'Lark', start: startLarkSocket },
])('$name says who has joined a group', async ({ start }) => {
  const { service, gateway, inGroup } = await connected(start);
  service.join(alice, group);
  const joining = { type: 'inbound:members', address: inGroup, joined: [`${service.platform}:1001`], left: [] };
  await eventually(() => expect(gateway.events()).toMatchObject([joining]));
});

test('Matrix says who has left or been put out of a room, and passes over a change of name', async () => {
  const heard = [];
  const bot = { selfId: '@errand:x.test', session: (event) => event };
  const hear = async (_, read) => void heard.push(await read());
  const event = { type: 'm.room.member', room_id: '!room', sender: '@admin:x.test', state_key: '@alice:x.test' };
  for (const membership of ['leave', 'ban', 'join'])
    await receive(bot, { hear }, { ...event, content: { membership } });
  const gone = { type: 'guild-member-removed', user: { id: '@alice:x.test' }, channel: { id: '!room' } };
  expect(heard).toMatchObject([gone, gone, undefined]);
});

test.each([
  [startSlack, { botToken: 'xoxb-wrong' }, /invalid_auth.*botToken/],
  [startSlack, { token: undefined }, /token.*Correct adapters.koishi.plugins.adapter-slack/],
  [startSlack, { protocol: 'http' }, /Socket Mode only/],
  [startLark, { appSecret: 'wrong' }, /Check appId, appSecret/],
  [startLarkSocket, { appSecret: 'wrong' }, /Check appId, appSecret/],
  [startLark, { protocol: 'http', verificationToken: '' }, /verificationToken is missing/],
])('wrong options never come up, and the cure is named: %#', async (start, options, cure) => {
  const { gateway } = await started(start, options);
  await gateway.becomes('down');
  expect(gateway.health.at(-1)?.detail).toMatch(cure);
  expect(gateway.health.map(({ state }) => state)).not.toContain('up');
});

describe('Slack', () => {
  test.each([
    ['not_in_channel', { kind: 'unreachable' }],
    ['msg_too_long', { kind: 'rejected' }],
    ['service_unavailable', { kind: 'retry' }],
    [new Response('', { status: 429, headers: { 'retry-after': '7' } }), { kind: 'retry', afterMs: 7000 }],
  ])('a send that fails with %s is %j', async (error, failure) => {
    const { service, adapter, inGroup } = await connected(startSlack);
    service.knobs.failing.set('chat.postMessage', error);
    await expect(deliver(adapter, inGroup, { text: 'hi' })).rejects.toMatchObject({ failure });
  });

  test('an event is acknowledged only once it is stored', async () => {
    const { service, gateway } = await connected(startSlack);
    gateway.store.broken = true;
    service.say(alice, dm, 'see <https://example.org|this>', {
      raw: { text: 'see <https://example.org|this> &amp;lt;' },
    });
    await eventually(() => expect(gateway.store.refusals).toBeGreaterThan(1));
    expect(service.unacknowledged.size).toBe(1);
    gateway.store.broken = false;
    await eventually(() => expect(service.unacknowledged.size).toBe(0));
    expect(gateway.texts()).toEqual(['see this (https://example.org) &lt;']);
  });

  test('styles and code blocks are kept', async () => {
    const { service, adapter, inGroup } = await connected(startSlack);
    await deliver(adapter, inGroup, { text: '**Run**\n```\nls *\n```', markdown: true });
    const [section, code] = service.knobs.lastBlocks[0].elements;
    expect(section.elements[0]).toEqual({ type: 'text', text: 'Run', style: { bold: true } });
    expect(code).toEqual({ type: 'rich_text_preformatted', elements: [{ type: 'text', text: 'ls *' }] });
  });

  test('a file that is only linked from elsewhere does not get the token', async () => {
    const { service, gateway } = await connected(startSlack);
    const files = [{ name: 'plan', url_private: `http://127.0.0.1:${await freePort()}/plan` }];
    const { attachments } = await gateway.message(service.say(alice, dm, '', { raw: { files } }));
    await expect(attachments[0].download(new AbortController().signal)).rejects.toThrow('not stored on Slack');
  });
});

describe('Lark', () => {
  test('its webhook ignores an event without the token', async () => {
    const { service, gateway } = await connected(startLark);
    const message = {
      message_id: 'om_0',
      chat_id: '1',
      chat_type: 'p2p',
      message_type: 'text',
      content: '{"text":"no"}',
    };
    const event = { sender: { sender_id: { open_id: '1001' }, sender_type: 'user' }, message };
    await service.callWebhook({ header: { event_type: 'im.message.receive_v1', app_id: 'cli_standin' }, event });
    await gateway.message(service.say(alice, dm, 'yes'));
    expect(gateway.texts()).toEqual(['yes']);
    expect(gateway.logs.join()).toContain('lacks the verificationToken');
  });

  test('rich text is read, and a quote that is gone does not lose it', async () => {
    const { service, gateway } = await connected(startLarkSocket);
    const lines = [
      [
        { tag: 'at', user_id: '@_user_1' },
        { tag: 'a', text: 'this', href: 'https://example.org' },
      ],
      [{ tag: 'img', image_key: 'k' }],
    ];
    const raw = { message_type: 'post', content: JSON.stringify({ content: lines }) };
    expect(await gateway.message(service.say(alice, group, '@bot', { quote: 'om_0', raw }))).toMatchObject({
      text: 'this (https://example.org)',
      mentionsBot: true,
      attachments: [{ kind: 'image' }],
      quote: { id: 'om_0' },
    });
  });

  test('its rate limit, which has status 400, is waited out', async () => {
    const { service, adapter, inGroup } = await connected(startLarkSocket);
    service.knobs.sendsFailWith = 230020;
    await expect(deliver(adapter, inGroup, { text: 'hi' })).rejects.toMatchObject({ failure: { kind: 'retry' } });
  });
});

describe('Satori', () => {
  const withTwoLogins = async () => {
    const server = await startSatori();
    server.knobs.logins.unshift({ ...server.knobs.logins[0], platform: 'other', user: { id: '7' } });
    return server;
  };

  test('one of several logins must be chosen', async () => {
    const { gateway } = await started(withTwoLogins);
    await gateway.becomes('down');
    expect(gateway.health.at(-1)?.detail).toContain('several logins (other:7, chat:9000)');
    const { service, adapter, inGroup } = await connected(withTwoLogins, { selfId: 9000 });
    await deliver(adapter, inGroup, { text: '**Hi** [there](https://example.org/)', markdown: true });
    expect(service.knobs.lastContent).toBe('<b>Hi</b> there (https://example.org/)');
  });
});

test('two platforms share one server, which stays when one of them stops', async () => {
  const lark = await startLark();
  onTestFinished(lark.close);
  const { plugins } = lark.adapterConfig.koishi;
  const matrix = {
    id: 'errand',
    host: 'x.test',
    endpoint: `http://127.0.0.1:${await freePort()}`,
    asToken: 'a',
    hsToken: 'h',
  };
  const [first, second] = await run({ ...plugins, 'adapter-matrix': matrix });
  const url = `http://127.0.0.1:${plugins.server.port}/matrix/_matrix/app/v1/users/x?access_token=wrong`;
  await eventually(() => expect(second.gateway.health.at(-1)?.detail).toContain('registration file'));
  await first.gateway.message(lark.say(alice, dm, 'one'));
  await second.stop();
  await first.gateway.message(lark.say(alice, dm, 'two'));
  expect((await fetch(url)).status).toBe(404);
});

test('a plugin that needs the server says so', async () => {
  const [{ gateway }] = await run({ 'adapter-matrix': { id: 'errand' } });
  await gateway.becomes('down');
  expect(gateway.health.at(-1)?.detail).toContain('server: { port: 5141 }');
});

test('a busy port stops only the platform that needs it, until it is free', async () => {
  const [slack, lark] = [await startSlack(), await startLark()];
  onTestFinished(async () => void (await Promise.all([slack.close(), lark.close()])));
  const { plugins } = lark.adapterConfig.koishi;
  const squatter = createServer().listen(plugins.server.port, '127.0.0.1');
  const [onLark, onSlack] = await run({ ...plugins, ...slack.adapterConfig.koishi.plugins });
  await Promise.all([onLark.gateway.becomes('down'), onSlack.gateway.becomes('up')]);
  expect(onLark.gateway.health.at(-1)?.detail).toContain('adapters.koishi.plugins.server');
  squatter.close();
  await onLark.gateway.message(lark.say(alice, dm, 'at last'));
});
