// Reads Lark's events. The plugin's own reading takes what people type for markup, and drops rich text and presses.
import type { h as Element, Session } from 'koishi';
import { LRUCache } from 'lru-cache';
import { parseJson } from '../../util/json.ts';
import type { Gap } from '../backfill.ts';
import { coordinates, shared, wordsUnder } from '../shared.ts';
import { type Bot, type Connection, type Dialect, type Hear, httpOf } from './dialect.ts';
import { h } from './plugins.ts';
import { cachedNames, fileElement, sessionIn, withMarks } from './sessions.ts';
import { sharedElements } from './shared.ts';

interface Mention {
  key: string;
  /** An event nests it, and a fetched message does not. */
  id: string | { open_id: string };
  name: string;
}

interface PostPart {
  tag: string;
  text?: string;
  href?: string;
  user_id?: string;
  image_key?: string;
}

interface Content {
  text?: string;
  title?: string;
  content?: PostPart[][];
  image_key?: string;
  file_key?: string;
  file_name?: string;
}

interface Received {
  sender: { sender_id: { open_id: string }; sender_type: string };
  message: Record<'message_id' | 'chat_id' | 'chat_type' | 'message_type' | 'content' | 'create_time', string> &
    Partial<Record<'root_id' | 'parent_id' | 'thread_id', string>> & { mentions?: Mention[] };
}

interface Fetched
  extends Pick<Received['message'], 'message_id' | 'create_time' | 'root_id' | 'parent_id' | 'thread_id'> {
  deleted?: boolean;
  msg_type: string;
  chat_id: string;
  sender: { id: string; sender_type: string };
  body: { content: string };
  mentions?: Mention[];
}

/** What a button carries. A press does not say whether its chat is a DM, or in which thread it is. */
export interface ButtonValue {
  data: string;
  isDirect: boolean;
  thread?: string;
}

interface Joined {
  chat_id: string;
  users: { user_id: { open_id: string } }[];
}

interface Pressed {
  operator: { open_id: string };
  action: { value: ButtonValue };
  context: { open_message_id: string; open_chat_id: string };
}

type Recalled = Record<'chat_id' | 'message_id', string>;

interface Added {
  chat_id: string;
  name?: string;
  operator_id: { open_id: string };
}

export interface LarkEvent {
  header?: { event_type: string; token?: string; app_id?: string; create_time: string };
  event: unknown;
}

const unreadable: Record<string, string> = { media: 'video', sticker: 'mface' };

const cardFields = ['title', 'topic', 'summary', 'text', 'content', 'href', 'options', 'name', 'chat_id', 'user_id'];

/** Reads cards, polls, tasks, calendar events, places and shared contacts. */
function cardOf(type: string, json: string): Element {
  const content = Object(parseJson(json));
  const kind = type === 'vote' ? 'poll' : type === 'location' ? 'place' : 'card';
  const words = shared(kind, wordsUnder(cardFields, content), coordinates(content.latitude, content.longitude));
  return sharedElements(words)[0] ?? h('json');
}

function elementsOf(id: string, type: string, json: string, mentions: Mention[] = []): Element[] {
  if (!['text', 'post', 'image', 'file', 'audio'].includes(type))
    return [unreadable[type] ? h(unreadable[type]) : cardOf(type, json)];
  const { text = '', title, content = [], image_key, file_key, file_name }: Content = JSON.parse(json);
  const resource = (key = '', kind = 'file'): string =>
    `/im/v1/messages/${encodeURIComponent(id)}/resources/${encodeURIComponent(key)}?type=${kind}`;
  const mention = (key = ''): Element => {
    const found = mentions.find((each) => each.key === key);
    return found ? h.at(typeof found.id === 'string' ? found.id : found.id.open_id, { name: found.name }) : h.text(key);
  };
  const part = ({ tag, text = '', href, user_id, image_key }: PostPart): Element => {
    if (tag === 'at') return mention(user_id);
    if (tag === 'img') return h.image(resource(image_key, 'image'));
    return tag === 'a' ? h('a', { href }, h.text(text)) : h.text(text);
  };
  if (type === 'text') return withMarks(text, /(@_user_\d+)/, mention);
  if (type === 'image') return [h.image(resource(image_key, 'image'))];
  if (type === 'post')
    return [...(title ? [h.text(`${title}\n`)] : []), ...content.flatMap((line) => [...line.map(part), h.text('\n')])];
  return [fileElement(resource(file_key), type === 'audio' ? { mediaType: 'audio/ogg' } : { name: file_name })];
}

