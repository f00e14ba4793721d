// Limits how many calls run at once, and with that the memory that their raw results take.

const mostPerReply = 8;
/** Every reply can run one call. Further ones borrow from this many, which all the sessions of a process share. */
let spare = 24;

/** Gives the results in the order of the items. It never waits for another session, so slow calls starve nobody. */
export async function sideBySide<Item, Result>(
  items: readonly Item[],
  run: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await run(item);
  };
  const borrowed = Math.max(Math.min(items.length - 1, mostPerReply - 1, spare), 0);
  spare -= borrowed;
  await Promise.all([work(), ...Array.from({ length: borrowed }, () => work().finally(() => spare++))]);
  return results;
}
