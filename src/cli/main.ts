#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../util/errors.ts';
import { readArguments, UsageError } from './arguments.ts';

async function main(): Promise<void> {
  const wish = readArguments(process.argv.slice(2));
  if (wish.kind === 'run') await wish.command.run(wish.given);
  else if (wish.kind === 'help') console.log((await import('./help.ts')).helpFor(wish.command));
  else console.log((await import('../config/location.ts')).release());
}

/** Leaves no open handle a say, once a slow reader of the output has had all of it. */
function exit(code = process.exitCode): void {
  process.stdout.on('error', () => process.exit(code)).write('', () => process.exit(code));
}

// Everything that Errand creates is for its owner's eyes alone.
process.umask(0o077);
// V8 would let garbage grow to four times what is in use, and keep it while the bot is idle.
setFlagsFromString('--heap-growing-percent=50');
main().then(
  () => exit(),
  (error) => {
    console.error(messageOf(error));
    exit(error instanceof UsageError ? 2 : 1);
  },
);
