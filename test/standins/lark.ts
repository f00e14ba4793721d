// A strict Lark on loopback. It posts encrypted events to the bot's webhook, or with `socket` serves its long connection.
import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import protobuf from 'protobufjs';
import { WebSocket, WebSocketServer } from 'ws';
import { freePort } from '../kit/ports.ts';
import { until } from '../kit/until.ts';
import type { Account, PlatformStandIn, Room, SayOptions } from './platform.ts';
import { createBoard, must, serve } from './stage.ts';

const app = { appId: 'cli_standin', appSecret: 'stand-in-lark-secret' };
const webhook = { verificationToken: 'stand-in-verification', encryptKey: 'stand-in-encrypt-key' };
const selfId = 'ou_bot';
const Frame = protobuf
  .parse(
    `message Header { required string key = 1; required string value = 2; }
    message Frame { required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3;
      required int32 method = 4; repeated Header headers = 5; optional bytes payload = 8; }`,
  )
  .root.lookupType('Frame');

const chatOf = ({ type, id }: Room) => (type === 'dm' ? `p2p_${id}` : id);
const refusal = (code: number) => Response.json({ code, msg: 'refused' }, { status: 400 });

function encrypted(event: object) {
  const iv = randomBytes(16);
  const cipher = createCipheriv('aes-256-cbc', createHash('sha256').update(webhook.encryptKey).digest(), iv);
  return { encrypt: Buffer.concat([iv, cipher.update(JSON.stringify(event)), cipher.final()]).toString('base64') };
}

