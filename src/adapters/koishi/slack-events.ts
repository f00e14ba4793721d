// Reads Slack's Socket Mode. The plugin's own reading drops files, code blocks, presses and the thread of a message.
import type { h as Element, Session } from 'koishi';
import { LRUCache } from 'lru-cache';
import type { WebSocket } from 'ws';
import { messageOf } from '../../util/errors.ts';
import type { Gap } from '../backfill.ts';
import { escapeText } from '../markdown/html.ts';
import { shared, wordsUnder } from '../shared.ts';
import type { Bot, Connection, Dialect, Hear } from './dialect.ts';
import { h } from './plugins.ts';
import { cachedNames, fileElement, sessionIn, withMarks } from './sessions.ts';
import { sharedElements } from './shared.ts';
import { callSlack, channelOf, readHistory } from './slack-api.ts';

interface Message {
  ts: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  thread_ts?: string;
  /** Shared messages, link previews and the cards of apps. */
  attachments?: { is_share?: boolean }[];
  blocks?: { type: string }[];
  edited?: object;
  files?: { name?: string; mimetype?: string; size?: number; url_private?: string }[];
}

interface SlackEvent extends Message {
  type: string;
  channel: string;
  channel_type?: string;
  inviter?: string;
  /** An edit has both, and a deletion only the previous one. */
  message?: Message;
  previous_message?: Message;
  event_ts: string;
}

interface Press {
  team?: { id: string };
  user: { id: string };
  channel: { id: string };
  message?: Message;
  actions: { value: string; action_ts: string }[];
}

type Envelope = { envelope_id?: string } & (
  | { type: 'hello' | 'disconnect' }
  | { type: 'events_api'; payload: { team_id: string; event: SlackEvent } }
  | { type: 'interactive'; payload: Press }
);

/** Apart from edits and deletions, the other subtypes are Slack's own notices. */
const spoken = [undefined, 'file_share', 'thread_broadcast', 'me_message'];
const pingEveryMs = 30_000;
const entities: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };

const timeOf = (ts: string): number => Math.floor(Number(ts) * 1000);
const decoded = (text: string): string => text.replace(/&(lt|gt|amp);/g, (entity) => entities[entity] ?? entity);
const threadOf = ({ ts, thread_ts }: Message): string | undefined => (thread_ts === ts ? undefined : thread_ts);

/** Slack escapes what people type, so whatever stands in angle brackets is its own markup. */
function readMark(mark: string): Element {
  if (mark.startsWith('&')) return h.text(decoded(mark));
  const [target = '', label] = decoded(mark.slice(1, -1)).split('|');
  if (target.startsWith('@')) return h.at(target.slice(1));
  if (target.startsWith('!')) return h.text(label ?? `@${target.slice(1)}`);
  if (target.startsWith('#')) return h.text(`#${label || target.slice(1)}`);
  // Slack makes a link of a bare host name or mail address, and keeps what was typed as its label.
  const wasTyped = !label || [label, `http://${label}`, `mailto:${label}`].includes(target);
  return h.text(wasTyped ? (label ?? target) : `${label} (${target})`);
}

const cardFields = ['author_name', 'pretext', 'title', 'title_link', 'text', 'value', 'footer'];

/** Rich text blocks only repeat the message's text. */
function cardsOf({ attachments = [], blocks = [] }: Message): Element[] {
  const wordsIn = (layout: unknown): string[] => wordsUnder(cardFields, layout).map(decoded);
  return sharedElements(
    shared('card', wordsIn(blocks.filter(({ type }) => type !== 'rich_text'))),
    ...attachments.map((each) => shared(each.is_share ? 'forward' : 'embed', wordsIn(each))),
  );
}

/** The plugin does not notice a connection that died without closing. */
function closeWhenSilent(socket: WebSocket): void {
  let hasAnswered = true;
  const timer = setInterval(() => {
    if (hasAnswered) socket.ping();
    else socket.terminate();
    hasAnswered = false;
  }, pingEveryMs);
  socket.on('pong', () => {
    hasAnswered = true;
  });
  socket.on('close', () => clearInterval(timer));
}

interface SlackEvents extends Pick<Dialect, 'replay'> {
  /** Serves a socket that the plugin has opened. */
  serve(socket: WebSocket, bot: Bot, connection: Connection): void;
}

