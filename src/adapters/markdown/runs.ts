import type { Span, Styled } from './styled.ts';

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

/** Platforms let only a quote hold code. Other styles stop at code and go on after it, but a link matters more. */
export function showableSpans(run: Run): Span[] {
  if (hasStyle(run, 'link')) return run.spans.filter(({ type }) => type !== 'code');
  if (!hasStyle(run, 'code', 'block')) return run.spans;
  return run.spans.filter(({ type }) => type === 'quote' || type === 'code' || type === 'block');
}
