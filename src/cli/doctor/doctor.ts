// `errand doctor`: runs every check that the config calls for, and prints the findings.

import { styleText } from 'node:util';
import { type LoadOptions, loadConfig } from '../../config/load.ts';
import type { Core } from '../../core.ts';
import { runChecks } from '../../setup/checks.ts';
import { type Finding, failure, findingsOf, type Verdict } from '../../setup/finding.ts';
import { messageOf } from '../../util/errors.ts';
import { printable } from '../../util/printable.ts';
import { assembleOffline } from '../offline.ts';
import { checkConsole } from './console.ts';
import { checkDatabase } from './database.ts';

export async function* examine(options: LoadOptions): AsyncGenerator<Finding & { subject: string }> {
  let core: Core;
  try {
    core = await assembleOffline(await loadConfig(options));
  } catch (error) {
    return yield { subject: 'config', ...failure(messageOf(error)) };
  }
  // SQLite blocks this thread while it reads its whole file, which would run the other checks out of time.
  const database = await findingsOf(() => checkDatabase(core));
  yield* runChecks(core, { database: () => database, console: () => checkConsole(core.config) });
}

const marks = { ok: ['green', 'ok  '], warning: ['yellow', 'warn'], failure: ['red', 'FAIL'] } as const;
const subjectWidth = 11;
const indent = ' '.repeat(6 + subjectWidth + 1);

function mark(verdict: Verdict): string {
  const [colour, word] = marks[verdict];
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, word) : word;
}

export async function doctor({ config: file }: { config?: string }): Promise<void> {
  const counts = { ok: 0, warning: 0, failure: 0 };
  for await (const { verdict, subject, text } of examine({ file })) {
    counts[verdict]++;
    console.log(`${mark(verdict)}  ${subject.padEnd(subjectWidth)} ${printable(text).replaceAll('\n', `\n${indent}`)}`);
  }
  const { failure, warning } = counts;
  const warnings = warning > 0 ? `, with ${warning} warning${warning > 1 ? 's' : ''}` : '';
  console.log(`\n${failure > 0 ? `${failure} check${failure > 1 ? 's' : ''} failed` : 'No check failed'}${warnings}.`);
  if (failure > 0) process.exitCode = 1;
}
