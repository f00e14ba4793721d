// Cuts styled text into chunks that a platform accepts. Only white space between chunks is dropped.
import type { Span, Styled } from './styled.ts';

/** Best first: a paragraph, a line, a sentence, a word. Each matches the white space that a cut there drops. */
const breaks = [/\n\n/g, /\n/g, /(?<=[.!?]) |(?<=[。！？；])(?=\p{L})/gu, / (?!\p{M})/gu];

let graphemes: Intl.Segmenter | undefined;

/**
 * No chunk has more than `limit` UTF-16 units of text. `load` says how much of the platform's allowance a chunk
 * takes once it is rendered: above 1, a shorter chunk is tried. A style that spans a cut goes on in the next chunk.
 */
export function split({ text, spans }: Styled, limit: number, load?: (chunk: Styled) => number): Styled[] {
  const chunks: Styled[] = [];
  let carried: Span[] = [];
  let nextSpan = 0;

  const spansBefore = (end: number): Span[] => {
    let last = nextSpan;
    while ((spans[last]?.start ?? end) < end) last++;
    return spans.slice(nextSpan, last);
  };
  const fit = (start: number, room: number): { chunk: Styled; end: number } => {
    const end = findCut(text, start, room);
    const chunk = excerpt(text, [...carried, ...spansBefore(end)], start, end);
    const used = load?.(chunk) ?? 0;
    return used <= 1 || room <= 2 ? { chunk, end } : fit(start, Math.floor(((end - start) / used) * 0.95));
  };

  for (let start = 0; start < text.length; ) {
    const { chunk, end } = fit(start, limit);
    if (chunk.text) chunks.push(chunk);
    const opened = spansBefore(end);
    nextSpan += opened.length;
    carried = [...carried, ...opened].filter((span) => span.end > end);
    start = end;
  }
  return chunks;
}

/** The start of `text`, whole graphemes only, with an ellipsis if something was left out. */
export function shortenByGraphemes(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, graphemeCut(text, 0, limit - 1))}…`;
}

function findCut(text: string, start: number, room: number): number {
  if (text.length - start <= room) return text.length;
  // A break in the first half would waste most of a message.
  const from = start + Math.ceil(room / 2);
  const tail = text.slice(from, start + room);
  for (const pattern of breaks) {
    const last = [...tail.matchAll(pattern)].at(-1);
    const cut = last && from + last.index + last[0].length;
    if (cut) return graphemeCut(text, start, cut - start);
  }
  return graphemeCut(text, start, room);
}

function graphemeCut(text: string, start: number, room: number): number {
  graphemes ??= new Intl.Segmenter();
  const whole = graphemes.segment(text.slice(start, start + room + 2)).containing(room)?.index;
  if (whole) return start + whole;
  // One grapheme is longer than a chunk, so the most that can be kept whole is a code point.
  const cut = start + Math.max(room, 1);
  return (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut + (room > 1 ? -1 : 1) : cut;
}

/** Leaves out blank lines at the start and white space at the end, as platforms do. Indentation stays. */
function excerpt(whole: string, spans: Span[], from: number, to: number): Styled {
  const raw = whole.slice(from, to).trimEnd();
  const skipped = raw.lastIndexOf('\n', raw.search(/\S/)) + 1;
  const text = raw.slice(skipped);
  const within = (index: number): number => Math.max(0, Math.min(index - from - skipped, text.length));
  const moved = spans.map((span) => ({ ...span, start: within(span.start), end: within(span.end) }));
  return { text, spans: moved.filter((span) => text.slice(span.start, span.end).trim()) };
}
