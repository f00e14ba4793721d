#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { release } from '../config/location.ts';
import { messageOf } from '../util/errors.ts';
import { readArguments, UsageError } from './arguments.ts';
import { helpFor } from './commands.ts';

async function main(): Promise<void> {
  const invocation = readArguments(process.argv.slice(2));
  if (invocation.kind === 'run') await invocation.command.run(invocation.given);
  else if (invocation.kind === 'help') console.log(helpFor(invocation.command));
  else console.log(release());
}

/** Exits even if a handle is still open, but only after a slow reader has had all of the output. */
function exit(code = process.exitCode): void {
  process.stdout.on('error', () => process.exit(code)).write('', () => process.exit(code));
}

// Every file that Errand creates is readable by its owner alone.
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
