/** Cuts a text to at most `length` UTF-16 units, never within a character. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A name or title that someone chose, made unable to start a line or turn the text round. */
export function oneLine(text: string, length = 64): string {
  return shorten(text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ').trim(), length);
}

/** Splits off the first word. */
export function firstWord(text: string): [word: string, rest: string] {
  const trimmed = text.trim();
  const gap = trimmed.search(/\s/);
  return gap < 0 ? [trimmed, ''] : [trimmed.slice(0, gap), trimmed.slice(gap).trimStart()];
}

/** The source of a regular expression that matches just this text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** The same for names that differ only in letter case, spaces, dashes or underscores. */
export function looseName(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');
}
