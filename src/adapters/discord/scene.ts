import type { Client } from 'discord.js';
import { dmAddress, platform, type Scene } from './translate.ts';

export function dmScene(client: Client<true>, userId: string): Scene {
  return { address: dmAddress(userId), botId: client.user.id, nameOf: () => undefined };
}

/** Asks Discord only about a channel that is not cached, such as a thread that was archived. */
export async function serverScene(client: Client<true>, channelId: string): Promise<Scene> {
  const channel = await client.channels.fetch(channelId);
  if (!channel || channel.isDMBased()) throw new Error(`Channel ${channelId} is in none of the bot's servers.`);
  const { guild } = channel;
  const window =
    channel.isThread() && channel.parentId ? { chat: channel.parentId, thread: channel.id } : { chat: channel.id };
  return {
    address: { platform, type: 'group', ...window, server: guild.id },
    chatTitle: `${guild.name} #${channel.name}`,
    botId: client.user.id,
    botRoleId: guild.roles.botRoleFor(client.user)?.id,
    nameOf: (id) => (guild.roles.cache.get(id) ?? guild.channels.cache.get(id))?.name.replace(/^@/, ''),
  };
}
