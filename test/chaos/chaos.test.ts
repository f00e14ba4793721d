import { execFile } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { audit } from '../../chaos/ledger.ts';
import { Sends } from '../../chaos/sends.ts';
import { groupAt, Workload, workloadConfig } from '../../chaos/workload.ts';
import { openFleet } from '../cluster/setup.ts';
import { until } from '../kit/until.ts';

test('a short chaos run loses nothing, repeats nothing and withstands a hostile member', {
  timeout: 400_000,
}, async () => {
  const args = ['--import=tsx', 'chaos/main.ts', '--kills=12', '--seconds=8', '--wait=1'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: join(import.meta.dirname, '../..') });
  expect(stdout).toMatch(/\| messages \| [1-9]\d+ \| 0 \| 0 \|/);
  for (const subject of ['grants', 'hooks', 'links', 'index entries'])
    expect(stdout).toMatch(new RegExp(`\\| ${subject} \\| [1-9]\\d* \\| 0 \\| 0 \\|`));
  expect(stdout).toMatch(/99th percentile: \d+ ms.*memory: \d+ MiB.*data folder in the end: \d+ MB/s);
});

test('the ledger sees a lost result, a repeated effect and a send that no fault excuses', async () => {
  const fleet = await openFleet({
    ...workloadConfig,
    database: undefined,
    model(request) {
      const reply = workload.answer(request);
      return { ...reply, text: reply.text?.replace(' report-0.', '') };
    },
  });
  const workload = new Workload(fleet);
  await fleet.run('start');
  const sends = await Sends.watch(fleet);
  fleet.platform.fail('sendMessage', {
    with: { page: 502 },
    afterEffect: true,
    times: 1,
    when: ({ text }) => text.includes('ask-1.'),
  });
  workload.ask('subtask', groupAt(0));
  workload.ask('talk', groupAt(1));
  await fleet.sees(groupAt(0), 'ask-0.');
  await until(() => existsSync(workload.effectsFile), 'the command');
  await fleet.sees(groupAt(1), 'ask-1.');
  await fleet.settle();
  await until(async () => (await fleet.rows('SELECT 1 FROM chat_log WHERE indexed = 0')).length === 0, 'the index');
  appendFileSync(workload.effectsFile, 'effect-0.\n');

  expect((await audit(workload, sends, 0)).faults).toEqual([
    'results: report-0. came 0 times, not 1',
    'tool effects: effect-0. came 2 times, not 1',
    `sends: ${groupAt(1).id} ask-1. came 2 times, not 1`,
  ]);
});
