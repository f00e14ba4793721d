import { styleText } from 'node:util';
import { printable } from '../util/printable.ts';
import type { Given } from './commands.ts';
import { examine } from './doctor/examine.ts';
import type { Verdict } from './doctor/finding.ts';

const marks = { ok: ['green', 'ok  '], warning: ['yellow', 'warn'], failure: ['red', 'FAIL'] } as const;
const subjectWidth = 11;
const indent = ' '.repeat(6 + subjectWidth + 1);

function mark(verdict: Verdict): string {
  const [colour, word] = marks[verdict];
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, word) : word;
}

export async function doctor({ config: file }: Given): Promise<void> {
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
