import { createHash } from 'node:crypto';

/** Seeded chance. Each use takes its own name, so that one's rolls do not shift another's. */
export class Dice {
  #rolls = 0;

  constructor(
    readonly seed: number,
    readonly name: string,
  ) {}

  /** A whole number from 0 to `limit - 1`. */
  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.name} ${this.#rolls++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }
}
