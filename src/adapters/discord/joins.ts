import { AuditLogEvent, ChannelType, type Guild, type RESTGetAPIAuditLogResult, Routes } from 'discord.js';
import type { Person } from '../../chat.ts';
import type { InboundJoin } from '../adapter.ts';
import { personOf, platform } from './translate.ts';

/** The log is closed to a bot without View Audit Log, and then nobody is known. */
async function whoAdded({ client, id }: Guild): Promise<Person | undefined> {
  const query = new URLSearchParams({ action_type: String(AuditLogEvent.BotAdd), limit: '10' });
  const request = client.rest.get(Routes.guildAuditLog(id), { query }) as Promise<RESTGetAPIAuditLogResult>;
  const log = await request.catch(() => undefined);
  const entry = log?.audit_log_entries.find(({ target_id }) => target_id === client.user.id);
  const user = log?.users.find((each) => each.id === entry?.user_id);
  return user && personOf(user);
}

/** A server is no window, so its join is addressed to the channel where a greeting belongs. */
function greetingChannel(guild: Guild): string {
  const { me } = guild.members;
  const texts = guild.channels.cache.filter((channel) => channel.type === ChannelType.GuildText);
  const writable = texts.filter((channel) => me && channel.permissionsFor(me).has(['ViewChannel', 'SendMessages']));
  return (writable.get(guild.systemChannelId ?? '') ?? writable.first() ?? texts.first() ?? guild).id;
}

export async function joinOf(guild: Guild): Promise<InboundJoin> {
  return {
    type: 'inbound:join',
    key: `join:${guild.id}:${guild.joinedTimestamp}`,
    address: { platform, type: 'group', chat: greetingChannel(guild), server: guild.id },
    chatTitle: guild.name,
    by: await whoAdded(guild),
  };
}