export async function startLark({ socket: usesSocket = false } = {}) {
  const { show, blocked, view } = createBoard();
  const accounts = new Map<string, Account>();
  const messages = new Map();
  const files = new Map<string, { name?: string; content: Buffer }>();
  const byUuid = new Map<string, object>();
  const whispers: string[] = [];
  const knobs = { sendsFailWith: 0, dropsEvents: false };
  const port = await freePort();
  let socket: WebSocket | undefined;
  let count = 0;
  let isClosed = false;

  function read(type: string, content) {
    if (type === 'image') return { file: { ...files.get(content.image_key), shownAs: 'image' } };
    if (type === 'file') return { file: files.get(content.file_key) };
    if (type === 'interactive') {
      must(content.config?.update_multi, 'A card can be edited only if it is shared');
      const actions = content.elements.flatMap((element) => element.actions ?? []);
      const buttons = actions.map(({ text, value }) => ({ label: text.content, data: JSON.stringify(value) }));
      must(content.elements[0].text.tag === 'plain_text', 'Lark would read this text as markup');
      return { text: content.elements[0].text.content, buttons };
    }
    const lines = content.zh_cn.content;
    must(type === 'post' && lines.flat().every(({ tag }) => tag !== 'md'), 'Lark would read this text as markup');
    const shown = (part) => part.text ?? `@${accounts.get(part.user_id)?.name}`;
    const text = lines.map((line) => line.map(shown).join('')).join('\n');
    return { text, pinged: lines.flat().flatMap(({ user_id }) => user_id ?? []) };
  }

  function write(room: Room, { msg_type, content, uuid }, replyTo?: string) {
    if (knobs.sendsFailWith) return refusal(knobs.sendsFailWith);
    if (room.type === 'dm' && blocked.has(room.id)) return refusal(230013);
    must(typeof content === 'string' && uuid?.length <= 50, 'A message needs its content as a string, and a uuid');
    if (byUuid.has(uuid)) return byUuid.get(uuid);
    const id = `om_${++count}`;
    show(room, { id, replyTo, ...read(msg_type, JSON.parse(content)) });
    const body = { content: msg_type === 'post' ? JSON.stringify(JSON.parse(content).zh_cn) : content };
    messages.set(id, { room, msg_type, chat_id: chatOf(room), sender: { id: app.appId, sender_type: 'app' }, body });
    return byUuid.set(uuid, { code: 0, data: { message_id: id } }).get(uuid);
  }

  async function api(request: Request, { pathname, searchParams }: URL) {
    const [id = '', key = ''] = pathname.match(/\b(om_|file_)?\d+\b/g) ?? [];
    const route = `${request.method} ${pathname.replace('/open-apis', '').replace(/\b(om_|file_)?\d+\b/g, '*')}`;
    const body = request.headers.get('content-type')?.includes('json') ? await request.json() : {};
    const message = messages.get(id);
    if (route === 'POST /callback/ws/endpoint')
      return {
        code: 0,
        data: { URL: `${origin.replace('http', 'ws')}/?service_id=1`, ClientConfig: { PingInterval: 90 } },
      };
    if (route === 'POST /auth/v3/tenant_access_token/internal')
      return body.app_secret === app.appSecret ? { code: 0, tenant_access_token: 't-1' } : { code: 10014 };
    if (request.headers.get('authorization') !== 'Bearer t-1') return refusal(99991661);
    switch (route) {
      case 'GET /bot/v3/info':
        return { code: 0, bot: { open_id: selfId, app_name: 'Errand' } };
      case 'GET /contact/v3/users/*':
        return { code: 0, data: { user: { open_id: id, name: accounts.get(id)?.name } } };
      case 'POST /im/v1/messages': {
        const type = searchParams.get('receive_id_type') === 'open_id' ? 'dm' : 'group';
        return write({ type, id: body.receive_id }, body);
      }
      case 'POST /im/v1/messages/*/reply':
        return message
          ? write(
              body.reply_in_thread ? { ...message.room, thread: message.room.thread ?? id } : message.room,
              body,
              id,
            )
          : refusal(230011);
      case 'GET /im/v1/messages': {
        const { container_id_type: type, container_id, sort_type, page_size } = Object.fromEntries(searchParams);
        must(['chat', 'thread'].includes(type) && container_id && Number(page_size) <= 50, 'The list is misnamed');
        const items = [...messages.values()].filter(({ chat_id, thread_id, root_id }) =>
          // A chat's list has the first message of each thread.
          type === 'thread' ? thread_id === container_id : chat_id === container_id && !(thread_id && root_id),
        );
        if (sort_type === 'ByCreateTimeDesc') items.reverse();
        return { code: 0, data: { items: items.slice(0, Number(page_size)) } };
      }
      case 'GET /im/v1/messages/*':
        return message ? { code: 0, data: { items: [message] } } : refusal(230011);
      case 'PUT /im/v1/messages/*':
      case 'PATCH /im/v1/messages/*':
        must((message.msg_type === 'interactive') === (request.method === 'PATCH'), 'Cards alone are patched');
        show(message.room, { id, ...read(message.msg_type, JSON.parse(body.content)) });
        return { code: 0, data: {} };
      case 'GET /im/v1/messages/*/resources/*':
        must(message?.body.content.includes(key) && searchParams.has('type'), 'The file is not in that message');
        return files.get(key)?.content;
      case 'POST /im/v1/images':
      case 'POST /im/v1/files': {
        const form = await request.formData();
        const content = Buffer.from(await (form.get('file') ?? form.get('image')).arrayBuffer());
        files.set(`file_${++count}`, { name: form.get('file_name'), content });
        return { code: 0, data: { [form.has('image') ? 'image_key' : 'file_key']: `file_${count}` } };
      }
      case 'POST /ephemeral/v1/send':
        must(!body.chat_id.startsWith('p2p'), 'Only groups have ephemeral cards');
        whispers.push(read(body.msg_type, body.card).text);
        return { code: 0 };
      default:
        throw new Error('No such route');
    }
  }

  const { server, origin, close } = await serve(view.violations, api);
  const sockets = new WebSocketServer({ server }).on('connection', (peer) => {
    socket = peer.on('error', () => peer.terminate());
    // The plugin listens only once it has logged in, which its first ping shows.
    peer.once('message', () => listening.add(peer));
  });
  const listening = new WeakSet<WebSocket>();
  const isListening = () => socket?.readyState === WebSocket.OPEN && listening.has(socket);

  async function callWebhook(body: object) {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}/feishu`, init).catch(() => undefined);
    await response?.text();
    return response?.ok;
  }

  let pushing: Promise<unknown> = Promise.resolve();
  function push(event_type: string, event: object) {
    if (knobs.dropsEvents) return;
    const header = { event_type, token: webhook.verificationToken, app_id: app.appId, create_time: `${Date.now()}` };
    const body = { schema: '2.0', header, event };
    const headers = Object.entries({ type: 'event', sum: '1', seq: '0' }).map(([key, value]) => ({ key, value }));
    const frame = {
      SeqID: ++count,
      LogID: 0,
      service: 1,
      method: 1,
      headers,
      payload: Buffer.from(JSON.stringify(body)),
    };
    const overSocket = () => isListening() && !socket?.send(Frame.encode(frame).finish());
    const attempt = () => isClosed || (usesSocket ? overSocket() : callWebhook(encrypted(body)));
    pushing = pushing.then(() => until(attempt, 'Lark to deliver an event'));
  }

  function contentOf(words: string, [file, ...others]: SayOptions['files'] = []): [string, object] {
    const text = words.replace(/@bot\b/g, '@_user_1');
    if (!file) return ['text', { text }];
    must(!words && others.length === 0, 'On Lark a file is a message of its own');
    const key = `file_${++count}`;
    files.set(key, file);
    if (file.kind === 'image') return ['image', { image_key: key }];
    return file.kind === 'voice' ? ['audio', { file_key: key }] : ['file', { file_key: key, file_name: file.name }];
  }

  /** `raw` overrides fields of the message. */
  function say(from: Account, room: Room, words: string, options: SayOptions & { raw?: object } = {}) {
    accounts.set(from.id, from);
    const [msg_type, parts] = contentOf(words, options.files);
    const [id, content, chat_id] = [`om_${++count}`, JSON.stringify(parts), chatOf(room)];
    const sender = { id: from.id, sender_type: 'user' };
    const message = {
      ...{ message_id: id, chat_id, chat_type: room.type === 'dm' ? 'p2p' : 'group', create_time: `${Date.now()}` },
      ...{
        root_id: room.thread,
        thread_id: room.thread && `omt_${room.thread}`,
        parent_id: options.quote ?? room.thread,
      },
      mentions: words.includes('@bot') ? [{ key: '@_user_1', id: { open_id: selfId }, name: 'Errand' }] : undefined,
      ...{ message_type: msg_type, content, ...options.raw },
    };
    const { message_id, create_time, root_id, thread_id, parent_id } = message;
    const ids = { message_id, chat_id, create_time, root_id, thread_id, parent_id };
    const mentions = message.mentions?.map((each) => ({ ...each, id: each.id.open_id }));
    messages.set(id, { ...ids, mentions, room, msg_type, sender, body: { content } });
    if (room.thread && !messages.has(room.thread)) messages.set(room.thread, { ...messages.get(id) });
    push('im.message.receive_v1', { sender: { ...sender, sender_id: { open_id: from.id } }, message });
    return id;
  }

  const options = { ...app, endpoint: `${origin}/open-apis`, ...(!usesSocket && webhook) };
  const standIn = {
    ...view,
    platform: 'lark',
    adapterConfig: { koishi: { plugins: { ...(!usesSocket && { server: { port } }), 'adapter-lark': options } } },
    hasButtons: true,
    async connected() {
      const challenge = () => callWebhook(encrypted({ type: 'url_verification', challenge: 'c' }));
      await until(usesSocket ? isListening : challenge, 'the bot to listen to Lark');
    },
    say,
    async press(from, room, id, data) {
      accounts.set(from.id, from);
      const [before, card] = [whispers.length, view.seen(room).find((seen) => seen.id === id)];
      const context = { open_message_id: id, open_chat_id: chatOf(room) };
      push('card.action.trigger', { operator: { open_id: from.id }, action: { value: JSON.parse(data) }, context });
      const edited = () => view.seen(room).find((seen) => seen.id === id && seen !== card)?.text;
      return until(room.type === 'dm' ? edited : () => whispers[before], 'the answer to a press');
    },
    addBot: (by, { id, title }) =>
      push('im.chat.member.bot.added_v1', { chat_id: id, name: title, operator_id: { open_id: by.id } }),
    close() {
      isClosed = true;
      for (const peer of sockets.clients) peer.terminate();
      return close();
    },
  } satisfies PlatformStandIn;
  const join = ({ id }: Account, room: Room) =>
    push('im.chat.member.user.added_v1', { chat_id: room.id, users: [{ user_id: { open_id: id } }] });
  return { ...standIn, join, knobs, messages, callWebhook, disconnect: () => socket?.terminate() };
}
