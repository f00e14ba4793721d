// Passes messages and joins on in order: a server's join, then what a chat missed, then what it says now.

import {
  type APIDMChannel,
  AuditLogEvent,
  ChannelType,
  type Client,
  DiscordAPIError,
  type Guild,
  type RESTGetAPIAuditLogResult,
  Routes,
} from 'discord.js';
import pLimit from 'p-limit';
import type { Person } from '../../chat.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { Log } from '../../util/log.ts';
import type { Text } from '../../util/text.ts';
import type { InboundJoin } from '../adapter.ts';
import type { RetryQueue } from '../retry-queue.ts';
import { findGaps, type Gap, type KnownChats, oldestBackfillMs, readGap } from './backfill.ts';
import {
  type ChatContext,
  type DiscordMessage,
  dmContext,
  isFromPerson,
  personOf,
  platform,
  serverContext,
  toEdit,
  toFault,
  toInbound,
} from './translate.ts';

type Chat = Pick<Gap, 'type' | 'id'>;

export interface Receiver {
  message(message: DiscordMessage): void;
  edit(message: DiscordMessage): void;
  remove(where: { channel_id: string; guild_id?: string }, ids: string[]): void;
  join(guild: Guild): void;
}

interface Options {
  queue: RetryQueue;
  log: Log;
  /** The known chats, read before this connection stored anything. */
  known: KnownChats;
  joinAdvice?: Text;
  signal: AbortSignal;
}

const parallelBackfills = 3;
// Opening a DM costs a request, and Discord limits those. The other DMs are backfilled at their next message.
const maxEagerDmBackfills = 100;

function chatOf({ guild_id, channel_id, author }: DiscordMessage): Chat {
  return guild_id ? { type: 'group', id: channel_id } : { type: 'dm', id: author.id };
}

function chatKey({ type, id }: Chat): string {
  return `${type} ${id}`;
}

export function startReceiving(client: Client<true>, { queue, log, known, joinAdvice, signal }: Options): Receiver {
  const gaps = new Map(findGaps(client, known, Date.now()).map((gap) => [chatKey(gap), gap]));
  const mutex = new KeyedMutex();

  function inOrder(key: string, task: () => Promise<void>): Promise<void> {
    return mutex
      .run(key, async () => (signal.aborted ? undefined : task()))
      .catch((error) => {
        // Channels that are hidden from the bot, or deleted, are common and need no warning.
        const level = error instanceof DiscordAPIError && [403, 404].includes(error.status) ? 'debug' : 'warn';
        if (!signal.aborted) log[level](`Could not read Discord ${key}: ${messageOf(error)}`);
      });
  }

  async function contextOf({ type, id }: Chat): Promise<ChatContext> {
    return type === 'dm' ? dmContext(client, id) : serverContext(client, id);
  }

  /** A deletion in a DM names only the channel, so its person has to be asked for. */
  async function chatAt(channelId: string, isDm: boolean): Promise<Chat> {
    if (!isDm) return { type: 'group', id: channelId };
    const { recipients } = (await client.rest.get(Routes.channel(channelId))) as APIDMChannel;
    return { type: 'dm', id: String(recipients?.[0]?.id) };
  }

  async function forward({ type, id }: Chat, messages: DiscordMessage[]): Promise<void> {
    let context: ChatContext | undefined;
    for (const message of messages) {
      try {
        context ??= await contextOf({ type, id });
        // This waits for a join of the server that is still being read, which has to be stored first.
        await mutex.run(`server ${context.address.server}`, async () => {});
        const event = toInbound(message, context);
        if (event) queue.post(event);
      } catch (error) {
        // What a lost connection cut short is read again by the next one.
        if (signal.aborted) return;
        const address = context?.address ?? { platform, type, chat: id, server: message.guild_id };
        queue.post(toFault(message, { address, botId: client.user.id }, error));
      }
    }
  }

  async function catchUp(key: string): Promise<void> {
    const gap = gaps.get(key);
    if (!gap) return;
    gaps.delete(key);
    await inOrder(key, async () => forward(gap, (await readGap(client.rest, gap)).filter(isFromPerson)));
  }

  function join(guild: Guild): void {
    void inOrder(`server ${guild.id}`, async () => queue.post({ ...(await joinOf(guild)), advice: joinAdvice }));
  }

  const awaySince = known.reduce((time, chat) => Math.max(time, chat.lastMessageAt), Date.now() - oldestBackfillMs);
  for (const guild of client.guilds.cache.values()) if (guild.joinedTimestamp > awaySince) join(guild);
  const ofType = (type: Gap['type']): Gap[] => [...gaps.values()].filter((gap) => gap.type === type);
  const due = [...ofType('group'), ...ofType('dm').slice(0, maxEagerDmBackfills)];
  void pLimit(parallelBackfills).map(due.map(chatKey), catchUp);

  return {
    join,
    edit(message) {
      // Discord also reports an update when it adds a link's preview, or when a message is pinned.
      if (!message.edited_timestamp || !message.author || !isFromPerson(message)) return;
      const chat = chatOf(message);
      void inOrder(chatKey(chat), async () => {
        const event = toEdit(message, await contextOf(chat));
        if (event) queue.post(event);
      });
    },
    remove({ channel_id: channelId, guild_id: guildId }, ids) {
      void inOrder(`deletion in ${channelId}`, async () => {
        const chat = await chatAt(channelId, !guildId);
        await inOrder(chatKey(chat), async () => {
          const { address } = await contextOf(chat);
          queue.post({ type: 'inbound:deletion', key: `deletion:${ids[0]}:${ids.length}`, address, ids });
        });
      });
    },
    message(message) {
      if (!isFromPerson(message)) return;
      const chat = chatOf(message);
      // A chat with a new message is backfilled at once, ahead of the others.
      void catchUp(chatKey(chat));
      void inOrder(chatKey(chat), () => forward(chat, [message]));
    },
  };
}

/** The log is closed to a bot without View Audit Log, and then nobody is known. */
async function whoAdded({ client, id }: Guild): Promise<Person | undefined> {
  const query = new URLSearchParams({ action_type: String(AuditLogEvent.BotAdd), limit: '10' });
  const request = client.rest.get(Routes.guildAuditLog(id), { query }) as Promise<RESTGetAPIAuditLogResult>;
  const log = await request.catch(() => undefined);
  const entry = log?.audit_log_entries.find(({ target_id }) => target_id === client.user.id);
  const user = log?.users.find((each) => each.id === entry?.user_id);
  return user && personOf(user);
}

/** A server is not a chat, so its join is addressed to the channel where a greeting belongs. */
function greetingChannel(guild: Guild): string {
  const { me } = guild.members;
  const texts = guild.channels.cache.filter((channel) => channel.type === ChannelType.GuildText);
  const writable = texts.filter((channel) => me && channel.permissionsFor(me).has(['ViewChannel', 'SendMessages']));
  return (writable.get(guild.systemChannelId ?? '') ?? writable.first() ?? texts.first() ?? guild).id;
}

async function joinOf(guild: Guild): Promise<InboundJoin> {
  return {
    type: 'inbound:join',
    key: `join:${guild.id}:${guild.joinedTimestamp}`,
    address: { platform, type: 'group', chat: greetingChannel(guild), server: guild.id },
    chatTitle: guild.name,
    by: await whoAdded(guild),
  };
}
