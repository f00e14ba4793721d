// Seeded, so that a failure repeats. ERRAND_FUZZ_SEED and ERRAND_FUZZ_SCALE look elsewhere, and for longer.
import fc from 'fast-check';
import { UserError } from '../../src/util/errors.ts';

export const runs = (count: number) => ({
  seed: Number(process.env.ERRAND_FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.ERRAND_FUZZ_SCALE ?? 1),
});

const awkward = [
  ...' \t\n\0\u00a0\u3000\u200b\u202e\u2028\ufeff"\'“”「」`\\/,，:：=.-—*?!@#$%&|+<>()[]{}',
  ...['\r\n', '\ud83d', '😀', '你好', '０', '0', '-1', '1e999', '0.0000001', '9007199254740993', 'NaN', 'null'],
  ...['__proto__', 'constructor', 'toString', '${HOME}', '$&', '..', '~'],
];

/** A parser's own words, shuffled with what tends to break parsers. */
export function soup(words: readonly string[], maxLength = 6): fc.Arbitrary<string> {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...words) },
    { weight: 3, arbitrary: fc.constantFrom(...awkward) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 4 }) },
  );
  const pieces = fc.array(fc.tuple(piece, fc.constantFrom(' ', ' ', '')), { maxLength });
  return pieces.map((all) => all.flat().slice(0, -1).join(''));
}

/** A good text with a few slips in it. */
export function damaged(text: string, words: readonly string[]): fc.Arbitrary<string> {
  const slip = fc.tuple(fc.noBias(fc.nat(text.length)), fc.constantFrom(0, 0, 1, 3, 12), soup(words, 2));
  return fc
    .array(slip, { minLength: 1, maxLength: 3 })
    .map((slips) => slips.reduce((whole, [at, cut, put]) => whole.slice(0, at) + put + whole.slice(at + cut), text));
}

/** Counts what a parser takes and refuses. Any other error goes on up, and fails the test. */
export class Verdicts {
  taken = 0;
  refused = 0;

  async of<T>(parse: () => T | Promise<T>, refusal = /\S/): Promise<T | undefined> {
    try {
      const value = await parse();
      this.taken++;
      return value;
    } catch (error) {
      if (!(error instanceof UserError) || !refusal.test(error.message)) throw error;
      this.refused++;
      return undefined;
    }
  }

  /** A run that met only one kind of input has shown little. */
  get areMixed(): boolean {
    return Math.min(this.taken, this.refused) >= 10;
  }
}
