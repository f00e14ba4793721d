import { tmpdir } from 'node:os';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createOutbound } from '../../src/adapters/discord/outbound.ts';
import { loadAdapter } from '../../src/adapters/load.ts';
import { createTerminalAdapter } from '../../src/adapters/terminal/adapter.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';
import { startTelegram } from '../standins/telegram.ts';
import { createFakeHost, deliver, eventually } from './fake-host.ts';

const ada = { id: '1001', name: 'Ada', handle: 'ada' };
const dm = { type: 'dm', id: ada.id };

test.each([
  ['Telegram', startTelegram],
  ['Discord', startDiscord],
  ['OneBot', () => startOneBot({ reverse: false })],
  ['reverse OneBot', () => startOneBot({ reverse: true })],
])('the %s adapter receives and sends again after it was stopped', async (_name, start) => {
  const platform = await start();
  onTestFinished(() => platform.close());
  const gateway = createFakeHost();
  const config = { dir: tmpdir(), values: { adapters: platform.adapterConfig } };
  const [adapter] = await loadAdapter(Object.keys(config.values.adapters)[0], config, gateway.host.log);

  for (const text of ['one', 'two']) {
    const stop = gateway.run(adapter);
    await gateway.becomes('up');
    const { address } = await gateway.message(platform.say(ada, dm, text));
    await deliver(adapter, address, { text });
    await stop();
  }

  expect(gateway.texts()).toEqual(['one', 'two']);
  expect(platform.seen(dm).map(({ text }) => text)).toEqual(['one', 'two']);
  expect(platform.violations).toEqual([]);
});

test('the terminal lets go of its input when it stops, and reads each line once after a restart', async () => {
  const input = new PassThrough();
  const adapter = createTerminalAdapter({ input, output: new PassThrough(), onExit() {} });
  const gateway = createFakeHost();

  for (const text of ['one', 'two']) {
    const stop = gateway.run(adapter);
    input.write(`${text}\n`);
    await eventually(() => expect(gateway.texts()).toContain(text));
    await stop();
    expect(input.listenerCount('data')).toBe(0);
  }

  expect(gateway.texts()).toEqual(['one', 'two']);
});

test("closing Discord's outbound side clears its timers", async () => {
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const outbound = createOutbound(discord.adapterConfig.discord);
  discord.say(ada, dm, 'hello');

  await outbound.typing({ platform: 'discord', type: 'dm', chat: ada.id });
  expect(vi.getTimerCount()).toBeGreaterThan(0);
  outbound.close();
  expect(vi.getTimerCount()).toBe(0);
});
