import fc from 'fast-check';
import type { Update } from 'grammy/types';
import { describe, expect, test } from 'vitest';
import type { Inbound, InboundMessage } from '../../src/adapters/adapter.ts';
import { checkTelegram } from '../../src/adapters/telegram/check.ts';
import { Batcher, batchLimit } from '../../src/adapters/telegram/poll.ts';
import { UserError } from '../../src/util/errors.ts';
import { ada, bo, dm, group, openTelegram, start, startBot, until } from './telegram-kit.ts';

const photo = { kind: 'image', name: 'a.jpg', mediaType: 'image/jpeg', content: Buffer.from('jpeg') } as const;
const textsOf = (events: Inbound[]) => events.map((event) => (event as InboundMessage).text);

describe('nothing is confirmed before it is stored', () => {
  test('a whole batch is emitted at once; killed before it is stored, it comes again under the same keys', async () => {
    const telegram = await openTelegram();
    for (const text of ['one', 'two', 'three']) telegram.say(ada, dm, text);
    const fetched: Inbound[] = [];
    const emit = (event: Inbound) =>
      new Promise<never>((_resolve, reject) => fetched.push(event) && deaths.push(reject));
    const deaths: ((error: Error) => void)[] = [];
    const first = startBot(telegram, { host: { emit } });
    await until(() => fetched.length === 3);
    const stopped = first.stop();
    for (const die of deaths) die(new Error('killed'));
    await stopped;
    expect(telegram.unconfirmed).toBe(3);

    const second = startBot(telegram);
    await until(() => telegram.unconfirmed === 0);
    expect(second.events).toEqual(fetched);
    expect(new Set(fetched.map(({ key }) => key)).size).toBe(3);
  });

  test('a full disk stops intake and turns health red, and it recovers by itself', async () => {
    const stored: Inbound[] = [];
    let isFull = true;
    const emit = async (event: Inbound) => (isFull ? Promise.reject(new Error('disk full')) : void stored.push(event));
    const { telegram, bot } = await start({ host: { emit } });
    telegram.say(ada, dm, 'keep me');
    await until(() => bot.health.at(-1)?.detail?.includes('disk full'));
    expect(telegram.unconfirmed).toBe(1);
    isFull = false;
    await until(() => telegram.unconfirmed === 0);
    expect(textsOf(stored)).toEqual(['keep me']);
    expect(bot.health.at(-1)?.state).toBe('up');
  });

  test('a backlog of several batches arrives once and in order', async () => {
    const telegram = await openTelegram();
    const texts = Array.from({ length: 250 }, (_, index) => `${index}`);
    for (const text of texts) telegram.say(ada, dm, text);
    const bot = startBot(telegram);
    await until(() => telegram.unconfirmed === 0);
    expect(textsOf(bot.events)).toEqual(texts);
  });

  test('the offset outlasts empty polls, for a server that filters by it and forgets nothing', async () => {
    const { telegram } = await start({ timing: { pollSeconds: 0.001 } });
    telegram.say(ada, dm, 'hi');
    await until(() => telegram.unconfirmed === 0);
    const offsets: number[] = [];
    telegram.fail('getUpdates', { with: 'hang', when: ({ offset }) => offsets.push(offset) > 3 });
    await until(() => offsets.length > 3);
    expect(new Set(offsets)).toEqual(new Set([telegram.nextUpdateId]));
  });

  test('ids that start lower after an idle time are not skipped', async () => {
    const { telegram, bot } = await start({ timing: { pollSeconds: 0.02, keepOffsetMs: 0 } });
    telegram.say(ada, dm, 'before');
    await until(() => telegram.unconfirmed === 0);
    const polls = telegram.calls.getUpdates;
    await until(() => telegram.calls.getUpdates > polls);
    telegram.nextUpdateId -= 500;
    telegram.say(ada, dm, 'after');
    await until(() => telegram.unconfirmed === 0);
    expect(textsOf(bot.events)).toEqual(['before', 'after']);
  });
});

