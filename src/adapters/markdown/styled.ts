// The platform-neutral form of a message: what people read, and which stretches of it are styled.

export type Style =
  | { type: 'bold' | 'italic' | 'strike' | 'code' | 'quote' }
  | { type: 'block'; language?: string; table?: Table }
  | { type: 'link'; url: string };

/** The cells of a block that is a table, for a screen that can draw one. The first row holds the headings. */
export interface Table {
  rows: Styled[][];
  /** For each column, `left`, `center`, `right` or nothing. */
  align: string[];
}

/** `start` and `end` count UTF-16 units. */
export type Span = Style & { start: number; end: number };

/**
 * Spans are in the order in which they open, and nest properly. None is empty or lies within one of its own type, and
 * `code` and `block` hold no others.
 */
export interface Styled {
  text: string;
  spans: Span[];
}

/** A stretch of text in which no style starts or ends. */
export interface Run {
  text: string;
  start: number;
  /** Outermost first. */
  spans: Span[];
}

export function runsOf({ text, spans }: Styled): Run[] {
  const runs: Run[] = [];
  const open: Span[] = [];
  let start = 0;
  const runTo = (end: number): void => {
    if (end > start) runs.push({ text: text.slice(start, end), start, spans: [...open] });
    start = end;
  };
  const advanceTo = (index: number): void => {
    for (let inner = open.at(-1); inner && inner.end <= index; inner = open.at(-1)) {
      runTo(inner.end);
      open.pop();
    }
    runTo(index);
  };
  for (const span of spans) {
    advanceTo(span.start);
    open.push(span);
  }
  advanceTo(text.length);
  return runs;
}

export function hasStyle({ spans }: Run, ...types: Span['type'][]): boolean {
  return spans.some((span) => types.includes(span.type));
}

/** Platforms allow code inside a quote only, so other styles pause around it. Inside a link, the code style is dropped. */
export function showableSpans(run: Run): Span[] {
  if (hasStyle(run, 'link')) return run.spans.filter(({ type }) => type !== 'code');
  if (!hasStyle(run, 'code', 'block')) return run.spans;
  return run.spans.filter(({ type }) => type === 'quote' || type === 'code' || type === 'block');
}

export interface Dialect {
  /** What goes before and after `text`, which is what `span` covers. Quotes are marked alike in every dialect. */
  marks(span: Span, text: string): [open: string, close: string];
  escape(text: string, run: Run): string;
  /** Goes between one style's closing mark and the next one's opening mark, where they would run together. */
  separator: string;
}

/** Writes styled text as a string with marks. White space at the edge of a style goes outside, as Markdown needs. */
export function writeMarks(styled: Styled, dialect: Dialect): string {
  let result = '';
  let open: Span[] = [];
  let gap = '';
  const marksOf = (span: Span): [string, string] =>
    span.type === 'quote' ? ['> ', ''] : dialect.marks(span, styled.text.slice(span.start, span.end));
  const closingMarks = (spans: Span[]): string => spans.reduce((marks, span) => marksOf(span)[1] + marks, '');

  for (const run of runsOf(styled)) {
    const words = hasStyle(run, 'code', 'block') ? run.text : run.text.trim();
    const wordsAt = words ? run.text.indexOf(words) : run.text.length;
    gap += run.text.slice(0, wordsAt);
    if (!words) continue;
    const wanted = showableSpans(run);
    const kept = wanted.filter((_, depth) => wanted.slice(0, depth + 1).every((span, at) => span === open[at]));
    const closing = closingMarks(open.slice(kept.length));
    const opening = wanted.slice(kept.length).reduce((marks, span) => marks + marksOf(span)[0], '');
    // A quote mark counts only at the very start of a line.
    if (wanted[kept.length]?.type === 'quote') gap = gap.slice(0, gap.lastIndexOf('\n') + 1);
    const between = gap || (closing && closing.at(-1) === opening[0] ? dialect.separator : '');
    result +=
      quoteLines(closing, open) + quoteLines(between, kept) + quoteLines(opening + dialect.escape(words, run), wanted);
    open = wanted;
    gap = run.text.slice(wordsAt + words.length);
  }
  return result + quoteLines(closingMarks(open), open);
}

function quoteLines(text: string, spans: Span[]): string {
  return spans[0]?.type === 'quote' ? text.replaceAll('\n', '\n> ') : text;
}

export const plainDialect: Dialect = {
  marks: (span) => (span.type === 'link' ? ['', ` (${span.url})`] : span.type === 'strike' ? ['~~', '~~'] : ['', '']),
  escape: (text) => text,
  separator: '',
};

/** Text alone, marking only what changes its meaning: where a link leads, what is quoted and what is struck out. */
export function flatten(styled: Styled): string {
  return styled.spans.length > 0 ? writeMarks(styled, plainDialect) : styled.text;
}
