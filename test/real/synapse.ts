// A real Synapse on loopback, and people who use it through the client API, in the shape that the kit needs.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { freePort } from '../kit/ports.ts';
import { until } from '../kit/until.ts';
import type { Account, PlatformStandIn, Room, SayOptions } from '../standins/platform.ts';
import { createBoard } from '../standins/stage.ts';
import { fromPyPI, run } from './install.ts';
import { startServer } from './server.ts';

const host = 'errand.test';
const botId = `@errand:${host}`;
const tokens = { asToken: 'as-token-for-tests', hsToken: 'hs-token-for-tests' };
const names = { 1001: 'Olivia', 1002: 'Adam', 1003: 'Tara', 1004: 'Alice', 1005: 'Bob' };
const msgtypes = { image: 'm.image', document: 'm.file', voice: 'm.audio' };

export async function startSynapse() {
  const python = join(await fromPyPI('synapse', ['matrix-synapse']), 'python');
  const dir = mkdtempSync(join(tmpdir(), 'synapse-'));
  const [port, botPort] = [await freePort(), await freePort()];
  const unlimited = { per_second: 1000, burst_count: 1000 };
  const registration = {
    id: 'errand',
    url: `http://127.0.0.1:${botPort}/matrix`,
    as_token: tokens.asToken,
    hs_token: tokens.hsToken,
    sender_localpart: 'errand-service',
    rate_limited: false,
    namespaces: { users: [{ exclusive: true, regex: botId }] },
  };
  const config = {
    server_name: host,
    report_stats: false,
    listeners: [{ port, bind_addresses: ['127.0.0.1'], type: 'http', resources: [{ names: ['client'] }] }],
    database: { name: 'sqlite3', args: { database: ':memory:' } },
    media_store_path: join(dir, 'media'),
    signing_key_path: join(dir, 'signing.key'),
    macaroon_secret_key: 'for-tests',
    trusted_key_servers: [],
    federation_domain_whitelist: [],
    app_service_config_files: [join(dir, 'errand.yaml')],
    enable_registration: true,
    enable_registration_without_verification: true,
    bcrypt_rounds: 4,
    ...{ rc_message: unlimited, rc_registration: unlimited, rc_room_creation: unlimited, rc_joins_per_room: unlimited },
    rc_joins: { local: unlimited },
    rc_invites: { per_room: unlimited, per_user: unlimited, per_issuer: unlimited },
  };
  writeFileSync(join(dir, 'errand.yaml'), stringify(registration));
  writeFileSync(join(dir, 'homeserver.yaml'), stringify(config));
  const args = ['-m', 'synapse.app.homeserver', '-c', join(dir, 'homeserver.yaml')];
  await run(python, [...args, '--generate-keys']);
  const endpoint = `http://127.0.0.1:${port}`;
  const server = await startServer(python, args, `${endpoint}/health`);
  let casts = 0;
  return {
    /** Gives new people and a new group on each call. */
    cast: () => gather(endpoint, botPort, ++casts),
    async stop() {
      await server.stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

async function gather(endpoint: string, botPort: number, cast: number) {
  const { show, view } = createBoard();
  const idOf = (number: string) => `@${names[number].toLowerCase()}${cast}:${host}`;
  const accessTokens = new Map<string, string>();
  const rooms = new Map<string, Room>();
  const read = new Set<string>();
  let transactions = 0;

  async function call(user: string, method: string, path: string, body?: object, type = 'application/json') {
    const token = accessTokens.get(user);
    const headers = { 'content-type': type, ...(token && { authorization: `Bearer ${token}` }) };
    const init = { method, headers, body: Buffer.isBuffer(body) ? body : JSON.stringify(body) };
    const response = await fetch(`${endpoint}/_matrix${path.startsWith('/') ? '' : '/client/v3/'}${path}`, init);
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return path.includes('/download/') ? Buffer.from(await response.arrayBuffer()) : response.json();
  }

  for (const [number, displayname] of Object.entries(names)) {
    const id = idOf(number);
    const account = { username: id.slice(1).split(':')[0], password: 'for-tests', auth: { type: 'm.login.dummy' } };
    accessTokens.set(id, (await call('', 'POST', 'register', account)).access_token);
    await call(id, 'PUT', `profile/${id}/displayname`, { displayname });
  }
  const [owner = '', ...others] = accessTokens.keys();
  const { room_id: group } = await call(owner, 'POST', 'createRoom', { name: 'Team', preset: 'public_chat' });
  for (const id of others) await call(id, 'POST', `join/${group}`, {});
  rooms.set(group, { type: 'group', id: group });

  async function botJoins(user: string, room: string) {
    const members = async () => (await call(user, 'GET', `rooms/${room}/joined_members`)).joined;
    await until(async () => botId in (await members()), 'the bot to accept an invitation');
  }

  async function roomIdOf(from: Account, room: Room) {
    if (room.type === 'group') return room.id;
    const known = [...rooms].find(([, { id }]) => id === from.id)?.[0];
    if (known) return known;
    const { room_id } = await call(from.id, 'POST', 'createRoom', { is_direct: true, invite: [botId] });
    rooms.set(room_id, room);
    await botJoins(from.id, room_id);
    return room_id;
  }

  async function see(user: string, room: Room, { event_id, sender, type, content }) {
    if (sender !== botId || type !== 'm.room.message' || read.has(event_id)) return;
    read.add(event_id);
    const relation = content['m.relates_to'] ?? {};
    const where = relation.rel_type === 'm.thread' ? { ...room, thread: relation.event_id } : room;
    if (relation.rel_type === 'm.replace')
      return show(room, { id: relation.event_id, text: content['m.new_content'].body });
    if (!content.url)
      return show(where, { id: event_id, text: content.body, pinged: content['m.mentions'].user_ids ?? [] });
    const bytes = await call(user, 'GET', `/client/v1/media/download/${content.url.slice('mxc://'.length)}`);
    show(where, { id: event_id, file: { name: content.body, content: bytes } });
  }

  /** Everyone accepts the bot's invitations, and reads what is new. */
  async function look() {
    for (const user of [owner, idOf('1002')]) {
      const news = await call(user, 'GET', `sync?timeout=0${since.has(user) ? `&since=${since.get(user)}` : ''}`);
      since.set(user, news.next_batch);
      for (const id of Object.keys(news.rooms?.invite ?? {})) {
        await call(user, 'POST', `join/${id}`, {});
        rooms.set(id, { type: 'dm', id: user });
      }
    }
    for (const [id, room] of rooms) {
      const user = room.type === 'dm' ? room.id : owner;
      const { chunk } = await call(user, 'GET', `rooms/${id}/messages?dir=b&limit=30`);
      for (const event of chunk.reverse()) await see(user, room, event);
    }
  }
  const since = new Map<string, string>();
  let looking: Promise<unknown> = Promise.resolve();
  const catchUp = () => (looking = looking.then(look));
  let isOpen = true;
  const watching = until(() => catchUp().then(() => !isOpen), 'the test to end');

  async function say(from: Account, room: Room, words: string, { quote, files: [file] = [] }: SayOptions = {}) {
    const pill = `<a href="https://matrix.to/#/${botId}">errand</a>`;
    const mention = words.includes('@bot') && {
      format: 'org.matrix.custom.html',
      formatted_body: words.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replace('@bot', pill),
      'm.mentions': { user_ids: [botId] },
    };
    const upload = file && (await call(from.id, 'POST', '/media/v3/upload', file.content, file.mediaType));
    const content = {
      ...{ msgtype: 'm.text', body: words.replace('@bot', 'errand:'), ...mention },
      ...(file && {
        msgtype: msgtypes[file.kind],
        body: file.name,
        url: upload.content_uri,
        info: { mimetype: file.mediaType },
      }),
      ...(quote && { 'm.relates_to': { 'm.in_reply_to': { event_id: quote } } }),
      ...(room.thread && { 'm.relates_to': { rel_type: 'm.thread', event_id: room.thread } }),
    };
    const path = `rooms/${await roomIdOf(from, room)}/send/m.room.message/${++transactions}`;
    return (await call(from.id, 'PUT', path, content)).event_id;
  }

  let joining: Promise<void> | undefined;
  const matrix = { id: 'errand', host, endpoint, ...tokens };
  const platform = {
    ...view,
    platform: 'matrix',
    adapterConfig: { koishi: { plugins: { server: { port: botPort }, 'adapter-matrix': matrix } } },
    hasButtons: false,
    idOf: (number) => (number in names ? idOf(number) : group),
    connected() {
      joining ??= call(owner, 'POST', `rooms/${group}/invite`, { user_id: botId }).then(() => botJoins(owner, group));
      return joining;
    },
    say,
    catchUp,
    press: () => Promise.reject(new Error('Matrix has no buttons')),
    addBot: (by, room) => void call(by.id, 'POST', `rooms/${room.id}/invite`, { user_id: botId }),
    async close() {
      isOpen = false;
      await watching;
    },
  } satisfies PlatformStandIn;
  return { ...platform, call, roomIdOf };
}
