import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import type { AdapterHost } from '../../../src/adapters/adapter.ts';
import { whileThereIsRoom } from '../../../src/features/output/disk.ts';
import { untilAborted } from '../../../src/util/async.ts';
import { platforms } from '../../contract/platforms.ts';
import { openWorld, until } from '../../kit/index.ts';
import { document, filesIn, smallDisk } from './files.ts';

const mebibyte = 2 ** 20;

test.each(platforms)('on $name a file is fetched after a crash that followed its message', async ({ platform }) => {
  const { owner, bot, model } = await openWorld({ platform });
  await owner.dm.asks('hello');
  bot.crashAt = { commit: bot.commits + 1, when: 'after' };
  owner.dm.stage.platform.say(owner.account, owner.dm.room, '', { files: [document('notes.txt', 'buy milk')] });
  await owner.dm.sees('buy milk', { times: 1 });
  expect([bot.crashes, model.requests.length]).toEqual([1, 2]);
});

test("a file that would take the database's room is refused, and intake goes on", async () => {
  smallDisk(() => 9 * mebibyte);
  const { owner, platform, dataDir } = await openWorld();
  platform.say(owner.account, owner.dm.room, '', { files: [document('big.txt', Buffer.alloc(2 * mebibyte, 'a'))] });
  await owner.dm.says('next', { files: [document('small.txt', 'buy milk')] });
  await owner.dm.sees(/big\.txt.*no room/, { times: 1 });
  await owner.dm.sees('buy milk');
  expect(filesIn(join(dataDir, 'output'))).toEqual([expect.stringContaining('small.txt')]);
});

test('a stream of unknown size is cut off before the disk is full', async () => {
  let free = 16 * mebibyte;
  smallDisk(() => free);
  async function* endless() {
    for (;;) {
      yield Buffer.alloc(mebibyte / 4);
      free -= mebibyte / 4;
    }
  }
  await expect(buffer(whileThereIsRoom('.', endless()))).rejects.toThrow('no room');
  expect(free / mebibyte).toBeGreaterThanOrEqual(7);
});

test('an adapter that gives only `download` is served, and after a crash its sender is asked to send it again', async () => {
  const sent: string[] = [];
  let host: AdapterHost | undefined;
  const adapter = {
    platform: 'letters',
    run(given, signal) {
      host = given;
      return untilAborted(signal);
    },
    split: ({ text }) => [text],
    send: async (_, text) => `${sent.push(text)}`,
  };
  const { bot } = await openWorld({
    settings: { access: 'open' },
    features: [() => ({ name: 'letters', adapters: [adapter] })],
  });
  const write = (key: string, download: () => Promise<Readable>) =>
    host?.emit({
      type: 'inbound:message',
      key,
      address: { platform: 'letters', type: 'dm', chat: 'ada' },
      sender: { id: 'letters:ada', name: 'Ada' },
      text: '',
      at: Date.now(),
      mentionsBot: false,
      attachments: [{ kind: 'document', name: 'notes.txt', download }],
    });
  await write('1', async () => Readable.from([Buffer.from('buy milk')]));
  await bot.settle();
  expect(sent).toEqual([expect.stringContaining('buy milk')]);
  await write('2', () => new Promise(() => {}));
  await bot.crashAndRestart();
  await until(() => sent[1]?.includes('Send it again'), 'the refusal');
});

test("a message whose reading is given up does not hold back its sender's later ones", async () => {
  const { owner, bot } = await openWorld({ expectedErrors: /A step failed/ });
  const handler = bot.core.features.flatMap(({ handlers }) => handlers ?? []).find(({ name }) => name === 'media.read');
  vi.spyOn(handler, 'handle').mockRejectedValue(new TypeError('a bug'));
  await owner.dm.says('read', { files: [document('notes.txt', 'buy milk')] });
  await owner.dm.says('later');
  await bot.advance(60_000);
  await bot.advance(60_000);
  await owner.dm.sees('I gave up', { times: 1 });
  await owner.dm.sees('You said: later', { times: 1 });
});
