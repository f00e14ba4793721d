import type { Span, Style, Styled } from './styled.ts';

/** Builds styled text from left to right, and keeps the promises that `Styled` makes. */
export class Writer {
  #text = '';
  readonly #spans: Span[] = [];
  /** Holds nothing for a style that was already in force. */
  readonly #open: (Span | undefined)[] = [];
  readonly #inForce = new Set<Style['type']>();
  /** Spans that have no visible text yet. They start where it does. */
  #unstarted: Span[] = [];
  #visibleEnd = 0;
  #owedBreaks = 0;

  /** Asks for at least this many line breaks before whatever comes next. */
  separate(breaks: number): void {
    if (this.#text) this.#owedBreaks = Math.max(this.#owedBreaks, breaks);
  }

  write(text: string): void {
    if (!text) return;
    this.#text += '\n'.repeat(this.#owedBreaks);
    this.#owedBreaks = 0;
    const offset = this.#text.length;
    this.#text += text;
    const firstVisible = text.search(/\S/);
    if (firstVisible < 0) return;
    for (const span of this.#unstarted) {
      // Indentation is part of a code block, and so of a quote that opens with one.
      span.start = offset + (this.#inForce.has('block') ? 0 : firstVisible);
      this.#spans.push(span);
    }
    this.#unstarted = [];
    this.#visibleEnd = offset + text.trimEnd().length;
  }

  begin(style: Style): void {
    const span = this.#inForce.has(style.type) ? undefined : { ...style, start: 0, end: 0 };
    this.#open.push(span);
    if (!span) return;
    this.#inForce.add(style.type);
    this.#unstarted.push(span);
  }

  end(): void {
    const span = this.#open.pop();
    if (!span) return;
    this.#inForce.delete(span.type);
    span.end = this.#visibleEnd;
    if (this.#unstarted.at(-1) === span) this.#unstarted.pop();
  }

  styled(style: Style, text: string): void {
    this.begin(style);
    this.write(text);
    this.end();
  }

  finish(): Styled {
    return { text: this.#text, spans: this.#spans };
  }
}
