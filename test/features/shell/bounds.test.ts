import { statSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noCards } from '../../kit/index.ts';
import { smallDisk } from '../media/files.ts';
import { lacksSandbox, openShell } from './kit.ts';

const mebibyte = 2 ** 20;
const openBounded = (shell = {}) => openShell({ config: { ...noCards, shell } });
const holding = (megabytes, then) => `perl -e 'vec($x, ${megabytes} << 20, 8) = 1; ${then}'`;

describe.skipIf(lacksSandbox && !process.env.CI)('a sandboxed command (needs bubblewrap)', () => {
  test('yields to Errand, and has no unbounded folder in memory', async () => {
    const { bash } = await openBounded({ memoryMB: 64 });
    const priority = Math.min(getPriority() + 10, 19);
    expect(await bash('nice; cat /proc/self/oom_score_adj')).toBe(`Exit code 0.\n${priority}\n1000`);
    for (const folder of ['/tmp', '/dev/shm'])
      expect(await bash(`fallocate -l 40M ${folder}/a`)).toMatch(/is small.*No space left/s);
    expect(await bash('touch /dev/a')).toContain('Read-only');
  });

  test('is stopped when its processes and files together hold too much, and not for pages that they share', async () => {
    const { bash } = await openBounded({ memoryMB: 96 });
    const each = holding(30, 'sleep 20');
    expect(await bash(`echo begun; fallocate -l 40M /tmp/a; ${each} & ${each}`)).toMatch(/over 96 MB.*\nbegun/);
    expect(await bash(holding(30, 'fork; fork; select undef, undef, undef, 0.6'))).toBe('Exit code 0.');
  });

  test('is stopped when it has too many processes', async () => {
    const { bash } = await openBounded({ processes: 32 });
    expect(await bash('for i in {1..40}; do sleep 20 & done; wait')).toContain('over 32 processes');
  });

  test("is stopped at the disk's reserve, and the next one can still make room", async () => {
    const { bash, desk } = await openBounded();
    const sizeOf = (name) => statSync(join(desk, name), { throwIfNoEntry: false })?.size ?? 0;
    smallDisk(() => 11 * mebibyte - sizeOf('a') - sizeOf('b') - sizeOf('c'));
    expect(await bash('head -c 5M /dev/zero > a')).toContain('disk is nearly full');
    expect(sizeOf('a')).toBe(3 * mebibyte);
    expect(await bash('truncate -s 1M b c; sleep 20')).toContain('Stopped: the disk is nearly full');
    expect(await bash('sleep 0.4; rm a b c')).toBe('Exit code 0.');
  });
});
