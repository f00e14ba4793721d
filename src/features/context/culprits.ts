/**
 * Finds which items of a list make `refuses` true, by halving. The rest are then accepted together.
 * Each takes about log2(n) tests. Once `tests` have been made, all that is still in doubt is blamed.
 */
export async function findCulprits<Item>(
  items: readonly Item[],
  refuses: (items: readonly Item[]) => Promise<boolean>,
  tests: number,
): Promise<Item[]> {
  const accepted: Item[] = [];
  const culprits: Item[] = [];
  let doubted = items;
  let left = tests;
  const refusesFirst = (count: number): Promise<boolean> => {
    left--;
    return refuses([...accepted, ...doubted.slice(0, count)]);
  };
  while (doubted.length > 0) {
    if (left <= 0) return [...culprits, ...doubted];
    if (!(await refusesFirst(doubted.length))) break;
    // The first `good` items are accepted, and the first `bad` are refused.
    let good = 0;
    let bad = doubted.length;
    while (bad - good > 1 && left > 0) {
      const middle = (good + bad) >> 1;
      if (await refusesFirst(middle)) bad = middle;
      else good = middle;
    }
    accepted.push(...doubted.slice(0, good));
    culprits.push(...doubted.slice(good, bad));
    doubted = doubted.slice(bad);
  }
  return culprits;
}
