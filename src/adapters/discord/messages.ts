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
import type { Person } from '../../chat.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import type { AdapterHost, InboundJoin, KnownChat } from '../adapter.ts';
import { awaySince, Backfill, type ChatPlace, chatKey } from '../backfill.ts';
import type { RetryQueue } from '../retry-queue.ts';
import { gapsIn, readGap } from './backfill.ts';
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

export interface Receiver {
  message(message: DiscordMessage): void;
  edit(message: DiscordMessage): void;
  remove(where: { channel_id: string; guild_id?: string }, ids: string[]): void;
  join(guild: Guild): void;
}

interface Options {
  queue: RetryQueue;
  host: AdapterHost;
  /** The known chats, read before this connection stored anything. */
  known: KnownChat[];
  joinAdvice?: Text;
  signal: AbortSignal;
}

function chatOf({ guild_id, channel_id, author }: DiscordMessage): ChatPlace {
  return guild_id ? { type: 'group', chat: channel_id } : { type: 'dm', chat: author.id };
}

export function startReceiving(client: Client<true>, { queue, host, known, joinAdvice, signal }: Options): Receiver {
  const mutex = new KeyedMutex();

  function inOrder(key: string, task: () => Promise<void>): Promise<void> {
    return mutex
      .run(key, async () => (signal.aborted ? undefined : task()))
      .catch((error) => {
        // Channels that are hidden from the bot, or deleted, are common and need no warning.
        const level = error instanceof DiscordAPIError && [403, 404].includes(error.status) ? 'debug' : 'warn';
        if (!signal.aborted) host.log[level](`Could not read Discord ${key}: ${messageOf(error)}`);
      });
  }

  async function contextOf({ type, chat, thread }: ChatPlace): Promise<ChatContext> {
    return type === 'dm' ? dmContext(client, chat) : serverContext(client, thread ?? chat);
  }

  /** A deletion in a DM names only the channel, so its person has to be asked for. */
  async function chatAt(channelId: string, isDm: boolean): Promise<ChatPlace> {
    if (!isDm) return { type: 'group', chat: channelId };
    const { recipients } = (await client.rest.get(Routes.channel(channelId))) as APIDMChannel;
    return { type: 'dm', chat: String(recipients?.[0]?.id) };
  }

  async function postMessages(chat: ChatPlace, messages: DiscordMessage[]): Promise<void> {
    let context: ChatContext | undefined;
    for (const message of messages) {
      try {
        context ??= await contextOf(chat);
        // This waits for a join of the server that is still being read, which has to be stored first.
        await mutex.run(`server ${context.address.server}`, async () => {});
        const event = toInbound(message, context);
        if (event) queue.post(event);
      } catch (error) {
        // What a lost connection cut short is read again by the next one.
        if (signal.aborted) return;
        const address = context?.address ?? { platform, server: message.guild_id, ...chat };
        queue.post(toFault(message, { address, botId: client.user.id }, error));
      }
    }
  }

  async function postEdit(chat: ChatPlace, message: DiscordMessage): Promise<void> {
    const event = toEdit(message, await contextOf(chat));
    if (event) queue.post(event);
  }

  async function postDeletion(chat: ChatPlace, ids: string[]): Promise<void> {
    const { address } = await contextOf(chat);
    queue.post({ type: 'inbound:deletion', key: `deletion:${ids[0]}:${ids.length}`, address, ids });
  }

  function join(guild: Guild): void {
    void inOrder(`server ${guild.id}`, async () => queue.post({ ...(await joinOf(guild)), advice: joinAdvice }));
  }

  // Corrections go first, so that no missed message is answered from words that are gone.
  const backfill = new Backfill((gap) =>
    inOrder(chatKey(gap.address), async () => {
      const { said = [], edited = [], deleted = [] } = (await readGap(client, host, gap)) ?? {};
      if (deleted.length > 0) await postDeletion(gap.address, deleted);
      for (const message of edited.filter(isFromPerson)) await postEdit(gap.address, message);
      await postMessages(gap.address, said.filter(isFromPerson));
    }),
  );
  const since = awaySince(known);
  for (const guild of client.guilds.cache.values()) if (guild.joinedTimestamp > since) join(guild);
  backfill.add(gapsIn(client, known));

  return {
    join,
    edit(message) {
      // Discord also reports an update when it adds a link's preview, or when a message is pinned.
      if (!message.edited_timestamp || !message.author || !isFromPerson(message)) return;
      const chat = chatOf(message);
      void inOrder(chatKey(chat), () => postEdit(chat, message));
    },
    remove({ channel_id: channelId, guild_id: guildId }, ids) {
      void inOrder(`deletion in ${channelId}`, async () => {
        const chat = await chatAt(channelId, !guildId);
        await inOrder(chatKey(chat), () => postDeletion(chat, ids));
      });
    },
    message(message) {
      if (!isFromPerson(message)) return;
      const chat = chatOf(message);
      void backfill.fill(chat);
      void inOrder(chatKey(chat), () => postMessages(chat, [message]));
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
