import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { createOutbound } from '../../src/adapters/discord/outbound.ts';
import { createTelegramAdapter } from '../../src/adapters/telegram/adapter.ts';
import { dmOf } from '../../src/chat.ts';
import { RetryPolicy } from '../../src/gateway/outbound/retry-policy.ts';
import { send } from '../../src/session/outbox.ts';
import { minuteMs } from '../../src/util/time.ts';
import { connected, dm, inDm } from '../adapters/koishi/setup.ts';
import { call, openWorld, until } from '../kit/index.ts';
import { freePort } from '../kit/ports.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';

const upload = { text: '', file: { name: 'a.txt', text: 'a' } };
const inDoubt = { error: expect.stringContaining('may have arrived') };

test('on QQ, an upload may outlast the time for an answer, and keeps its connection', async () => {
  const { qq, adapter, gateway } = await connected({ options: { responseTimeout: 400 } });
  qq.knobs.uploadsWaitFor = sleep(1300);
  await adapter.send(inDm, (await adapter.split(upload))[0], 'n');
  expect(qq.seen(dm)).toHaveLength(1);
  expect(gateway.health.map(({ state }) => state)).not.toContain('down');
});

test('on Discord, an upload has a deadline of its own, and is not repeated after it', async () => {
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  const sendWithin = (uploadMs: number) => {
    discord.fail({ route: 'POST /channels/*/messages', until: sleep(1500) });
    const outbound = createOutbound(discord.adapterConfig.discord, { callMs: 1000, uploadMs });
    return outbound.send(dmOf('discord:1001'), { content: '', file: upload.file }, `n${uploadMs}`);
  };
  await sendWithin(minuteMs);
  expect(discord.seen(dm)).toHaveLength(1);
  await expect(sendWithin(100)).rejects.toMatchObject({ failure: { kind: 'unconfirmed' } });
});

test.each([
  { retcode: 1200, message: 'Timeout: NTEvent' },
  { retcode: 1200 },
  { retcode: 200, message: '发送超时' },
  { retcode: 1 },
])('on QQ, each piece of a reply is posted once though it is answered with %j', async (answer) => {
  const parts = ['a', 'b'].map((letter) => letter.repeat(2000));
  const { alice, group, platform, bot } = await openWorld({ platform: startOneBot, model: () => parts.join('\n\n') });
  platform.knobs.answering.set('send_group_msg', answer);
  await alice.in(group).asks('@bot hello');
  expect(group.texts).toEqual(parts);
  expect(await bot.rows('SELECT error FROM outbox')).toEqual([inDoubt]);
});

test('on Telegram, a reply whose receipt is lost is posted once, and a card twice at most', async () => {
  const { owner, platform, bot } = await openWorld();
  platform.fail('sendMessage', { with: 'drop', times: 1 });
  expect(await owner.dm.asks('one')).toBe('You said: one');
  expect(await bot.rows('SELECT error FROM outbox')).toEqual([inDoubt]);

  platform.fail('sendMessage', { with: 'drop', times: 1 });
  await owner.dm.asks(call('ask_user', { question: 'Go on?' }));
  await owner.dm.sees('Go on?', { times: 2 });
  await owner.dm.card('Go on?').quote('surely');
  await owner.dm.sees('answered: "surely"', { times: 1 });
});

test.each([{ text: 'hi' }, upload])('%j is tried again if it never reached Telegram', async (message) => {
  const adapter = createTelegramAdapter({ token: '1:a', apiRoot: `http://127.0.0.1:${await freePort()}` });
  await expect(adapter.send(dmOf('telegram:1'), message, 'n')).rejects.toMatchObject({ failure: { kind: 'retry' } });
});

test('a send that keeps failing lets later replies by, and is then listed as failed', async () => {
  const { owner, platform, bot } = await openWorld();
  await owner.dm.asks('hello');
  platform.fail('sendDocument', { with: { code: 500 } });
  await bot.core.store.commit(send(dmOf(owner.id), upload));
  await owner.dm.says('later');
  await until(() => (platform.calls.sendDocument ?? 0) > 1, 'a second try');
  bot.clock.jump(minuteMs);
  await owner.dm.sees('You said: later', { times: 1 });
  expect(await bot.rows('SELECT error FROM outbox')).toEqual([{ error: expect.stringContaining('500') }]);
});

test('an outage of any length gives nothing up, and keeps the order', () => {
  const retries = new RetryPolicy();
  for (let minute = 0; minute < 1000; minute++) {
    retries.recordFailure(1, minute * minuteMs, minute * minuteMs);
    retries.recordOutage();
    expect([retries.shouldGiveUp(1), retries.skipThrough]).toEqual([false, 0]);
  }
});
