import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from './location.ts';

/** This package's version, such as `0.1.0`. */
export function release(): string {
  return JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')).version;
}
