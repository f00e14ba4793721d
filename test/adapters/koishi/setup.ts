import { tmpdir } from 'node:os';
import { expect, onTestFinished } from 'vitest';
import { createKoishiAdapters } from '../../../src/adapters/koishi/adapter.ts';
import type { Address } from '../../../src/chat.ts';
import { startOneBot } from '../../standins/onebot.ts';
import type { Room } from '../../standins/platform.ts';
import { createFakeHost } from '../fake-host.ts';

export const alice = { id: '1001', name: 'Alice' };
export const group: Room = { type: 'group', id: '100200', title: 'Friends' };
export const dm: Room = { type: 'dm', id: alice.id };
export const inGroup: Address = { platform: 'onebot', type: 'group', chat: group.id };
export const inDm: Address = { platform: 'onebot', type: 'dm', chat: alice.id };

/** `options` override those that the stand-in suggests for the plugin. */
export async function started({ reverse = false, options = {} } = {}) {
  const qq = await startOneBot({ reverse });
  onTestFinished(async () => {
    await qq.close();
    expect(qq.violations).toEqual([]);
  });
  const merged = Object.entries({ ...qq.adapterConfig.koishi.plugins['adapter-onebot'], ...options });
  const link = Object.fromEntries(merged.filter(([, value]) => value !== undefined));
  const [adapter = expect.fail('No adapter')] = await createKoishiAdapters(
    { plugins: { 'adapter-onebot': link } },
    tmpdir(),
  );
  const gateway = createFakeHost();
  return { qq, link, adapter, gateway, stop: gateway.run(adapter) };
}

export async function connected(how?: Parameters<typeof started>[0]) {
  const bot = await started(how);
  await bot.gateway.becomes('up');
  return bot;
}
