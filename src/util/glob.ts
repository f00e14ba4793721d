// A regular expression would backtrack for ever on `*a*a*a*…`, so this follows every way of matching at once.
const globPart = /\*+|\{[^{}]*\}|[^*?{]+|./gs;

/** The places in `name` where `glob` can end, if it begins at one of `starts`. Both lists ascend. */
function endsOf(glob: string, name: string, starts: readonly number[]): readonly number[] {
  let places = starts;
  for (const part of glob.match(globPart) ?? []) {
    if (places.length === 0) break;
    places = advance(part, name, places);
  }
  return places;
}

function advance(part: string, name: string, places: readonly number[]): readonly number[] {
  const [first = 0] = places;
  if (part.startsWith('*')) return Array.from({ length: name.length - first + 1 }, (_, index) => first + index);
  if (part === '?') return places.filter((place) => place < name.length).map((place) => place + 1);
  if (part.startsWith('{') && part.endsWith('}')) {
    const choices = part.slice(1, -1).split(',');
    return [...new Set(choices.flatMap((choice) => endsOf(choice, name, places)))].sort((a, b) => a - b);
  }
  return places.filter((place) => name.startsWith(part, place)).map((place) => place + part.length);
}

/** `*` stands for any run of characters, `?` for one, and `{a,b}` for either. Letter case does not count. */
export function matchesGlob(name: string, globs: readonly string[]): boolean {
  return globs.some((glob) => {
    const lowered = name.toLowerCase();
    return endsOf(glob.toLowerCase(), lowered, [0]).includes(lowered.length);
  });
}
