import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { createKoishiAdapters } from '../../../src/adapters/koishi/adapter.ts';
import { must, serve } from '../../standins/stage.ts';
import { createFakeHost, deliver } from '../fake-host.ts';

async function connected() {
  const violations = [];
  const sent = [];
  const { server, origin, close } = await serve(violations, async (request, { pathname }) => {
    if (pathname === '/users/@me') return { id: '9000', username: 'Errand' };
    const { msg_id, msg_seq, content } = await request.json();
    must(!msg_id || !sent.some((each) => each.msg_id === msg_id && each.msg_seq === msg_seq), 'msg_seq repeats');
    return { id: `sent-${sent.push({ pathname, msg_id, msg_seq, content })}`, timestamp: new Date().toISOString() };
  });
  const sockets = new WebSocketServer({ server });
  const push = (t, d) => {
    for (const socket of sockets.clients) socket.send(JSON.stringify({ op: 0, s: 1, t, d }));
  };
  sockets.on('connection', () => push('READY', { session_id: 's', user: { id: '9000', username: 'Errand' } }));
  onTestFinished(async () => {
    await close();
    expect(violations).toEqual([]);
  });
  // With any other `authType`, the plugin would ask the real QQ for a token.
  const account = { id: '1', token: 'stand-in', type: 'public', authType: 'bot' };
  const plugins = { 'adapter-qq': { ...account, endpoint: origin, gatewayUrl: origin.replace('http', 'ws') } };
  const [adapter] = await createKoishiAdapters({ plugins }, tmpdir());
  const gateway = createFakeHost();
  gateway.run(adapter);
  await gateway.becomes('up');
  return { adapter, gateway, push, sent };
}

test.each([
  ['GROUP_AT_MESSAGE_CREATE', { group_id: 'G' }, '/v2/groups/G/messages'],
  ['C2C_MESSAGE_CREATE', {}, '/v2/users/U/messages'],
])('each reply to a %s names that message, with a number of its own', async (type, where, pathname) => {
  const { adapter, gateway, push, sent } = await connected();
  push(type, { id: 'm1', content: 'hi', author: { id: 'U' }, timestamp: new Date().toISOString(), ...where });
  const { address } = await gateway.message('m1');
  for (const text of ['One', 'Two']) await deliver(adapter, address, { text });
  expect(sent).toEqual([
    { pathname, msg_id: 'm1', msg_seq: 1, content: 'One' },
    { pathname, msg_id: 'm1', msg_seq: 2, content: 'Two' },
  ]);
});

test('a DM that answers nothing still goes to the person, and a file is refused', async () => {
  const { adapter, sent } = await connected();
  const address = { platform: 'qq', type: 'dm', chat: 'U' } as const;
  await deliver(adapter, address, { text: 'A card' });
  expect(sent).toEqual([{ pathname: '/v2/users/U/messages', content: 'A card' }]);
  await expect(deliver(adapter, address, { text: '', file: { name: 'a.txt', text: 'A' } })).rejects.toThrow('no files');
});

test("text that spells QQ's mentions or commands stays text", async () => {
  const { adapter, sent } = await connected();
  const text = '@everyone <@!123> <#4> <qqbot-at-everyone /> <qqbot-cmd-enter text="/stop" /> 1 < 2';
  await deliver(adapter, { platform: 'qq', type: 'dm', chat: 'U' }, { text });
  expect(sent[0].content).not.toMatch(/@everyone|<[@#q]/);
  expect(sent[0].content.replaceAll('\u2060', '')).toBe(text);
});
