import { describe } from 'vitest';
import { contract } from './contract.ts';
import { platforms } from './platforms.ts';

describe.each(platforms)('$name', contract);
