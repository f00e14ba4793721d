// Reads what a Matrix homeserver pushes. The plugin's own reading knows no DMs or threads, takes what people type for
// markup, and acknowledges events before they are stored.
import type { ServerResponse } from 'node:http';
import type { h as Element, Session } from 'koishi';
import { shared, wordsUnder } from '../shared.ts';
import { type Bot, type Connection, httpOf } from './dialect.ts';
import { enterDm, lookUp, markDirect, roomPath } from './matrix-rooms.ts';
import { h } from './plugins.ts';
import { fileElement, sessionIn } from './sessions.ts';
import { sharedElements } from './shared.ts';

interface Content {
  msgtype?: string;
  body?: string;
  formatted_body?: string;
  filename?: string;
  url?: string;
  info?: { mimetype?: string; size?: number };
  geo_uri?: string;
  redacts?: string;
  'm.new_content'?: Content;
  membership?: string;
  is_direct?: boolean;
  'm.mentions'?: { user_ids?: string[] };
  'm.relates_to'?: {
    rel_type?: string;
    event_id?: string;
    is_falling_back?: boolean;
    'm.in_reply_to'?: { event_id: string };
  };
}

export interface MatrixEvent {
  type: string;
  event_id: string;
  room_id: string;
  sender: string;
  state_key?: string;
  /** Newer rooms have it in the content. */
  redacts?: string;
  origin_server_ts?: number;
  content: Content;
}

