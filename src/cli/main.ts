#!/usr/bin/env node
import { release } from '../config/location.ts';
import { messageOf } from '../util/errors.ts';
import { readArguments, UsageError } from './arguments.ts';
import { helpFor } from './commands.ts';
import { tuneEngineForStart } from './engine.ts';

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
tuneEngineForStart();
main().then(
  () => exit(),
  (error) => {
    console.error(messageOf(error));
    exit(error instanceof UsageError ? 2 : 1);
  },
);
