import { expect, test } from 'vitest';
import { discordTexts } from '../../../src/adapters/discord/texts.ts';
import { eventually } from '../fake-host.ts';
import { alice, bob, channel, connected, dm, inChannel, inDm, thread } from './setup.ts';

async function withMenu() {
  const bot = await connected();
  await eventually(() => expect(bot.discord.commands()).not.toEqual([]));
  return bot;
}

test('slash commands arrive as the line that a person would have typed', async () => {
  const { discord, gateway } = await withMenu();
  expect(discord.commands().map(({ name }) => name)).toEqual(['status', 'level', 'session']);
  await discord.slash(bob, dm, 'session show').settled;
  await discord.slash(alice, thread, 'session set', { value: 'local/qwen3', key: 'model' }).settled;
  await discord.slash(alice, channel, 'level', { arguments: '<@1002> 1' }).settled;
  expect(gateway.messages()).toMatchObject([
    { text: '/session', mentionsBot: true },
    { text: '/session.set model local/qwen3', address: { ...inChannel, thread: thread.thread } },
    { text: '/level @Bob 1', mentions: [{ id: 'discord:1002' }], sender: { id: 'discord:1001' } },
  ]);
});

test('setting keys are completed, within the 25 that Discord takes', async () => {
  const { discord } = await withMenu();
  expect(await discord.complete(alice, dm, 'session set', 'key', 'mo')).toEqual(['model', 'mode']);
  expect(await discord.complete(alice, dm, 'session set', 'key', '')).toHaveLength(25);
});

test('a slow command is deferred first, and is not left thinking', async () => {
  const { discord, gateway } = await withMenu();
  let release = () => {};
  gateway.store.gate = new Promise((resolve) => {
    release = resolve;
  });
  const outcome = discord.slash(alice, dm, 'status', {}, 'zh-CN');
  await eventually(() => expect(outcome).toMatchObject({ thinking: true, ephemeral: true }));
  await outcome.settled;
  expect(outcome).toMatchObject({ thinking: false, texts: [discordTexts.delayed.zh] });
  release();
  await eventually(() => expect(outcome.texts.at(-1)).toBe(discordTexts.received.zh));
});

test('a command that is still unstored when Errand stops is told so', async () => {
  const { discord, gateway, stop } = await withMenu();
  gateway.store.broken = true;
  const outcome = discord.slash(alice, dm, 'status', {}, 'zh-CN');
  await eventually(() => expect(gateway.store.refusals).toBeGreaterThan(0));
  await stop();
  await eventually(() => expect(outcome.texts.at(-1)).toBe(discordTexts.notReceived.zh));
});

test('each press is its own event, and the answer goes to whoever pressed', async () => {
  const { discord, gateway } = await connected();
  expect(await discord.press(alice, dm, '42', 'approve:1')).toBe('Pressed approve:1');
  await discord.press(alice, dm, '42', 'approve:1');
  const press = { type: 'inbound:press', address: inDm, sender: { id: 'discord:1001' }, data: 'approve:1' };
  expect(gateway.events()).toMatchObject([press, press]);
});