export function slackEvents(): SlackEvents {
  type Profile = { user: { real_name?: string; profile?: { display_name?: string } } };
  const nameOf = cachedNames(async (bot, id) => {
    const { user } = await callSlack<Profile>(bot, 'users.info', { user: id });
    return user.profile?.display_name || user.real_name;
  });
  /** The threads whose first message the bot has been shown. */
  const introduced = new LRUCache<string, true>({ max: 5000 });

  async function read(bot: Bot, message: Message) {
    const { ts, user = '', bot_id, text = '', files = [] } = message;
    const words = withMarks(text, /(<[^<>]*>|&(?:lt|gt|amp);)/, readMark);
    for (const { type, attrs } of words) if (type === 'at') attrs.name = await nameOf(bot, attrs.id);
    const attached = files.map(({ url_private = '', name, mimetype, size }) =>
      fileElement(url_private, { name, mediaType: mimetype, bytes: size }),
    );
    const author = { id: user, name: await nameOf(bot, user), isBot: Boolean(bot_id) };
    return { id: ts, user: author, createdAt: timeOf(ts), elements: [...words, ...cardsOf(message), ...attached] };
  }

  /** Slack has no quotes. A thread's first message stands in for one, until the bot has been addressed there. */
  async function rootOf(bot: Bot, event: SlackEvent, isDirect: boolean): Promise<Session['quote']> {
    const { channel, text } = event;
    const ts = threadOf(event);
    if (!ts || introduced.has(`${channel} ${ts}`)) return undefined;
    const replies = callSlack<{ messages: Message[] }>(bot, 'conversations.replies', { channel, ts, limit: 1 });
    const root = (await replies.catch(() => undefined))?.messages[0];
    if (!root) return isDirect ? { id: ts } : undefined;
    if (!isDirect && root.user !== bot.selfId) {
      if (!text?.includes(`<@${bot.selfId}>`)) return undefined;
      introduced.set(`${channel} ${ts}`, true);
    }
    return read(bot, root);
  }

  function onEvent(bot: Bot, hear: Hear, guild: string | undefined, event: SlackEvent): Promise<unknown> {
    const { type, subtype, channel, user: userId, ts: messageId, text: content, inviter } = event;
    const isDirect = event.channel_type === 'im';
    const place = { channel, isDirect, guild, thread: threadOf(event.previous_message ?? event) };
    const known = { selfId: bot.selfId, isDirect, userId, guildId: guild, channelId: channel, messageId, content };
    return hear({ ...known, thread: place.thread }, async () => {
      const timestamp = timeOf(event.event_ts);
      if (type === 'member_joined_channel' && userId === bot.selfId)
        return sessionIn(bot, place, { type: 'guild-added', timestamp, ...(inviter && { operator: { id: inviter } }) });
      if (type === 'member_joined_channel' && userId)
        return sessionIn(bot, place, { type: 'guild-member-added', timestamp, user: { id: userId } });
      const { message: changed, previous_message: previous } = event;
      // A message that has replies is replaced by a tombstone when it is deleted.
      if (previous && (subtype === 'message_deleted' || changed?.subtype === 'tombstone')) {
        const gone = { user: { id: previous.user ?? '' }, message: { id: previous.ts } };
        return sessionIn(bot, place, { type: 'message-deleted', timestamp, ...gone });
      }
      if (subtype === 'message_changed' && changed?.edited) {
        const message = await read(bot, changed);
        return sessionIn(bot, place, { type: 'message-updated', timestamp, user: message.user, message });
      }
      if (type !== 'message' || !spoken.includes(subtype) || event.bot_id) return undefined;
      const message = { ...(await read(bot, event)), quote: await rootOf(bot, event, isDirect) };
      return sessionIn(bot, place, { type: 'message', timestamp, user: message.user, message });
    });
  }

  async function onPress(bot: Bot, { hear }: Connection, press: Press): Promise<void> {
    const { team, user, channel, message, actions } = press;
    const [action] = actions;
    if (!action || !message) return;
    const place = { channel: channel.id, isDirect: channel.id[0] === 'D', guild: team?.id, thread: threadOf(message) };
    const known = { selfId: bot.selfId, isDirect: place.isDirect, userId: user.id, channelId: channel.id };
    const text = await hear(known, async () =>
      sessionIn(bot, place, {
        type: 'interaction/button',
        timestamp: timeOf(action.action_ts),
        user: { id: user.id, name: await nameOf(bot, user.id) },
        message: { id: message.ts },
        button: { id: action.value },
      }),
    );
    const to = { channel: channel.id, user: user.id, thread_ts: place.thread };
    if (text) await callSlack(bot, 'chat.postEphemeral', { ...to, text: escapeText(text) });
  }

  async function replay(bot: Bot, { address, since }: Gap, hear: Hear): Promise<void> {
    const { type, server, thread } = address;
    const channel = await channelOf(bot, address);
    const messages = await readHistory<Message>(bot, channel, thread, since);
    const where = { type: 'message', channel, channel_type: type === 'dm' ? 'im' : 'channel' };
    for (const message of messages) void onEvent(bot, hear, server, { ...message, ...where, event_ts: message.ts });
  }

  function serve(socket: WebSocket, bot: Bot, connection: Connection): void {
    async function receive(frame: string): Promise<void> {
      const envelope: Envelope = JSON.parse(frame);
      const { envelope_id } = envelope;
      if (envelope.type === 'hello') return bot.online();
      if (envelope.type === 'disconnect') return socket.close();
      // Slack repeats an event until it is acknowledged, so that waits until the event is stored.
      if (envelope.type === 'events_api')
        await onEvent(bot, connection.hear, envelope.payload.team_id, envelope.payload.event);
      if (envelope_id) socket.send(JSON.stringify({ envelope_id }));
      if (envelope.type === 'interactive') await onPress(bot, connection, envelope.payload);
    }
    closeWhenSilent(socket);
    socket.on('message', (frame) => {
      receive(String(frame)).catch((error) => connection.log.warn(`A Slack event failed: ${messageOf(error)}`));
    });
  }

  return { serve, replay };
}
