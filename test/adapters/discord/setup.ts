import { expect, onTestFinished } from 'vitest';
import { createDiscordAdapter } from '../../../src/adapters/discord/adapter.ts';
import type { Address } from '../../../src/chat.ts';
import { startDiscord } from '../../standins/discord.ts';
import type { Room } from '../../standins/platform.ts';
import { createFakeHost } from '../fake-host.ts';

export const alice = { id: '1001', name: 'Alice', handle: 'alice' };
export const bob = { id: '1002', name: 'Bob', handle: 'bob' };
export const channel: Room = { type: 'group', id: '100200', title: 'general' };
export const thread: Room = { ...channel, thread: '100777', title: 'plans' };
export const dm: Room = { type: 'dm', id: alice.id };
export const inChannel: Address = { platform: 'discord', type: 'group', chat: '100200', server: '500' };
export const inDm: Address = { platform: 'discord', type: 'dm', chat: alice.id };

export async function prepare() {
  const discord = await startDiscord();
  discord.placeInServer(channel, '500');
  onTestFinished(async () => {
    await discord.close();
    expect(discord.violations).toEqual([]);
  });
  const gateway = createFakeHost();
  const config = discord.adapterConfig.discord;
  /** As a new process would. */
  async function start() {
    const stop = gateway.run(createDiscordAdapter(config));
    await gateway.becomes('up');
    return stop;
  }
  return { discord, gateway, config, start };
}

export async function connected() {
  const prepared = await prepare();
  return { ...prepared, stop: await prepared.start() };
}
