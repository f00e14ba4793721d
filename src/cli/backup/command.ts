import { resolve } from 'node:path';
import { loadConfig } from '../../config/load.ts';
import { errand, expandTilde } from '../../config/location.ts';
import { UserError } from '../../util/errors.ts';
import { printable } from '../../util/printable.ts';
import { localTime } from '../../util/time.ts';
import { exitOnSignals } from '../signals.ts';
import type { Ending, Reporter, Totals } from './format.ts';

interface BackupArguments {
  operand: string;
  config?: string;
  replace?: boolean;
}

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
const size = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
const describe = ({ rows, files, bytes }: Totals): string =>
  `${counted(rows, 'row')} and ${counted(files, 'file')} (${size(bytes)})`;

/** The exit code differs from that of a failure, since everything else was saved or restored. */
function reportGaps(what: string, { gaps }: Ending): void {
  if (!gaps) return;
  console.error(`The ${what} is INCOMPLETE: it lacks all or part of ${counted(gaps.count, 'path')}. See above.`);
  process.exitCode = 3;
}

/** Shows progress as one changing line on a terminal, and now and then in a log. A signal ends the work cleanly. */
async function withProgress<T>(verb: string, work: (reporter: Reporter) => Promise<T>): Promise<T> {
  const { isTTY } = process.stderr;
  const wipe = isTTY ? '\r\x1b[K' : '';
  const everyMs = isTTY ? 100 : 10_000;
  let shownAt = performance.now();
  const stopping = new AbortController();
  void exitOnSignals().asked.then(() => stopping.abort(new UserError('Interrupted. Nothing was changed.')));
  try {
    return await work({
      signal: stopping.signal,
      warn: (problem) => void process.stderr.write(`${wipe}${printable(problem)}\n`),
      progress(totals, share) {
        if (performance.now() - shownAt < everyMs) return;
        shownAt = performance.now();
        const percent = share === undefined ? '' : `, ${Math.floor(share * 100)}%`;
        process.stderr.write(`${wipe}${verb}: ${describe(totals)}${percent}${isTTY ? '' : '\n'}`);
      },
    });
  } catch (error) {
    throw stopping.signal.aborted ? stopping.signal.reason : error;
  } finally {
    process.stderr.write(wipe);
  }
}

export async function backup({ operand, config: file, replace }: BackupArguments): Promise<void> {
  const config = await loadConfig({ file });
  const path = resolve(expandTilde(operand));
  const { saveBackup } = await import('./save.ts');
  const totals = await withProgress('Saving', (reporter) => saveBackup(config, path, { ...reporter, replace }));
  console.log(`Saved ${describe(totals)} to ${path}`);
  console.log(`The config and .env are not in it. They are in ${config.dir}`);
  reportGaps('backup', totals);
}

export async function restore({ operand, config: file, replace }: BackupArguments): Promise<void> {
  const config = await loadConfig({ file });
  const path = resolve(expandTilde(operand));
  const { restoreBackup } = await import('./restore.ts');
  const done = await withProgress('Restoring', (reporter) => restoreBackup(config, path, { ...reporter, replace }));
  const { database, dataDir } = config.values;
  console.log(`Restored ${describe(done.totals)}, as of ${localTime(done.savedAt, '')}.`);
  console.log(database ? `The data is now in PostgreSQL and ${dataDir}` : `The data is now in ${dataDir}`);
  if (done.setAside.length > 0) console.log(`What was there before is kept in ${done.setAside.join(' and ')}`);
  console.log(`"${errand} start" continues the work.`);
  reportGaps('restored data', done.totals);
}
