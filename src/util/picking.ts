// For commands that act on several things, each named by its id, or together by `mine` or `all`.

export function listedWords(typed: string): string[] {
  return typed.split(/[\s,，、]+/).filter(Boolean);
}

/** Each item that `which` names, once. `find` throws for an id that it does not know. */
export function pick<Item>(
  items: readonly Item[],
  which: readonly string[],
  { isMine, find }: { isMine(item: Item): boolean; find(id: string): Item },
): Item[] {
  const named = (word: string): readonly Item[] => {
    if (/^(all|全部)$/i.test(word)) return items;
    return /^(mine|我的)$/i.test(word) ? items.filter(isMine) : [find(word)];
  };
  return [...new Set(which.flatMap(named))];
}
