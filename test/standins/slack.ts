// A strict Slack on loopback: the Web API and Socket Mode. It sends an event again until that is acknowledged.
import { WebSocket, WebSocketServer } from 'ws';
import { until } from '../kit/until.ts';
import type { Account, PlatformStandIn, Room, SayOptions } from './platform.ts';
import { createBoard, must, serve } from './stage.ts';

const selfId = 'UBOT';
const tokens = { token: 'xapp-stand-in', botToken: 'xoxb-stand-in' };
// The whole workspace is one place, so it has the id that the kit allows.
const team = '100200';

const channelOf = ({ type, id }: Room) => `${type === 'dm' ? 'D' : 'C'}${id}`;
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
const refusal = (error: string) => ({ ok: false, error });

export async function startSlack() {
  const { show, posts, blocked, view } = createBoard();
  const accounts = new Map<string, Account>();
  const messages = new Map<string, { ts: string; thread_ts?: string }>();
  const files = new Map<string, Buffer>();
  const unacknowledged = new Map<string, string>();
  const whispers: string[] = [];
  const knobs = { failing: new Map<string, string | Response>(), lastBlocks: [], dropsEvents: false };
  let socket: WebSocket | undefined;
  let count = 0;
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${String(++count).padStart(6, '0')}`;

  function roomOf(channel: string, thread?: string): Room {
    must(/^[CD]\d+$/.test(channel), `${channel} is no channel`);
    return { type: channel[0] === 'D' ? 'dm' : 'group', id: channel.slice(1), thread };
  }

  function write({ channel, thread_ts, text, blocks }, ts: string, room = roomOf(channel, thread_ts)) {
    if (room.type === 'dm' && blocked.has(room.id)) return refusal('cannot_dm_bot');
    must(text && !/<(?!@\w+>)/.test(text), 'The text for notifications is missing or holds markup');
    knobs.lastBlocks = JSON.parse(blocks);
    const [rich, actions] = knobs.lastBlocks;
    const inline = rich.elements.flatMap(({ elements }) => elements);
    must(
      inline.every((part) => part.text || part.user_id),
      'A piece of rich text is empty',
    );
    const buttons = (actions?.elements ?? []).map(({ text, value }) => ({ label: text.text, data: value }));
    must(new Set(actions?.elements.map(({ action_id }) => action_id)).size === buttons.length, 'Action ids repeat');
    const shown = inline.map((part) => part.text ?? `@${accounts.get(part.user_id)?.name}`).join('');
    show(room, { id: ts, text: shown, buttons, pinged: inline.flatMap(({ user_id }) => user_id ?? []) });
    messages.set(`${channel} ${ts}`, { ts, user: selfId, bot_id: 'B1', text, thread_ts: room.thread });
    return { ts };
  }

  /** Oldest first. Without `ts` these are the channel's own messages, and with it that thread's replies. */
  function since({ channel, ts, oldest = '0', inclusive, limit }) {
    must(/^\d+(\.\d{1,6})?$/.test(oldest) && Number(limit) < 1000, 'oldest is a timestamp, and limit below 1000');
    const isNew = (at: string) => (inclusive === 'true' ? Number(at) >= Number(oldest) : Number(at) > Number(oldest));
    return [...messages]
      .filter(([key, message]) => key.startsWith(`${channel} `) && message.thread_ts === ts && isNew(message.ts))
      .map(([, message]) => ({ type: 'message', ...message }));
  }

  /** Slack may give fewer than the limit. */
  function pageOf(all, { cursor = 0, limit }) {
    const end = Number(cursor) + Math.min(limit, 150);
    const has_more = end < all.length;
    return { messages: all.slice(cursor, end), has_more, response_metadata: { next_cursor: has_more ? `${end}` : '' } };
  }

  const methods = {
    'auth.test': () => ({ user_id: selfId, user: 'errand', bot_id: 'B1' }),
    'apps.connections.open': () => ({ url: origin.replace('http', 'ws') }),
    'users.info': ({ user }) => ({ user: { real_name: accounts.get(user)?.name ?? 'Errand', profile: {} } }),
    'conversations.open': ({ users }) => ({ channel: { id: `D${users}` } }),
    'conversations.history'(fields) {
      const page = pageOf(fields.latest ? since(fields).reverse() : since(fields), fields);
      return { ...page, messages: page.messages.sort((a, b) => b.ts.localeCompare(a.ts)) };
    },
    'conversations.replies'(fields) {
      const root = messages.get(`${fields.channel} ${fields.ts}`);
      return root ? pageOf([root, ...since(fields)], fields) : refusal('thread_not_found');
    },
    'chat.postMessage'(fields) {
      must(fields.unfurl_links === 'false' && fields.unfurl_media === 'false', 'Slack would fetch its links');
      return write(fields, nextTs());
    },
    'chat.update': (fields) =>
      messages.has(`${fields.channel} ${fields.ts}`)
        ? write(fields, fields.ts, posts.get(fields.ts).room)
        : refusal('message_not_found'),
    'chat.postEphemeral': ({ text }) => void whispers.push(text),
    'files.getUploadURLExternal'({ filename, length }) {
      must(filename && Number(length) > 0, 'An upload needs a name and a length');
      return { upload_url: `${origin}/upload/F${++count}`, file_id: `F${count}` };
    },
    'files.completeUploadExternal'({ channel_id, thread_ts, files: list }) {
      const [{ id, title }] = JSON.parse(list);
      must(files.has(id), 'The file was not uploaded');
      show(roomOf(channel_id, thread_ts), { id: nextTs(), file: { name: title, content: files.get(id) } });
    },
  };

  const { server, origin, close } = await serve(view.violations, async (request, { pathname }) => {
    const [, kind, name] = pathname.split('/');
    if (kind === 'upload') return files.set(name, Buffer.from(await request.arrayBuffer())) && 'OK';
    const token = name === 'apps.connections.open' ? tokens.token : tokens.botToken;
    const isAllowed = request.headers.get('authorization') === `Bearer ${token}`;
    if (kind === 'files') return isAllowed ? files.get(name) : new Response('<html>Sign in</html>');
    if (!isAllowed) return refusal('invalid_auth');
    must(name in methods, 'No such method, or a retired one');
    const planted = knobs.failing.get(name);
    if (planted) return typeof planted === 'string' ? refusal(planted) : planted.clone();
    return { ok: true, ...methods[name](Object.fromEntries(await request.formData())) };
  });

  const sockets = new WebSocketServer({ server }).on('connection', (peer) => {
    socket = peer.on('error', () => peer.terminate());
    peer.on('message', (frame) => unacknowledged.delete(JSON.parse(String(frame)).envelope_id));
    for (const frame of ['{"type":"hello"}', ...unacknowledged.values()]) peer.send(frame);
  });

  function push(type: string, payload: object) {
    if (knobs.dropsEvents) return;
    const envelope_id = `envelope-${++count}`;
    const frame = JSON.stringify({ envelope_id, type, payload });
    unacknowledged.set(envelope_id, frame);
    socket?.send(frame);
  }
  const pushEvent = (event: object) => push('events_api', { team_id: team, event: { event_ts: nextTs(), ...event } });

  /** Slack has no quotes, so `quote` answers in that message's thread. `raw` overrides fields of the event. */
  function say(from: Account, room: Room, words: string, options: SayOptions & { raw?: object } = {}) {
    accounts.set(from.id, from);
    const attached = options.files?.map(({ name, mediaType, content }) => {
      files.set(`F${++count}`, content);
      return { name, mimetype: mediaType, size: content.length, url_private: `${origin}/files/F${count}` };
    });
    const text = escaped(words).replace(/@bot\b/g, `<@${selfId}>`);
    const message = { ts: nextTs(), user: from.id, text, thread_ts: room.thread ?? options.quote, files: attached };
    const where = { channel: channelOf(room), channel_type: room.type === 'dm' ? 'im' : 'channel' };
    messages.set(`${where.channel} ${message.ts}`, message);
    pushEvent({ type: 'message', subtype: attached && 'file_share', ...where, ...message, ...options.raw });
    return message.ts;
  }

  const standIn = {
    ...view,
    platform: 'slack',
    adapterConfig: { koishi: { plugins: { 'adapter-slack': { ...tokens, endpoint: `${origin}/api/` } } } },
    hasButtons: true,
    connected: async () => void (await until(() => socket?.readyState === WebSocket.OPEN, 'a socket to Slack')),
    say,
    press(from, room, ts, value) {
      accounts.set(from.id, from);
      const before = whispers.length;
      const where = { team: { id: team }, channel: { id: channelOf(room) }, message: { ts, thread_ts: room.thread } };
      push('interactive', { type: 'block_actions', user: from, ...where, actions: [{ value, action_ts: nextTs() }] });
      return until(() => whispers[before], 'the answer to a press');
    },
    addBot: (by, room) =>
      pushEvent({ type: 'member_joined_channel', user: selfId, channel: channelOf(room), inviter: by.id }),
    close() {
      for (const peer of sockets.clients) peer.terminate();
      return close();
    },
  } satisfies PlatformStandIn;
  const join = ({ id }: Account, room: Room) =>
    pushEvent({ type: 'member_joined_channel', user: id, channel: channelOf(room) });
  return { ...standIn, join, knobs, unacknowledged, disconnect: () => socket?.terminate() };
}
