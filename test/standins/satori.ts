// A strict server of the Satori protocol on loopback.
import { createRequire } from 'node:module';
import { WebSocket, WebSocketServer } from 'ws';
import { until } from '../kit/until.ts';
import type { Account, PlatformStandIn, Room, SayOptions } from './platform.ts';
import { createBoard, must, serve } from './stage.ts';

const { h } = createRequire(import.meta.url)('koishi');
const token = 'stand-in-satori-token';
const [event, identify, ready] = [0, 3, 4];
const elementTypes = { image: 'img', document: 'file', voice: 'audio' };

export async function startSatori() {
  const { show, posts, blocked, view } = createBoard();
  const login = { sn: 1, platform: 'chat', user: { id: '9000' }, status: 1, features: ['message.update'] };
  const knobs = { logins: [login], lastContent: '' };
  const accounts = new Map<string, Account>();
  const messages = new Map<string, object>();
  const files = new Map<string, Buffer>();
  let socket: WebSocket | undefined;
  let count = 0;

  function write(channel: string, content: string, id = `m${++count}`) {
    const room: Room = { type: channel.startsWith('dm-') ? 'dm' : 'group', id: channel.replace('dm-', '') };
    must(room.type === 'dm' || !accounts.has(room.id), 'A user id is no channel');
    if (room.type === 'dm' && blocked.has(room.id)) return new Response(null, { status: 403 });
    knobs.lastContent = content;
    const elements = h.parse(content);
    const all = (type: string) => h.select(elements, type);
    const textOf = ({ type, attrs, children }) => {
      must(/^(text|at|quote|button|file|img|b|i|s|code)$/.test(type), `Unexpected element: ${type}`);
      if (type === 'at') return `@${accounts.get(attrs.id)?.name}`;
      return type === 'button' ? '' : (attrs.content ?? children.map(textOf).join(''));
    };
    const [file] = [...all('file'), ...all('img')].map(({ type, attrs }) => ({
      ...(type === 'img' && { shownAs: 'image' }),
      name: attrs.title,
      content: Buffer.from(attrs.src.split(',')[1], 'base64'),
    }));
    show(room, {
      id,
      file,
      text: elements.map(textOf).join(''),
      buttons: all('button').map(({ attrs, children }) => ({ label: children.join(''), data: attrs.id })),
      pinged: all('at').map(({ attrs }) => attrs.id ?? 'everyone'),
      replyTo: all('quote')[0]?.attrs.id,
    });
    messages.set(id, { id, content, user: login.user });
    return [{ id, content }];
  }

  const { server, origin, close } = await serve(view.violations, async (request, { pathname }) => {
    if (files.has(pathname)) return files.get(pathname);
    const { headers } = request;
    must(headers.get('authorization') === `Bearer ${token}`, 'The token is wrong');
    must(headers.get('satori-user-id') === login.user.id, 'The request names another login');
    const { user_id, channel_id, message_id, content } = await request.json();
    if (pathname === '/v1/user.channel.create') return { id: `dm-${user_id}`, type: 1 };
    if (pathname === '/v1/message.create') return write(channel_id, content);
    must(pathname === '/v1/message.update' && login.features.includes('message.update'), 'No such method');
    must(posts.has(message_id), 'No such message');
    return write(channel_id, content, message_id);
  });

  const sockets = new WebSocketServer({ server, path: '/v1/events' }).on('connection', (peer) => {
    peer.on('error', () => peer.terminate());
    peer.on('message', (frame) => {
      const { op, body } = JSON.parse(String(frame));
      if (op !== identify) return;
      if (body.token !== token) return peer.close(4004, 'invalid token');
      socket = peer;
      peer.send(JSON.stringify({ op: ready, body: { logins: knobs.logins, proxy_urls: [] } }));
    });
  });

  function push(type: string, user: Account, room: Room, fields: object) {
    accounts.set(user.id, user);
    const where =
      room.type === 'dm'
        ? { channel: { id: `dm-${room.id}`, type: 1 } }
        : { channel: { id: room.id, type: 0 }, guild: { id: room.id, name: room.title } };
    const body = { sn: ++count, type, timestamp: Date.now(), login, user, ...where, ...fields };
    socket?.send(JSON.stringify({ op: event, body }));
  }

  function quoteOf(id?: string) {
    if (!id) return '';
    const { user, content } = messages.get(id);
    return `<quote id="${id}"><user id="${user.id}"/>${content}</quote>`;
  }

  function say(from: Account, room: Room, words: string, options: SayOptions = {}) {
    const attached = (options.files ?? []).map(({ kind, name, content }) => {
      files.set(`/files/${++count}`, content);
      return h(elementTypes[kind], { src: `${origin}/files/${count}`, title: name });
    });
    const content = h.escape(words).replace(/@bot\b/g, `<at id="${login.user.id}"/>`) + attached.join('');
    const id = `m${++count}`;
    messages.set(id, { id, content, user: from });
    push('message-created', from, room, { message: { id, content: quoteOf(options.quote) + content } });
    return id;
  }

  const standIn = {
    ...view,
    platform: 'satori',
    adapterConfig: { koishi: { plugins: { 'adapter-satori': { endpoint: origin, token, retryInterval: 10 } } } },
    hasButtons: true,
    connected: async () => void (await until(() => socket?.readyState === WebSocket.OPEN, 'a Satori client')),
    say,
    // The protocol has no answer to a press. A ping behind it shows when it has been read.
    async press(from, room, id, data) {
      push('interaction/button', from, room, { message: { id }, button: { id: data } });
      await new Promise((resolve) => socket?.once('pong', resolve).ping());
      return '';
    },
    addBot: (by, room) => push('guild-added', by, room, { operator: by }),
    close() {
      for (const peer of sockets.clients) peer.terminate();
      return close();
    },
  } satisfies PlatformStandIn;
  return { ...standIn, knobs, disconnect: () => socket?.terminate() };
}
