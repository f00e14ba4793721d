// Whether someone can read a channel today. Being in its server is not enough, since roles decide who sees a channel.
import {
  type APIGuild,
  type APIGuildMember,
  type APITextChannel,
  type APIThreadChannel,
  ChannelType,
  DiscordAPIError,
  PermissionFlagsBits,
  type REST,
  RESTJSONErrorCodes,
  Routes,
} from 'discord.js';
import type { Address } from '../../chat.ts';
import type { Membership } from '../adapter.ts';

const { Administrator, ViewChannel, ReadMessageHistory } = PermissionFlagsBits;
const reading = ViewChannel | ReadMessageHistory;

const union = (flags: readonly string[]): bigint => flags.reduce((all, each) => all | BigInt(each), 0n);

/** Overwrites apply in this order: everyone's, those of her roles together, and her own. */
export function canRead(
  guild: Pick<APIGuild, 'id' | 'owner_id' | 'roles'>,
  { permission_overwrites: overwrites = [] }: Pick<APITextChannel, 'permission_overwrites'>,
  account: string,
  roles: readonly string[],
): boolean {
  const held = guild.roles.filter(({ id }) => id === guild.id || roles.includes(id));
  let flags = union(held.map(({ permissions }) => permissions));
  if (guild.owner_id === account || flags & Administrator) return true;
  for (const ids of [[guild.id], roles, [account]]) {
    const layer = overwrites.filter(({ id }) => ids.includes(id));
    flags = (flags & ~union(layer.map(({ deny }) => deny))) | union(layer.map(({ allow }) => allow));
  }
  return (flags & reading) === reading;
}

export async function membershipOf(
  rest: REST,
  { server, chat, thread }: Address,
  account: string,
): Promise<Membership> {
  if (!server) throw new Error('The channel belongs to no server.');
  try {
    const member = (await rest.get(Routes.guildMember(server, account))) as APIGuildMember;
    const guild = (await rest.get(Routes.guild(server))) as APIGuild;
    const channel = (await rest.get(Routes.channel(chat))) as APITextChannel;
    if (!canRead(guild, channel, account, member.roles)) return { isMember: false };
    if (thread && ((await rest.get(Routes.channel(thread))) as APIThreadChannel).type === ChannelType.PrivateThread)
      await rest.get(Routes.threadMembers(thread, account));
    return { isMember: true, joinedAt: Date.parse(member.joined_at ?? '') || undefined };
  } catch (error) {
    if (error instanceof DiscordAPIError && error.code === RESTJSONErrorCodes.UnknownMember) return { isMember: false };
    throw error;
  }
}
