// Finds the web addresses that stand bare in a text.

/** Chinese puts no space after an address, so its punctuation ends one too. */
const address = /\bhttps?:\/\/[^\s<>"`\p{Cf}\u2018-\u201f\u2026\u3000-\u303f\uff00-\uffef]{1,2000}/giu;

/** Leaves off the punctuation of the sentence round it. A bracket that the address itself opened stays. */
function trimmed(url: string): string {
  const count = (mark: string): number => url.split(mark).length;
  // Counted once, because any member can post an address that ends in thousands of brackets.
  const unopened: Record<string, number> = { ')': count(')') - count('('), ']': count(']') - count('[') };
  for (let end = url.length; ; end--) {
    const last = url.charAt(end - 1);
    const spare = unopened[last] ?? 0;
    if (spare > 0) unopened[last] = spare - 1;
    else if (!/[.,;:!?'*]/.test(last)) return url.slice(0, end);
  }
}

/** Text at the even places, and addresses at the odd ones. */
export function splitAtLinks(text: string): string[] {
  const parts: string[] = [];
  let at = 0;
  for (const { 0: found, index } of text.matchAll(address)) {
    const url = trimmed(found);
    if (!URL.canParse(url)) continue;
    parts.push(text.slice(at, index), url);
    at = index + url.length;
  }
  return [...parts, text.slice(at)];
}
