import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createDiscordAdapter, identifyPauseMs } from '../../../src/adapters/discord/adapter.ts';
import { checkDiscord } from '../../../src/adapters/discord/check.ts';
import { UserError } from '../../../src/util/errors.ts';
import { eventually } from '../fake-host.ts';
import { alice, channel, connected, dm, prepare } from './setup.ts';

// Only waiting can show that nothing happens. This is longer than both the library's first retry and ours.
const longerThanARetry = () => sleep(1600);

test('close code 4014 names the intent and is not tried again', async () => {
  const { discord, gateway, config } = await prepare();
  discord.knobs.refuseIdentify = 4014;
  gateway.run(createDiscordAdapter(config));
  await gateway.becomes('down');
  await longerThanARetry();
  expect(gateway.health.at(-1)?.detail).toMatch(/Message Content Intent.*Turn it on/);
  expect(discord.gateway.counts.identifies).toBe(1);
});

test('a wrong token gives the cure and is not tried again', async () => {
  const { discord, gateway, config } = await prepare();
  gateway.run(createDiscordAdapter({ ...config, token: 'wrong' }));
  await gateway.becomes('down');
  await longerThanARetry();
  expect(gateway.health.at(-1)?.detail).toContain('Reset Token');
  expect(discord.calls('GET /applications/@me')).toBe(1);
});

test('without the content intent mentions still work, and health and joins carry the cure', async () => {
  const { discord, gateway, start } = await prepare();
  discord.knobs.contentIntent = false;
  await start();
  discord.addBot(alice, channel);
  discord.say(alice, channel, 'hidden');
  await gateway.message(discord.say(alice, channel, '@bot heard'));
  const cure = expect.stringContaining('Message Content Intent');
  expect(gateway.events()).toMatchObject([{ advice: { en: cure } }, { text: 'heard' }]);
  expect(gateway.health.at(-1)?.detail).toEqual(cure);
});

test('a short break is resumed without an identify', async () => {
  const { discord, gateway } = await connected();
  discord.gateway.disconnect();
  await gateway.message(discord.say(alice, dm, 'during the break'));
  await gateway.becomes('up');
  expect(discord.gateway.counts).toEqual({ identifies: 1, resumes: 1 });
});

test('a lost session is replaced, and what it missed is backfilled', async () => {
  const { discord, gateway } = await connected();
  await gateway.message(discord.say(alice, dm, 'before'));
  discord.gateway.disconnect({ forget: true });
  await gateway.message(discord.say(alice, dm, 'during the break'));
  expect(discord.gateway.counts.identifies).toBe(2);
  await eventually(() => expect(discord.gateway.openSockets()).toBe(1));
});

test('stopping during a break leaves no connection behind', async () => {
  const { discord, gateway, stop } = await connected();
  discord.gateway.disconnect();
  await gateway.becomes('connecting');
  await stop();
  await longerThanARetry();
  expect(discord.gateway.openSockets()).toBe(0);
});

test('an outage at the start is waited out', async () => {
  const { discord, gateway, start } = await prepare();
  discord.fail({ route: 'GET /applications/@me', status: 503 });
  await start();
  expect(gateway.health).toContainEqual({ state: 'down', detail: expect.stringContaining('cannot be reached') });
});

test('with few identifies left it waits and says why', async () => {
  const { discord, gateway, config } = await prepare();
  discord.knobs.identifiesLeft = 3;
  gateway.run(createDiscordAdapter(config));
  await gateway.becomes('down');
  expect(gateway.health.at(-1)?.detail).toContain('only 3 more logins');
  expect(discord.gateway.counts.identifies).toBe(0);
});

test('a restart every second for a day stays within the identify limit', () => {
  let remaining = 1000;
  for (let reset_after = 86_400_000; reset_after > 0; reset_after -= 1000) {
    reset_after -= identifyPauseMs({ total: 1000, remaining, reset_after, max_concurrency: 1 });
    if (reset_after > 0) remaining--;
  }
  expect(remaining).toBeGreaterThanOrEqual(0);
  expect(remaining).toBeLessThan(100);
});

test('the check gives name, invite link and intent, however token and address were pasted', async () => {
  const { discord, config } = await prepare();
  expect(await checkDiscord({ token: ` Bot ${config.token}\n`, apiRoot: `${config.apiRoot}/v10/` })).toMatchObject({
    name: 'errand',
    inviteLink: expect.stringMatching(/client_id=9000&scope=bot\+applications\.commands&permissions=\d+$/),
    contentIntent: true,
  });
  discord.knobs.contentIntent = false;
  expect((await checkDiscord(config)).contentIntent).toBe(false);
  await expect(checkDiscord({ ...config, token: 'wrong' })).rejects.toThrow(UserError);
});
