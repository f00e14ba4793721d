import { expect, test } from 'vitest';
import { call, openWorld } from '../kit/index.ts';
import { create, hold, open } from '../subtask/support.ts';
import { errand } from './kit.ts';

const config = { console: { port: 0 } };

test('tasks lists what runs under each chat, and cancel stops it', async () => {
  const { owner, configFile, idOf, named, bot } = await open({ config });
  const run = (...args: string[]) => errand(...args, '--config', configFile);
  expect((await run('tasks')).out).toBe('Nothing is running.\n');
  await owner.dm.asks(create('vendors\u001b[2J', create('prices', hold)));
  await owner.dm.asks(hold);
  const [{ id: chat }] = await bot.rows<{ id: string }>('SELECT id FROM sessions WHERE depth = 0');

  const { out } = await run('tasks');
  expect(out).toMatch(new RegExp(`^Olivia \\(telegram dm, ${chat}\\)\n  ${chat} +turn +\\d+ s +running +for Olivia\n`));
  expect(out).toMatch(new RegExp(`${await idOf('prices')} +subtask .*running {4,}prices for Olivia`));
  expect(out).not.toContain('\u001b');
  expect(JSON.parse((await run('tasks', '--json')).out).items).toHaveLength(3);

  expect((await run('cancel', chat, '--turn')).code).toBe(0);
  await bot.settle();
  expect((await named('prices')).status).toBe('active');
  expect(await run('cancel', await idOf('prices'))).toMatchObject({ code: 0, out: expect.stringContaining('prices') });
  await bot.settle();
  expect((await named('prices')).status).toBe('stopped');
  for (const id of ['s_nothing', '../overview?', '..'])
    expect(await run('cancel', id)).toMatchObject({ code: 1, err: expect.stringMatching(/^There is no.*\n$/) });
});

test('a turn that waits for a card says so, and a bot that is not running is named as the cause', async () => {
  const { owner, configFile, bot } = await openWorld({ config });
  await owner.dm.asks(call('create_subtask', { task: 'Wait' }));
  expect((await errand('tasks', '--config', configFile)).out).toContain('waits for approval');
  await bot.stop();
  expect(await errand('tasks', '--config', configFile)).toMatchObject({
    code: 1,
    err: expect.stringContaining('Is "errand start" running'),
  });
});
