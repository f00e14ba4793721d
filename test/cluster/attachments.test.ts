import { describe, expect, test } from 'vitest';
import { document } from '../features/media/files.ts';
import { puppet, until } from '../kit/index.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { dmOf, owner } from './fleet.ts';
import { openFleet } from './setup.ts';

describe.skipIf(lacksPostgres)(postgresSuite, { timeout: 120_000 }, () => {
  test('whoever takes a platform over finishes its downloads', async () => {
    const fleet = await openFleet({ model: puppet });
    const { platform } = fleet;
    const first = await fleet.run('start');
    await first.logs('telegram is connected');
    await fleet.run('start');
    const lift = platform.fail('download', { with: 'hang' });
    platform.say(owner, dmOf(owner), 'read', { files: [document('notes.txt', 'buy milk')] });
    await until(() => platform.calls.download && platform.unconfirmed === 0, 'the download');
    lift();
    expect(await first.end('SIGTERM')).toBe(0);
    await fleet.sees(dmOf(owner), 'buy milk');
    expect(platform.calls.download).toBe(2);
  });
});
