import { parseArgs } from 'node:util';
import { messageOf } from '../src/util/errors.ts';

/** Reads `--NAME N` for each of the defaults, and exits with the usage on anything else. */
export function readOptions<Options extends Record<string, number>>(defaults: Options): Options {
  try {
    const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: 'string' } as const]));
    const given = Object.entries(parseArgs({ options }).values).map(([name, value]) => {
      if (!/^[1-9]\d*$/.test(`${value}`)) throw new Error(`--${name} takes a whole number from 1.`);
      return [name, Number(value)];
    });
    return { ...defaults, ...Object.fromEntries(given) };
  } catch (error) {
    const usage = Object.entries(defaults).map(([name, value]) => `--${name} ${value}`);
    console.error(`${messageOf(error)}\nThe options, with their defaults: ${usage.join(' ')}`);
    process.exit(1);
  }
}
