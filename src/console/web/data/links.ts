// Finds the web addresses that stand bare in a text.

/** Chinese puts no space after an address, so its punctuation ends one too. */
const address = /\bhttps?:\/\/[^\s<>"`\p{Cf}\u2018-\u201f\u2026\u3000-\u303f\uff00-\uffef]{1,2000}/giu;
const openers: Readonly<Record<string, string>> = { ')': '(', ']': '[' };

/** Leaves off the punctuation of the sentence round it. A bracket that the address itself opened stays. */
function trimmed(url: string): string {
  const last = url.at(-1) ?? '';
  const opener = openers[last];
  const isOutside = opener ? url.split(last).length > url.split(opener).length : /[.,;:!?'*]/.test(last);
  return isOutside ? trimmed(url.slice(0, -1)) : url;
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
