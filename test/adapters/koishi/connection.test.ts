import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { createKoishiAdapters } from '../../../src/adapters/koishi/adapter.ts';
import { scratchFolder } from '../../kit/scratch.ts';
import { createFakeHost, deliver, eventually } from '../fake-host.ts';
import { alice, connected, dm, inDm, started } from './setup.ts';

describe.each([{ reverse: false }, { reverse: true }])('reverse: $reverse', ({ reverse }) => {
  test('it talks, and comes back by itself after an outage', async () => {
    const { qq, adapter, gateway } = await connected({ reverse, options: { selfId: 9000 } });
    qq.knobs.refuseConnections = true;
    qq.disconnect();
    await eventually(() => expect(gateway.health.at(-1)?.detail).toContain('access token'));
    qq.knobs.refuseConnections = false;
    await gateway.becomes('up');
    await gateway.message(qq.say(alice, dm, 'back'));
    await deliver(adapter, inDm, { text: 'Welcome' });
    expect(qq.seen(dm)).toMatchObject([{ text: 'Welcome' }]);
  });

  test('malformed frames are skipped with a warning', async () => {
    const { qq, gateway } = await connected({ reverse });
    for (const frame of ['{', 'null', '7']) qq.sendFrame(frame);
    for (const raw of [{ sender: undefined, user_id: undefined }, { message: [{ type: 'text' }] }])
      qq.say(alice, dm, 'bad', { raw });
    await gateway.message(qq.say(alice, dm, 'good'));
    expect(gateway.texts()).toEqual(['good']);
    expect(gateway.logs).toHaveLength(5);
  });

  test('a wrong token never connects, and the cure is named', async () => {
    const { gateway } = await started({ reverse, options: { token: 'another' } });
    const told = () => (reverse ? gateway.logs.at(-1) : gateway.health.at(-1)?.detail);
    await eventually(() => expect(told()).toContain('access token'));
    expect(gateway.health.map(({ state }) => state)).not.toContain('up');
  });

  test('a connection that stops answering is given up', async () => {
    const { qq, gateway } = await connected({ reverse, options: { responseTimeout: 300 } });
    qq.knobs.failing.set('get_login_info', 'hang');
    await eventually(() => expect(gateway.health.at(-1)?.state).not.toBe('up'));
    qq.knobs.failing.clear();
    await gateway.becomes('up');
  });
});

test('the reverse server refuses a client without the token, and keeps the one that has it', async () => {
  const { qq, link, gateway } = await connected({ reverse: true });
  const headers = { 'x-self-id': '9000', 'x-client-role': 'Universal' };
  const [error] = await once(new WebSocket(`ws://127.0.0.1:${link.port}/onebot`, { headers }), 'error');
  expect(error.message).toContain('401');
  await gateway.message(qq.say(alice, dm, 'still here'));
});

test('a port that is taken is reported, and used once it is free', async () => {
  const first = await connected({ reverse: true });
  const { gateway } = await started({ reverse: true, options: { port: first.link.port } });
  await gateway.becomes('down');
  expect(gateway.health.at(-1)?.detail).toContain('Free that port');
  await first.stop();
  await gateway.becomes('up');
});

test.each([
  [
    { protocol: 'ws-reverse', token: undefined, endpoint: undefined },
    'adapter-onebot.token: expected the access token',
  ],
  [{ endpoint: 'http://127.0.0.1:1' }, 'adapter-onebot.endpoint: expected an address'],
  [{ selfId: undefined }, "selfId: expected the bot's QQ number"],
  [{ acessToken: 'x' }, 'acessToken'],
])('the options %j are refused', async (options, problem) => {
  const { gateway } = await started({ options });
  await gateway.becomes('down');
  expect(gateway.health.at(-1)?.detail).toContain(problem);
});

const echoPlugin = `
const { Bot, MessageEncoder } = require(${JSON.stringify(createRequire(import.meta.url).resolve('koishi'))});
module.exports = class extends Bot {
  static MessageEncoder = class extends MessageEncoder {
    async visit({ attrs }) { this.bot.hear('echo: ' + attrs.content); }
    async flush() { this.results.push({ id: 'sent-1' }); }
  };
  constructor(ctx, config) { super(ctx, config, 'echo'); this.user = { id: 'self' }; }
  async start() { this.online(); }
  hear(text) {
    const where = { guild: { id: 'team' }, channel: { id: 'room', type: 0 } };
    const session = this.session({ type: 'message', user: { id: 'u1' }, message: { id: 'm1' }, ...where });
    session.content = text;
    this.dispatch(session);
  }
};`;

test('a plugin beside the config brings its platform, and a missing one stops no other', async () => {
  const dir = scratchFolder();
  const folder = join(dir, 'node_modules', 'koishi-plugin-adapter-parrot');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'index.js'), echoPlugin);
  const plugins = { 'adapter-absent': {}, 'adapter-parrot': {}, 'adapter-parrot:second': {} };
  const adapters = await createKoishiAdapters({ plugins }, dir);
  expect(adapters.map(({ platform }) => platform)).toEqual(['echo', 'absent', 'parrot:second']);

  const [echo, absent, second] = adapters.map((adapter) => {
    const gateway = createFakeHost();
    gateway.run(adapter);
    return { adapter, gateway };
  });
  await Promise.all([echo.gateway.becomes('up'), absent.gateway.becomes('down'), second.gateway.becomes('down')]);
  expect(absent.gateway.health.at(-1)?.detail).toMatch(/koishi-plugin-adapter-absent.*npm install/);
  expect(second.gateway.health.at(-1)?.detail).toContain('one account');
  const address = { platform: 'echo', type: 'group', chat: 'room', server: 'team' } as const;
  expect(await deliver(echo.adapter, address, { text: 'hi' })).toEqual(['sent-1']);
  expect(await echo.gateway.message('m1')).toMatchObject({ address, text: 'echo: hi', sender: { id: 'echo:u1' } });
});

test('an implementation that ignores actions outside the standard connects', async () => {
  const { qq, gateway } = await started({ options: { responseTimeout: 600_000 } });
  qq.knobs.failing.set('get_guild_service_profile', 'hang');
  await gateway.becomes('up');
  expect(await gateway.message(qq.say(alice, dm, 'hi'))).toMatchObject({ text: 'hi' });
});
