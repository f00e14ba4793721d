// A strict OneBot v11 implementation on loopback. It listens for the bot, or with `reverse` it dials the bot.
import { EventEmitter, once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WebSocket, WebSocketServer } from 'ws';
import { freePort } from '../kit/ports.ts';
import { createHistory, type Stored } from './onebot-history.ts';
import type { Account, PlatformStandIn, Room, SayOptions, Seen } from './platform.ts';

interface Segment {
  type: string;
  data: Record<string, string>;
}

interface Params {
  user_id?: number | string;
  group_id?: number | string;
  message_id?: number;
  message?: Segment[] | string;
  file?: string;
  file_id?: string;
  name?: string;
}

class Failure extends Error {
  constructor(
    readonly retcode: number,
    message: string,
  ) {
    super(message);
  }
}

const selfId = 9000;
const token = 'stand-in-onebot-token';
const badRequest = 1400;
// The standard names no limit. Implementations are reported to fail at about this length.
const longestText = 4500;

function must(condition: unknown, rule: string): asserts condition {
  if (!condition) throw new Failure(badRequest, rule);
}

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function startOneBot({ reverse = false } = {}) {
  const knobs = {
    /** By action: the retcode that it fails with, or `hang` for no answer. */
    failing: new Map<string, number | 'hang'>(),
    /** By action: it takes effect, and is then answered with this instead. */
    answering: new Map<string, { retcode: number; message?: string }>(),
    /** An upload waits for this, and so does every request behind it. */
    uploadsWaitFor: undefined as Promise<unknown> | undefined,
    /** Ids are int32, may be negative, and come round again. */
    nextMessageId: -2_000_000_000,
    refuseConnections: false,
    /** Runs once, as the next connection opens. */
    onGreeting: undefined as (() => void) | undefined,
    /** Like Lagrange, `get_msg` names no group. */
    omitsGroups: false,
    /** Like LLOneBot by default, `get_record` gives only the path of a file, which it writes to this folder. */
    recordsFolder: undefined as string | undefined,
  };
  const violations: string[] = [];
  const events = new EventEmitter().setMaxListeners(0);
  const blocked = new Set<string>();
  const accounts = new Map<string, Account>();
  const files = new Map<string, Buffer>();
  const messages = new Map<number, Stored>();
  const history = createHistory(selfId, must);
  const sent = new Map<string, Seen[]>();
  const rooms = new Map<string, Room>();
  let socket: WebSocket | undefined;
  let greeted = false;

  const server = createServer((request, response) => {
    const content = files.get(request.url?.slice(1) ?? '');
    response.writeHead(content ? 200 : 404).end(content);
  });
  const port = await listen(server);
  const botPort = reverse ? await freePort() : undefined;
  const keyOf = ({ type, id }: Room) => `${type}:${id}`;
  const urlOf = (id: string) => `http://127.0.0.1:${port}/${id}`;
  const now = () => Math.floor(Date.now() / 1000);

  function target(type: Room['type'], id: unknown): Room {
    must(/^\d+$/.test(String(id)), `${id} is not an account or group number`);
    const room = { type, id: String(id) };
    if (type === 'dm' && blocked.has(room.id)) throw new Failure(100, 'Not a friend');
    if (type === 'group' && !rooms.has(keyOf(room))) throw new Failure(100, 'Not in that group');
    return rooms.get(keyOf(room)) ?? room;
  }

  function store(room: Room, sender: Stored['sender'], message: Segment[]) {
    const message_id = knobs.nextMessageId++;
    const where =
      room.type === 'dm'
        ? { message_type: 'private', sub_type: 'friend' }
        : { message_type: 'group', sub_type: 'normal', group_id: Number(room.id), group_name: room.title };
    const stored = { time: now(), message_id, ...where, sender, message };
    messages.set(message_id, stored);
    history.add(room, stored);
    return stored;
  }

  function show(room: Room, message: Segment[], file?: Seen['file']) {
    const { message_id } = store(room, { user_id: selfId, nickname: 'Errand' }, message);
    const all = (type: string) => message.filter((segment) => segment.type === type).map(({ data }) => data);
    const text = message
      .map(({ type, data }) =>
        type === 'at' ? `@${accounts.get(String(data.qq))?.name ?? data.qq}` : (data.text ?? ''),
      )
      .join('');
    const pinged = all('at').map(({ qq }) => (qq === 'all' ? 'everyone' : String(qq)));
    const list = sent.get(keyOf(room)) ?? [];
    list.push({ id: String(message_id), text, buttons: [], replyTo: all('reply')[0]?.id, pinged, file, edits: 0 });
    sent.set(keyOf(room), list);
    events.emit('change', room);
    return { message_id };
  }

  function send(room: Room, { message }: Params) {
    must(Array.isArray(message), 'A message must be segments: a string would be parsed for CQ codes');
    const [{ type, data }] = message;
    if (type === 'image' || type === 'record') {
      must(message.length === 1 && data.file.startsWith('base64://'), 'A picture or a recording needs its content');
      const content = Buffer.from(data.file.slice('base64://'.length), 'base64');
      return show(room, message, { name: '', content, shownAs: type === 'image' ? 'image' : 'voice' });
    }
    for (const { type } of message) must(['text', 'at', 'reply'].includes(type), `Unexpected segment: ${type}`);
    const text = message.map(({ data }) => data.text ?? '').join('');
    must(text.length <= longestText, 'The message is too long');
    must(text.trim() || message.some(({ type }) => type === 'at'), 'The message is empty');
    must(room.type === 'group' || message.every(({ type }) => type !== 'at'), 'A DM cannot hold a mention');
    if (message.some(({ type, data }) => type === 'reply' && !messages.has(Number(data.id)))) {
      throw new Failure(100, 'The quoted message is gone');
    }
    return show(room, message);
  }

  function upload(room: Room, { file = '', name }: Params) {
    must(
      name && file.startsWith('base64://'),
      'A file needs a name and its content: the bot may be on another machine',
    );
    show(room, [], { name, content: Buffer.from(file.slice('base64://'.length), 'base64') });
    return null;
  }

  /** The messages of each forwarded chat, by its id. */
  const forwards = new Map<string, object[]>();
  const actions: Record<string, (params: Params) => unknown> = {
    ...history.actions,
    get_login_info: () => ({ user_id: selfId, nickname: 'Errand' }),
    get_msg({ message_id = 0 }) {
      if (!messages.has(message_id)) throw new Failure(100, 'No such message');
      return { ...messages.get(message_id), ...(knobs.omitsGroups && { group_id: undefined }) };
    },
    send_private_msg: (params) => send(target('dm', params.user_id), params),
    send_group_msg: (params) => send(target('group', params.group_id), params),
    upload_private_file: (params) => upload(target('dm', params.user_id), params),
    upload_group_file: (params) => upload(target('group', params.group_id), params),
    get_forward_msg({ id = '' }) {
      if (!forwards.has(id)) throw new Failure(100, 'No such forward');
      return { messages: forwards.get(id) };
    },
    get_private_file_url: ({ file_id = '' }) => ({ url: urlOf(file_id) }),
    get_group_file_url: ({ file_id = '' }) => ({ url: urlOf(file_id) }),
    get_record({ file = '' }) {
      const path = join(knobs.recordsFolder ?? '/records', `${file}.mp3`);
      if (!knobs.recordsFolder) return { file: path, base64: files.get(file)?.toString('base64') };
      if (existsSync(knobs.recordsFolder)) writeFileSync(path, files.get(file) ?? '');
      return { file: path };
    },
  };

  function perform(action: string, params: Params) {
    try {
      const planted = knobs.failing.get(action);
      if (typeof planted === 'number') return { status: 'failed', retcode: planted, data: null };
      const handle = actions[action];
      if (!handle) throw new Failure(1404, 'No such action');
      const data = handle(params);
      const instead = knobs.answering.get(action);
      return instead ? { status: 'failed', data: null, ...instead } : { status: 'ok', retcode: 0, data };
    } catch (error) {
      const { retcode = badRequest, message } = error as Failure;
      if (retcode === badRequest) violations.push(`${action}: ${message}`);
      return { status: 'failed', retcode, data: null, wording: message };
    }
  }

  /** No event is replayed, so the bot learns what it missed only from the histories. */
  function post(event: object) {
    socket?.send(JSON.stringify({ time: now(), self_id: selfId, ...event }));
  }

  function adopt(peer: WebSocket) {
    socket = peer;
    greeted = false;
    peer.on('error', () => peer.terminate());
    peer.on('close', () => {
      if (socket === peer) socket = undefined;
    });
    let busy: Promise<unknown> | undefined;
    peer.on('message', async (frame) => {
      const { action, params, echo } = JSON.parse(String(frame));
      if (knobs.failing.get(action) === 'hang') return;
      if (action.startsWith('upload_')) busy = knobs.uploadsWaitFor;
      if (busy) await busy;
      peer.send(JSON.stringify({ ...perform(action, params), echo }));
      greeted = true;
      events.emit('greeted');
    });
    post({ post_type: 'meta_event', meta_event_type: 'lifecycle', sub_type: 'connect' });
    knobs.onGreeting?.();
    knobs.onGreeting = undefined;
  }

  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ req }, done) =>
      knobs.refuseConnections ? done(false, 503) : done(req.headers.authorization === `Bearer ${token}`, 403),
  }).on('connection', adopt);

  let dialled: WebSocket | undefined;
  function dial() {
    if (knobs.refuseConnections || (dialled && dialled.readyState !== WebSocket.CLOSED)) return;
    const headers = { authorization: `Bearer ${token}`, 'x-self-id': selfId, 'x-client-role': 'Universal' };
    const peer = new WebSocket(`ws://127.0.0.1:${botPort}/onebot`, { headers });
    dialled = peer.on('error', () => peer.terminate()).on('open', () => adopt(peer));
  }
  const redial = reverse ? setInterval(dial, 25) : undefined;

  function segmentOf({ kind, name, content }: NonNullable<SayOptions['files']>[number]): Segment {
    const id = `file-${files.size}`;
    files.set(id, content);
    const file_size = String(content.length);
    if (kind === 'document') return { type: 'file', data: { file: name, file_id: id, file_size } };
    return {
      type: kind === 'voice' ? 'record' : 'image',
      data: { file: kind === 'voice' ? id : name, url: urlOf(id), file_size },
    };
  }

  /** `options.raw` overrides fields of the event. */
  function say(from: Account, room: Room, text: string, options: SayOptions & { raw?: object } = {}) {
    accounts.set(from.id, from);
    rooms.set(keyOf(room), room);
    const words = text
      .split(/(@bot\b)/)
      .filter(Boolean)
      .map(
        (part): Segment =>
          part === '@bot' ? { type: 'at', data: { qq: String(selfId) } } : { type: 'text', data: { text: part } },
      );
    const message: Segment[] = options.forwarded
      ? [{ type: 'forward', data: { id: 'forward-1' } }]
      : [
          ...(options.quote ? [{ type: 'reply', data: { id: options.quote } }] : []),
          ...words,
          ...(options.files ?? []).map(segmentOf),
        ];
    const user_id = Number(from.id);
    const stored = store(room, { user_id, nickname: from.name, card: '' }, message);
    post({ post_type: 'message', user_id, ...stored, ...options.raw });
    return String(stored.message_id);
  }

  function disconnect() {
    for (const peer of [...sockets.clients, dialled]) peer?.terminate();
    socket = undefined;
  }

  const link = reverse
    ? { protocol: 'ws-reverse', port: botPort }
    : { protocol: 'ws', endpoint: `ws://127.0.0.1:${port}` };
  const standIn = {
    platform: 'onebot',
    adapterConfig: { koishi: { plugins: { 'adapter-onebot': { selfId: String(selfId), token, ...link } } } },
    hasButtons: false,
    forwards,
    violations,
    async connected() {
      if (!socket || !greeted) await once(events, 'greeted');
    },
    say,
    press: () => Promise.reject(new Error('OneBot has no buttons')),
    addBot(by, room) {
      rooms.set(keyOf(room), room);
      const who = { group_id: Number(room.id), user_id: selfId, operator_id: Number(by.id) };
      post({ post_type: 'notice', notice_type: 'group_increase', sub_type: 'invite', ...who });
    },
    blockDms: ({ id }, block = true) => void (block ? blocked.add(id) : blocked.delete(id)),
    seen: (room) => [...(sent.get(keyOf(room)) ?? [])],
    onChange(listener) {
      events.on('change', listener);
      return () => void events.off('change', listener);
    },
    async close() {
      clearInterval(redial);
      disconnect();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  } satisfies PlatformStandIn;

  return {
    ...standIn,
    knobs,
    disconnect,
    post,
    sendFrame: (frame: string) => socket?.send(frame),
    historyAsked: history.asked,
    /** A message as the history keeps it, for a test to change. */
    stored: (id: string) => messages.get(Number(id)),
  };
}