export async function fetchMessage(bot: Bot, id: string): Promise<Fetched> {
  return (await bot.internal.im.message.get(id)).items[0];
}

export function plainCard(text: string, ...more: object[]): object {
  return {
    config: { update_multi: true },
    elements: [{ tag: 'div', text: { tag: 'plain_text', content: text } }, ...more],
  };
}

/** Lark gives no more in one answer. */
const mostMissed = 50;

interface LarkEvents extends Pick<Dialect, 'replay'> {
  readEvent(bot: Bot, connection: Connection, body: LarkEvent): Promise<unknown>;
}

export function larkEvents(): LarkEvents {
  const nameOf = cachedNames(async (bot, id) => (await bot.getUser(id)).name);

  /** A recall names only the chat, which does not tell whose DM it is. */
  const dmPeople = new LRUCache<string, string>({ max: 5000 });

  /** Fetching a forwarded chat gives the forward itself, and then its messages. */
  async function openForward(bot: Bot, id: string): Promise<Element[]> {
    const items: Fetched[] = (await bot.internal.im.message.get(id).catch(() => undefined))?.items ?? [];
    const lines = items.slice(1).map(async ({ sender, body, msg_type }) => {
      const words = wordsUnder([...cardFields, 'file_name'], parseJson(body.content)).join(' ');
      return `${(await nameOf(bot, sender.id)) ?? sender.id}: ${words || `[${msg_type}]`}`;
    });
    return [sharedElements(shared('forward', await Promise.all(lines)))[0] ?? h('forward')];
  }

  async function read(bot: Bot, ...[id, type, ...rest]: Parameters<typeof elementsOf>): Promise<Element[]> {
    return type === 'merge_forward' ? openForward(bot, id) : elementsOf(id, type, ...rest);
  }

  function onRecall(bot: Bot, hear: Hear, recalled: Recalled, timestamp: number): Promise<unknown> {
    const { chat_id: channel, message_id: id } = recalled;
    const userId = dmPeople.get(channel);
    const isDirect = userId !== undefined;
    const event = { type: 'message-deleted', timestamp, message: { id }, ...(userId && { user: { id: userId } }) };
    return hear({ selfId: bot.selfId, isDirect, userId, channelId: channel }, async () =>
      sessionIn(bot, { channel, isDirect }, event),
    );
  }

  async function quoteOf(bot: Bot, id: string, chat: string): Promise<Session['quote']> {
    try {
      const { msg_type, chat_id, sender, body, mentions, create_time } = await fetchMessage(bot, id);
      if (chat_id !== chat) return { id };
      const user =
        sender.id === bot.config.appId ? { id: bot.selfId } : { id: sender.id, name: await nameOf(bot, sender.id) };
      return {
        id,
        user,
        createdAt: Number(create_time) || undefined,
        elements: await read(bot, id, msg_type, body.content, mentions),
      };
    } catch {
      return { id };
    }
  }

  function onMessage(bot: Bot, hear: Hear, { sender, message }: Received): Promise<unknown> {
    const { message_id: id, chat_id: channel, root_id, parent_id, thread_id, content } = message;
    const userId = sender.sender_id.open_id;
    const isDirect = message.chat_type === 'p2p';
    if (isDirect) dmPeople.set(channel, userId);
    // A thread is written to by replying to its first message, so that message names it.
    const thread = thread_id && !isDirect ? root_id || id : undefined;
    return hear({ selfId: bot.selfId, isDirect, userId, channelId: channel, thread, messageId: id }, async () =>
      sessionIn(
        bot,
        { channel, isDirect, thread },
        {
          type: 'message',
          timestamp: Number(message.create_time),
          user: { id: userId, name: await nameOf(bot, userId), isBot: sender.sender_type !== 'user' },
          message: {
            id,
            elements: await read(bot, id, message.message_type, content, message.mentions),
            quote: parent_id && parent_id !== thread ? await quoteOf(bot, parent_id, channel) : undefined,
          },
        },
      ),
    );
  }

  async function onPress(bot: Bot, { hear }: Connection, press: Pressed, timestamp: number): Promise<void> {
    const { data, isDirect, thread } = press.action.value;
    const { open_chat_id: channel, open_message_id: id } = press.context;
    const userId = press.operator.open_id;
    const answer = await hear({ selfId: bot.selfId, isDirect, userId, channelId: channel }, async () => {
      const user = { id: userId, name: await nameOf(bot, userId) };
      const event = { type: 'interaction/button', timestamp, user, message: { id }, button: { id: data } };
      return sessionIn(bot, { channel, isDirect, thread }, event);
    });
    // Only groups have messages that one person alone sees.
    if (!answer || isDirect) return;
    const to = { chat_id: channel, open_id: userId };
    await httpOf(bot).post('/ephemeral/v1/send', { ...to, msg_type: 'interactive', card: plainCard(answer) });
  }

  async function onJoin(bot: Bot, { hear }: Connection, joined: Joined, timestamp: number): Promise<void> {
    const { chat_id: channel, users } = joined;
    const added = users.map(({ user_id }) => ({
      type: 'guild-member-added',
      timestamp,
      user: { id: user_id.open_id },
    }));
    const known = { selfId: bot.selfId, isDirect: false, channelId: channel };
    await Promise.all(
      added.map((event) => hear(known, async () => sessionIn(bot, { channel, isDirect: false }, event))),
    );
  }

  /** An address has the id of neither a DM nor a thread, so the last message is asked for them. */
  async function replay(bot: Bot, { address, since, lastMessageId }: Gap, hear: Hear): Promise<void> {
    const { type, chat, thread } = address;
    const last = (type === 'dm' || thread) && lastMessageId ? await fetchMessage(bot, lastMessageId) : undefined;
    if (last && type === 'dm') dmPeople.set(last.chat_id, chat);
    const container = thread
      ? { container_id_type: 'thread', container_id: last?.thread_id }
      : { container_id_type: 'chat', container_id: last?.chat_id ?? chat };
    const query = { ...container, sort_type: 'ByCreateTimeDesc', page_size: mostMissed };
    const { items = [] }: { items?: Fetched[] } = await bot.internal.im.message.list(query);
    for (const { sender, body, msg_type, deleted, ...ids } of items.reverse()) {
      if (sender.sender_type !== 'user') continue;
      if (deleted) void onRecall(bot, hear, ids, Number(ids.create_time));
      if (deleted || Number(ids.create_time) < since) continue;
      const message = { ...ids, ...body, chat_type: type === 'dm' ? 'p2p' : 'group', message_type: msg_type };
      void onMessage(bot, hear, { sender: { ...sender, sender_id: { open_id: sender.id } }, message });
    }
  }

  async function readEvent(bot: Bot, connection: Connection, { header, event }: LarkEvent): Promise<unknown> {
    const timestamp = Number(header?.create_time);
    if (header?.event_type === 'im.message.receive_v1') return onMessage(bot, connection.hear, event as Received);
    if (header?.event_type === 'im.message.recalled_v1')
      return onRecall(bot, connection.hear, event as Recalled, timestamp);
    if (header?.event_type === 'card.action.trigger') return onPress(bot, connection, event as Pressed, timestamp);
    if (header?.event_type === 'im.chat.member.user.added_v1')
      return onJoin(bot, connection, event as Joined, timestamp);
    if (header?.event_type !== 'im.chat.member.bot.added_v1') return undefined;
    const { chat_id: channel, name, operator_id } = event as Added;
    const added = {
      type: 'guild-added',
      timestamp,
      guild: { id: channel, name },
      operator: { id: operator_id.open_id },
    };
    return connection.hear({ selfId: bot.selfId, isDirect: false, channelId: channel }, async () =>
      sessionIn(bot, { channel, isDirect: false }, added),
    );
  }

  return { readEvent, replay };
}
