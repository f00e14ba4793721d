import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { matchesGlob } from '../../src/util/glob.ts';

test('globs match what picomatch matches', () => {
  const joined = (...parts: string[]) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 5 }).map((chosen) => chosen.join(''));
  const globs = joined('a', 'B', '_', '*', '?', '{a,bb}', '{a*b,_}').filter((glob) => !glob.includes('**'));
  fc.assert(
    fc.property(globs, joined('a', 'A', 'b', '_'), (glob, name) => {
      expect(matchesGlob(name, [glob])).toBe(picomatch.isMatch(name, glob, { nocase: true }));
    }),
    { seed: 20270101, numRuns: 2000 },
  );
});

test('a glob that would make a regular expression backtrack for ever gets its answer', () => {
  const name = 'a'.repeat(60);
  expect(matchesGlob(name, [`${'*a'.repeat(30)}*b`, `${'{a,a*}'.repeat(30)}b`])).toBe(false);
  expect(matchesGlob(name, ['*a'.repeat(30)])).toBe(true);
});
