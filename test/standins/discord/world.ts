// The servers, channels and messages of the stand-in, and the payloads that describe them.
import type { Account, Room, Seen } from '../platform.ts';
import { Refusal } from './rules.ts';

export const bot = { id: '9000', username: 'errand', global_name: null, discriminator: '0', bot: true };
const botRole = '9001';

export interface Post {
  payload: { id: string; content: string; author: ReturnType<typeof userOf> | typeof bot } & Record<string, unknown>;
  /** Present on the bot's own messages. */
  seen?: Seen & { content: string };
}

export interface Channel {
  id: string;
  room: Room;
  guild?: Guild;
  posts: Map<string, Post>;
  lastMessageId?: string;
  /** An archived thread is not announced when the bot connects. */
  archived?: boolean;
}

export interface Guild {
  id: string;
  name: string;
  joinedAt: Date;
  addedBy?: Account;
}

export function userOf({ id, name, handle }: Account) {
  return { id, username: handle ?? `user${id}`, global_name: name, discriminator: '0' };
}

export function createWorld(dispatch: (event: string, payload: unknown) => void, knobs: { readsHistory: boolean }) {
  const accounts = new Map<string, Account>();
  const guilds = new Map<string, Guild>();
  const channels = new Map<string, Channel>();
  const dms = new Map<string, Channel>();
  const serverOf = new Map<string, string>();
  let newestId = 0n;

  function snowflake() {
    const now = BigInt(Date.now() - 1_420_070_400_000) << 22n;
    newestId = now > newestId ? now : newestId + 1n;
    return String(newestId);
  }

  function channelPayload({ id, room, guild, lastMessageId, archived = false }: Channel) {
    const common = { id, last_message_id: lastMessageId ?? null };
    if (!guild)
      return { ...common, type: 1, recipients: [userOf(accounts.get(room.id) ?? { ...room, name: room.id })] };
    const inGuild = { ...common, guild_id: guild.id, name: room.title ?? `channel-${id}` };
    return room.thread
      ? { ...inGuild, type: 11, parent_id: room.id, thread_metadata: { archived, locked: false } }
      : { ...inGuild, type: 0, position: 0, permission_overwrites: [] };
  }

  function guildPayload(guild: Guild) {
    const own = [...channels.values()].filter((channel) => channel.guild === guild && !channel.archived);
    const joined_at = guild.joinedAt.toISOString();
    return {
      id: guild.id,
      name: guild.name,
      unavailable: false,
      joined_at,
      channels: own.filter(({ room }) => !room.thread).map(channelPayload),
      threads: own.filter(({ room }) => room.thread).map(channelPayload),
      roles: [
        { id: guild.id, name: '@everyone', permissions: String(1024 + 2048 + (knobs.readsHistory ? 65_536 : 0)) },
        { id: botRole, name: bot.username, permissions: '0', managed: true, tags: { bot_id: bot.id } },
      ],
      members: [{ user: bot, roles: [botRole], joined_at }],
    };
  }

  function add(id: string, room: Room, guild?: Guild) {
    const channel: Channel = { id, room, guild, posts: new Map() };
    channels.set(id, channel);
    return channel;
  }

  function find(room: Room) {
    return room.type === 'dm' ? dms.get(room.id) : channels.get(room.thread ?? room.id);
  }

  /** Makes the room on first use. Its server is one that the bot joined long ago, unless `addedBy` says otherwise. */
  function open(room: Room, addedBy?: Account): Channel {
    const existing = find(room);
    if (existing) return existing;
    if (room.type === 'dm') {
      const channel = add(snowflake(), room);
      dms.set(room.id, channel);
      return channel;
    }
    if (room.thread) {
      const thread = add(room.thread, room, open({ ...room, thread: undefined }, addedBy).guild);
      dispatch('THREAD_CREATE', channelPayload(thread));
      return thread;
    }
    const id = serverOf.get(room.id) ?? room.id;
    const known = guilds.get(id);
    const guild = known ?? {
      id,
      name: room.title ?? `server-${id}`,
      joinedAt: new Date(addedBy ? Date.now() : 0),
      addedBy,
    };
    guilds.set(id, guild);
    const channel = add(room.id, room, guild);
    if (known) dispatch('CHANNEL_CREATE', channelPayload(channel));
    else dispatch('GUILD_CREATE', guildPayload(guild));
    return channel;
  }

  function channel(id: string) {
    const found = channels.get(id);
    if (!found) throw new Refusal(404, 10003, 'Unknown Channel');
    return found;
  }

  return { accounts, guilds, serverOf, snowflake, channelPayload, guildPayload, find, open, channel };
}