describe('albums', () => {
  test('one that spans polls and a crash is one message; its chat waits, and other chats do not', async () => {
    const { telegram, bot: first } = await start({ timing: { albumQuietMs: 600_000 } });
    const id = telegram.say(ada, group, '@bot compare', { files: [photo], album: 'a' });
    telegram.say(bo, group, 'nice');
    telegram.say(ada, dm, 'elsewhere');
    await first.next();
    await first.stop();
    expect(textsOf(first.events)).toEqual(['elsewhere']);

    telegram.say(ada, group, '', { files: [photo], album: 'a' });
    const second = startBot(telegram);
    await until(() => telegram.unconfirmed === 0);
    expect(second.events).toMatchObject([
      { key: first.events[0].key },
      { id, text: 'compare', mentionsBot: true, attachments: [{ kind: 'image' }, { kind: 'image' }] },
      { text: 'nice' },
    ]);
  });

  test('however updates interleave and polls fall, each album is whole and everything is stored once', () => {
    // Each burst is up to three albums or texts from different chats, dealt out in turn.
    const burst = fc.array(fc.integer({ min: 1, max: 10 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(
      fc.array(burst, { maxLength: 30, size: 'max' }),
      fc.integer({ min: 4, max: 300 }),
      (bursts, perPoll) => {
        const messages = bursts.flatMap((sizes, index) =>
          Array.from({ length: 10 }).flatMap((_, item) =>
            sizes.flatMap((size, chat) =>
              item < size
                ? { chat: { id: chat }, text: `${index}/${chat}`, media_group_id: size > 1 ? `${index}` : undefined }
                : [],
            ),
          ),
        );
        const updates = messages.map((message, id) => ({ update_id: id, message }) as Update);
        const batcher = new Batcher(2);
        const stored: string[] = [];
        for (let now = 1, offset = 0; offset < updates.length; now++) {
          expect(now).toBeLessThan(2000);
          const batch = updates.slice(offset, Math.min(offset + batchLimit, now * perPoll));
          const { groups: ready, heldFrom } = batcher.plan(batch, now, now);
          for (const each of ready) batcher.markStored(each);
          stored.push(...ready.map((each) => `${each[0].message?.text} x${each.length}`));
          offset = heldFrom?.update_id ?? offset + batch.length;
        }
        const sent = bursts.flatMap((sizes, index) => sizes.map((size, chat) => `${index}/${chat} x${size}`));
        for (const chat of ['/0', '/1', '/2']) {
          expect(stored.filter((name) => name.includes(chat))).toEqual(sent.filter((name) => name.includes(chat)));
        }
      },
    );
    fc.assert(property, { seed: 5 });
  });
});

describe('health', () => {
  test.each([
    [{ code: 409, description: 'Conflict: terminated by other getUpdates request' }, 'Another program is polling'],
    [{ code: 409, description: "Conflict: can't use getUpdates method while webhook is active" }, 'deleteWebhook'],
    [{ code: 401, description: 'Unauthorized' }, '@BotFather'],
    [{ code: 502, description: 'Bad Gateway' }, '502'],
    ['drop', 'could not be reached'],
    ['hang', 'no answer in time'],
  ] as const)('a poll that meets %j turns it red with the cure, and then it recovers', async (fault, cure) => {
    const { telegram, bot } = await start({ timing: { pollSeconds: 0.1, deadlineSeconds: 1 } });
    await until(() => bot.health.at(-1)?.state === 'up');
    const lift = telegram.fail('getUpdates', { with: fault });
    await until(() => bot.health.find(({ state, detail }) => state === 'down' && detail?.includes(cure)));
    telegram.say(ada, dm, 'meanwhile');
    lift();
    await until(() => bot.health.at(-1)?.state === 'up' && telegram.unconfirmed === 0);
    expect(textsOf(bot.events)).toEqual(['meanwhile']);
    expect(JSON.stringify([bot.health, bot.logged])).not.toContain(telegram.token);
  });

  test('a second poller causes a conflict, which ends when it stops', async () => {
    const { telegram, bot } = await start();
    await until(() => bot.health.at(-1)?.state === 'up' && telegram.calls.getUpdates === 2);
    const rival = startBot(telegram);
    await until(() => bot.health.some(({ detail }) => detail?.includes('409')));
    await rival.stop();
    telegram.say(ada, dm, 'mine');
    expect(await bot.next()).toMatchObject({ text: 'mine' });
  });

  test('privacy mode is reported at the start, and does hide a mention', async () => {
    const { telegram, bot } = await start({ privacyMode: true });
    telegram.say(ada, group, '@bot hidden');
    telegram.say(ada, group, '/help@bot');
    expect(await bot.next()).toMatchObject({ text: '/help' });
    await until(() => bot.health.length > 1);
    expect(bot.health).toEqual([
      { state: 'connecting' },
      { state: 'up', detail: expect.stringContaining('/setprivacy'), handle: 'errand_bot' },
    ]);
  });
});

describe('the command menu', () => {
  const commands = [
    { name: 'session.set', help: { en: 'Change a setting', zh: '修改设置' } },
    { name: 'Not-Legal', help: { en: 'x', zh: 'x' } },
  ];

  test('has the legal spelling in both languages', async () => {
    const { telegram } = await start({ host: { commands } });
    await until(() => telegram.menus.zh);
    expect(telegram.menus).toEqual({
      '': [{ command: 'session_set', description: 'Change a setting' }],
      zh: [{ command: 'session_set', description: '修改设置' }],
    });
  });

  test('holds up neither messages nor a stop', async () => {
    const telegram = await openTelegram();
    telegram.fail('setMyCommands', { with: 'hang' });
    const bot = startBot(telegram, { host: { commands }, timing: { deadlineSeconds: 600 } });
    await until(() => telegram.calls.setMyCommands);
    telegram.say(ada, dm, 'hi');
    await bot.next();
    await bot.stop();
    expect(bot.logged).toEqual([]);
  });
});

describe('checking a token', () => {
  test('gives the name and privacy mode without polling', async () => {
    const telegram = await openTelegram({ privacyMode: true });
    const found = await checkTelegram({ token: telegram.token, apiRoot: `${telegram.apiRoot}/` });
    expect(found).toMatchObject({ username: 'errand_bot' });
    expect(found.advice?.en).toContain('/setprivacy');
    expect(telegram.calls).toEqual({ getMe: 1 });
  });

  test('a wrong one gives the cure, and is not repeated', async () => {
    const telegram = await openTelegram();
    const error = await checkTelegram({ ...telegram.config, token: '1:wrong-secret' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(/@BotFather.*adapters\.telegram\.token/);
    expect(error.message).not.toContain('wrong-secret');
  });
});
