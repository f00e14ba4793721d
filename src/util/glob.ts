// A regular expression would backtrack for ever on `*a*a*a*…`, so this follows every way of matching at once.

/** Places in the text that is being matched, in ascending order. */
type Places = readonly number[];

interface Syntax {
  parts: RegExp;
  /** Where a part other than `{a,b}` can end, if it begins at one of `places`. */
  advance(part: string, text: string, places: Places): Places;
}

const merged = (places: Places): Places => [...new Set(places)].sort((a, b) => a - b);

function endsOf(syntax: Syntax, glob: string, text: string, starts: Places): Places {
  let places = starts;
  for (const part of glob.match(syntax.parts) ?? []) {
    if (places.length === 0) break;
    const from = places;
    const choices = /^\{(.*)\}$/s.exec(part)?.[1]?.split(',');
    places = choices
      ? merged(choices.flatMap((choice) => endsOf(syntax, choice, text, from)))
      : syntax.advance(part, text, from);
  }
  return places;
}

const onwards = (text: string, [first = 0]: Places): Places =>
  Array.from({ length: text.length - first + 1 }, (_, index) => first + index);

const after = (literal: string, text: string, places: Places): Places =>
  places.filter((place) => text.startsWith(literal, place)).map((place) => place + literal.length);

const ofNames: Syntax = {
  parts: /\*+|\{[^{}]*\}|[^*?{]+|./gs,
  advance(part, name, places) {
    if (part.startsWith('*')) return onwards(name, places);
    if (part === '?') return places.filter((place) => place < name.length).map((place) => place + 1);
    return after(part, name, places);
  },
};

/** `*` stands for any run of characters, `?` for one, and `{a,b}` for either. Letter case does not count. */
export function matchesGlob(name: string, globs: readonly string[]): boolean {
  return globs.some((glob) => {
    const lowered = name.toLowerCase();
    return endsOf(ofNames, glob.toLowerCase(), lowered, [0]).includes(lowered.length);
  });
}

function withinName(path: string, places: Places): Places {
  const starts = new Set(places);
  let isReached = false;
  return onwards(path, places).filter((place) => {
    isReached = starts.has(place) || (isReached && path[place - 1] !== '/');
    return isReached;
  });
}

/** Whether a set such as `[a-c]` or `[^.]` holds this character. */
function isInSet(set: string, character: string): boolean {
  const isNegated = set.startsWith('[^');
  const ranges = [...set.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs)];
  return isNegated !== ranges.some(([, low = '', high = low]) => low <= character && character <= high);
}

const ofPaths: Syntax = {
  parts: /(?<![^/])\*\*(?:\/|$)|\/\*\*$|\*|\{[^{},]*,[^{}]*\}|\[[^[\]/]+\]|\\?./gs,
  advance(part, path, places) {
    const one = (fits: (character: string) => boolean): Places =>
      places.filter((at) => at < path.length && path[at] !== '/' && fits(path.charAt(at))).map((at) => at + 1);
    if (part === '**/') return onwards(path, places).filter((at) => at === places[0] || path[at - 1] === '/');
    if (part === '/**') return places.some((at) => at === path.length || path[at] === '/') ? [path.length] : [];
    if (part === '**') return onwards(path, places);
    if (part === '*') return withinName(path, places);
    if (part === '?') return one(() => true);
    if (!/^\[./s.test(part)) return after(part.slice(-1), path, places);
    // Brackets are also part of many names, as in `app/[id]/page.ts`.
    return merged([...one((character) => isInSet(part, character)), ...after(part, path, places)]);
  },
};

/** As in a shell: `*`, `?` and `[a-c]` stay within a name, `**` spans folders, and `\` makes a sign plain. */
export function matchesPathGlob(path: string, glob: string): boolean {
  return endsOf(ofPaths, glob, path, [0]).includes(path.length);
}