const pollTypes = ['m.poll.start', 'org.matrix.msc3381.poll.start'];
const pill = /<a href=["']https:\/\/matrix\.to\/#\/((?:@|%40)[^"'?]+)[^>]*>([^<]+)<\/a>/gi;

/** `body` is what was typed, with a name for each mention. The HTML says whom each name means. */
function wordsOf(bot: Bot, content: Content): Element[] {
  const { body = '', formatted_body: html = '' } = content;
  const isReply = Boolean(content['m.relates_to']?.['m.in_reply_to']);
  // Older clients repeat the quoted message at the start of a reply.
  let rest = isReply ? body.replace(/^> <@.*\n(>.*\n)*\n/, '') : body;
  const pills = [...html.replace(/<mx-reply>.*<\/mx-reply>/s, '').matchAll(pill)].map(([, id = '', name = '']) => ({
    id: id.replace(/%40/, '@').replace(/%3A/gi, ':'),
    name: h.unescape(name),
  }));
  const elements: Element[] = [];
  for (const { id, name } of [...pills, { id: bot.selfId, name: bot.selfId }]) {
    const at = rest.indexOf(name);
    if (at < 0) continue;
    elements.push(h.text(rest.slice(0, at)), h.at(id, { name }));
    // Clients put a colon after a mention that opens the message.
    rest = rest.slice(at + name.length).replace(at === 0 ? /^:/ : /^/, '');
  }
  const isNamed = elements.some(({ attrs }) => attrs.id === bot.selfId);
  const isPinged = !isNamed && content['m.mentions']?.user_ids?.includes(bot.selfId);
  return [...(isPinged ? [h.at(bot.selfId)] : []), ...elements, h.text(rest)];
}

function elementsOf(bot: Bot, { type, content }: MatrixEvent): Element[] {
  if (type === 'm.room.encrypted') return [h('encrypted')];
  if (type === 'm.sticker') return [h('mface')];
  if (pollTypes.includes(type))
    return sharedElements(shared('poll', wordsUnder(['body', 'org.matrix.msc1767.text'], content)));
  const { url, body, filename = body, info } = content;
  if (!url)
    return content.msgtype === 'm.location'
      ? sharedElements(shared('location', body, content.geo_uri))
      : wordsOf(bot, content);
  const file = fileElement(url, { name: filename, mediaType: info?.mimetype, bytes: info?.size });
  return [...wordsOf(bot, { ...content, body: body === filename ? '' : body }), file];
}

async function messageOf(bot: Bot, event: MatrixEvent) {
  const { event_id: id, room_id, sender, content } = event;
  const member = await lookUp<{ displayname?: string }>(bot, roomPath(room_id, 'state', 'm.room.member', sender));
  // Bots speak in notices, so that they do not answer each other.
  const user = { id: sender, name: member?.displayname, isBot: content.msgtype === 'm.notice' };
  return { id, user, createdAt: event.origin_server_ts, elements: elementsOf(bot, event) };
}

async function quoteOf(bot: Bot, room_id: string, id: string): Promise<Session['quote']> {
  const event = await lookUp<MatrixEvent>(bot, roomPath(room_id, 'event', id));
  return event ? messageOf(bot, { ...event, room_id }) : { id };
}

/** Every invitation is accepted. As on other platforms, the bot stays silent in a group until that is allowed. */
async function accept(bot: Bot, event: MatrixEvent): Promise<Session | undefined> {
  const { room_id: channel, sender, content, origin_server_ts: timestamp } = event;
  await httpOf(bot).post(roomPath(channel, 'join'), {});
  if (content.is_direct) return void (await markDirect(bot, channel, sender));
  const { name } = (await lookUp<{ name?: string }>(bot, roomPath(channel, 'state', 'm.room.name'))) ?? {};
  const added = { type: 'guild-added', timestamp, guild: { id: channel, name }, operator: { id: sender } };
  return sessionIn(bot, { channel, isDirect: false }, added);
}

/** The event does not say in which thread the message is, so it is addressed to the room. */
async function readChange(bot: Bot, event: MatrixEvent, id: string, content?: Content): Promise<Session> {
  const { room_id: channel, sender, origin_server_ts: timestamp } = event;
  const place = { channel, isDirect: await enterDm(bot, channel, sender) };
  if (!content)
    return sessionIn(bot, place, { type: 'message-deleted', timestamp, user: { id: sender }, message: { id } });
  const message = await messageOf(bot, { ...event, event_id: id, content });
  return sessionIn(bot, place, { type: 'message-updated', timestamp, user: message.user, message });
}

async function read(bot: Bot, event: MatrixEvent): Promise<Session | undefined> {
  const { type, room_id: channel, sender, content, state_key } = event;
  if (type === 'm.room.member' && state_key === bot.selfId && content.membership === 'invite')
    return accept(bot, event);
  // A change of name is a "join" too, so it is the leaving that is reported.
  if (type === 'm.room.member' && state_key && ['leave', 'ban'].includes(content.membership ?? '')) {
    const gone = { type: 'guild-member-removed', timestamp: event.origin_server_ts, user: { id: state_key } };
    return sessionIn(bot, { channel, isDirect: false }, gone);
  }
  const relation = content['m.relates_to'] ?? {};
  if (sender === bot.selfId) return undefined;
  const redacted = type === 'm.room.redaction' && (content.redacts ?? event.redacts);
  if (redacted) return readChange(bot, event, redacted);
  if (!['m.room.message', 'm.room.encrypted', 'm.sticker', ...pollTypes].includes(type)) return undefined;
  if (relation.rel_type === 'm.replace') {
    const fresh = content['m.new_content'];
    return fresh && relation.event_id ? readChange(bot, event, relation.event_id, fresh) : undefined;
  }
  const thread = relation.rel_type === 'm.thread' ? relation.event_id : undefined;
  const quoted = relation.is_falling_back ? undefined : relation['m.in_reply_to']?.event_id;
  const message = { ...(await messageOf(bot, event)), quote: quoted ? await quoteOf(bot, channel, quoted) : undefined };
  const place = { channel, thread, isDirect: await enterDm(bot, channel, sender) };
  return sessionIn(bot, place, { type: 'message', timestamp: event.origin_server_ts, user: message.user, message });
}

export async function receive(bot: Bot, { online, hear }: Connection, event: MatrixEvent): Promise<void> {
  await online;
  const { sender: userId, room_id: channelId, event_id: messageId } = event;
  await hear({ selfId: bot.selfId, isDirect: false, userId, channelId, messageId }, () => read(bot, event));
}

export interface Transaction {
  request: { body: { events?: MatrixEvent[] } };
  res: ServerResponse;
  /** Whether Koa answers the request by itself. */
  respond: boolean;
}

/** Answers once every event is stored. Until then the homeserver keeps them, and sends them again. */
export async function receiveAll(bot: Bot, connection: Connection, transaction: Transaction): Promise<void> {
  const { request, res } = transaction;
  transaction.respond = false;
  const drop = (): void => void res.destroy();
  connection.signal.addEventListener('abort', drop);
  try {
    await Promise.all((request.body.events ?? []).map((event) => receive(bot, connection, event)));
    res.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  } catch {
    drop();
  } finally {
    connection.signal.removeEventListener('abort', drop);
  }
}
