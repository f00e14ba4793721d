import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { whyNoNetwork } from '../../chaos/network.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('a worker that is cut off loses its sessions, repeats nothing and comes back', { timeout: 400_000 }, async ({
    skip,
  }) => {
    const reason = whyNoNetwork();
    // Root in CI has all that it needs, so there a skip would hide a fault.
    if (reason && !(process.env.CI && process.getuid?.() === 0)) skip(reason);
    const args = ['--net', process.execPath, '--import=tsx', 'chaos/partition.ts'];
    const { stdout } = await promisify(execFile)('unshare', args, { cwd: join(import.meta.dirname, '../..') });
    expect(stdout).toMatch(/\| tool effects \| [1-9]\d* \| 0 \| 0 \|/);
  });
});
