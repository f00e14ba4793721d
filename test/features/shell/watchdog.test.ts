import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { leaseMs } from '../../../src/features/shell/records.ts';
import { buildProcessWorld, call, noCards } from '../../kit/index.ts';
import { lacksSandbox, openShell, sleeper } from './kit.ts';

const cases = [
  ['SIGKILL', 'auto'],
  ['SIGKILL', 'off'],
  ['SIGSTOP', 'auto'],
  ['SIGSTOP', 'off'],
] as const;

test.for(cases)(
  'after %s of Errand a whole job dies, and is told lost once (sandbox: %s)',
  { timeout: 90_000 },
  async ([signal, sandbox], { skip }) => {
    skip(sandbox === 'auto' && lacksSandbox && !process.env.CI, 'needs bubblewrap');
    const config = { ...noCards, shell: { sandbox } };
    const { bot, owner, dir, platform } = await buildProcessWorld({ config, settings: { workspace: 'desk' } });
    await bot.start();
    await platform.connected();
    const sleep = sleeper();
    const command = `echo ran >> runs; trap '' TERM HUP; (${sleep.command} &); ${sleep.command} | ${sleep.command}`;
    await owner.dm.says(call('bash', { command, background: true }));
    await owner.dm.sees('bash gave', { times: 1 });
    await sleep.reaches(3);

    bot.child?.kill(signal);
    try {
      await sleep.reaches(0);
    } finally {
      bot.child?.kill('SIGCONT');
    }
    if (signal === 'SIGKILL') await bot.crashAndRestart();
    await owner.dm.sees('Lost:');
    await owner.dm.sees('Heard:', { times: 1 });
    expect(bot.rows('SELECT 1 FROM jobs')).toEqual([]);
    expect(readFileSync(join(dir, 'desk/runs'), 'utf8')).toBe('ran\n');
  },
);

test('a job outlives its first lease', { timeout: 60_000 }, async () => {
  const { bash } = await openShell();
  expect(await bash(`sleep ${leaseMs / 1000 + 1}; echo alive`)).toBe('Exit code 0.\nalive');
});
