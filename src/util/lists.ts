export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** Consecutive groups of `size`. The last may be smaller. */
export function inGroupsOf<Item>(size: number, items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, nth) => items.slice(nth * size, (nth + 1) * size));
}
