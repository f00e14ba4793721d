#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../base/errors.ts';

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { config: { type: 'string' }, queue: { type: 'string', multiple: true } },
    allowPositionals: true,
  });
  if (positionals[0] === 'start') return (await import('./start.ts')).start(values);
  if (positionals[0] === 'worker') return (await import('./worker.ts')).worker(values);
  throw new UserError('Use it like this: errand start [--config FILE], or errand worker [--queue NAME]');
}

// Everything that Errand creates is for its owner's eyes alone.
process.umask(0o077);
main().then(
  () => process.exit(0),
  (error) => {
    console.error(messageOf(error));
    process.exit(1);
  },
);
