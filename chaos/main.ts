// `npm run chaos -- [--kills 200] [--seed 1] [--seconds 30] [--wait 300]`. The seconds are the hostile member's.
// Whatever takes a longer real wait than `--wait` seconds is left out.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { canMountDisk, rerunInNamespace } from './disk.ts';
import { outwaitHangs } from './hangs.ts';
import { besiege } from './hostile.ts';
import { readOptions } from './options.ts';
import { Storm } from './storm.ts';

/** Three quick kills at one step look like that step's fault. More than this share means that the rule is too eager. */
const mostGivenUp = 0.02;

/** The shortest interval of a watch. */
const watchSeconds = 60;

const { kills, seed, seconds, wait } = readOptions({ kills: 200, seed: 1, seconds: 30, wait: 300 });
const ownDisk = process.env.ERRAND_CHAOS_NAMESPACE !== undefined;
if (!ownDisk && canMountDisk()) process.exit(rerunInNamespace({ ERRAND_CHAOS_NAMESPACE: '1' }));
if (!ownDisk) console.log('No full disk in this run: that needs Linux, "unshare" and unprivileged user namespaces.');

// It only waits, so it runs beside the storm.
const hanging = outwaitHangs(wait);
const storm = await Storm.open(seed, { ownDisk });
const ledger = await storm
  .run(kills, wait >= watchSeconds, (round) => round % 20 === 19 && console.log(`${storm.kills} kills so far`))
  .finally(() => storm.close());

const { length: errands } = storm.workload.errands;
const faults = {
  'kill -9': storm.kills,
  reload: storm.reloads,
  ...(ownDisk && { 'full disk': storm.fullDisks }),
  ...storm.weather.struck,
};
const listed = (counts: Record<string, number>) =>
  Object.entries(counts)
    .map(([name, count]) => `${name}: ${count}`)
    .join(', ');

console.log(`
Seed ${seed}, ${errands} errands.
Faults. ${listed(faults)}.
Interrupted. ${listed(storm.interrupted)}.

${ledger.table}

Sent again because a fault fell between a send and its receipt: ${ledger.excusedRepeats}.
Given up after three kills at one step: ${ledger.givenUp}.`);

const siege = await besiege(seconds);
console.log(`\n${siege.report}`);

const hangs = await hanging;
console.log(`\n${hangs.report}`);

const failures = [
  ...hangs.failures,
  ...siege.failures,
  ...ledger.faults,
  ...storm.mishaps,
  ...Object.entries(faults).flatMap(([name, count]) => (count === 0 ? `The run was too short for a ${name}.` : [])),
  ...(storm.interrupted['model calls'] === 0 ? ['The kills interrupted nothing.'] : []),
  ...(ledger.givenUp > Math.max(errands * mostGivenUp, 5) ? ['Too many errands were given up.'] : []),
];
if (failures.length > 0) {
  const logFile = join(tmpdir(), `errand-chaos-${process.pid}.log`);
  writeFileSync(logFile, storm.evidence);
  console.error(`\nFailed. Errand's log and its model requests are in ${logFile}.\n${failures.join('\n')}`);
}
process.exit(failures.length > 0 ? 1 : 0);
