// Parses Markdown into styled text. Lists, headings and tables become what every platform can show. HTML stays text.

import MarkdownIt, { type Token } from 'markdown-it';
import { flatten, type Span, type Style, type Styled, type Table } from './styled.ts';

/** Scripts and signs that are two columns wide, and written without spaces. */
const cjk = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\u3000-\u303f\uff01-\uff60]/u;

const maxNesting = 40;
const longestUrl = 500;

const parser = new MarkdownIt({ maxNesting }).use(allowStylesWithoutSpaces);
// A link with a longer address stays as it was written. It would crowd a message, and references could multiply it.
parser.validateLink = (url) => url.length <= longestUrl;

const styleOfTag: Record<string, Style> = { strong: { type: 'bold' }, em: { type: 'italic' }, s: { type: 'strike' } };

export const parseMarkdown = (source: string): Styled => parse(source, new BlockReader(false));

/** A table's block also keeps its cells. */
export const parseWithTables = (source: string): Styled => parse(source, new BlockReader(true));

function parse(source: string, reader: BlockReader): Styled {
  const tokens = parser.parse(source, {});
  // The parser drops what is nested deeper than its limit.
  const isComplete = tokens.every((token) => token.level < maxNesting - 1);
  const styled = isComplete ? reader.read(tokens) : undefined;
  return styled?.text.trim() ? styled : { text: source, spans: [] };
}

class BlockReader {
  readonly #out = new Writer();
  /** The next number of each open list. A list with bullets has none. */
  readonly #lists: (number | undefined)[] = [];
  readonly #keepsCells: boolean;
  #table?: Table;
  /** The bullet or number that the next line starts with. */
  #marker = '';

  constructor(keepsCells: boolean) {
    this.#keepsCells = keepsCells;
  }

  read(tokens: Token[]): Styled {
    for (const token of tokens) this.#readToken(token);
    return this.#out.finish();
  }

  #readToken(token: Token): void {
    const out = this.#out;
    const lists = this.#lists;
    switch (token.type) {
      case 'inline':
        if (this.#table) this.#table.rows.at(-1)?.push(readCell(token));
        else writeInline(out, token.children ?? []);
        break;
      case 'paragraph_open':
        out.write(this.#marker || this.#indent(lists.length));
        this.#marker = '';
        break;
      case 'paragraph_close':
        out.separate(token.hidden ? 1 : 2);
        break;
      case 'heading_open':
        out.write(this.#marker);
        this.#marker = '';
        out.begin({ type: 'bold' });
        break;
      case 'blockquote_open':
        this.#flushMarker();
        out.begin({ type: 'quote' });
        break;
      case 'heading_close':
      case 'blockquote_close':
        out.end();
        out.separate(2);
        break;
      case 'bullet_list_open':
      case 'ordered_list_open':
        this.#flushMarker();
        lists.push(token.tag === 'ol' ? Number(token.attrGet('start') ?? 1) : undefined);
        break;
      case 'bullet_list_close':
      case 'ordered_list_close':
        lists.pop();
        out.separate(lists.length > 0 ? 1 : 2);
        break;
      case 'list_item_open': {
        const number = lists.pop();
        this.#marker = `${this.#indent(lists.length)}${number === undefined ? '•' : `${number}.`} `;
        lists.push(number === undefined ? undefined : number + 1);
        break;
      }
      case 'list_item_close':
        this.#flushMarker();
        break;
      case 'fence':
      case 'code_block':
        this.#writeBlock(token.content.trimEnd(), { language: token.info.trim().match(/^[\w+#.-]{1,32}(?!\S)/)?.[0] });
        break;
      case 'hr':
        this.#flushMarker();
        out.write('———');
        out.separate(2);
        break;
      case 'table_open':
        this.#table = { rows: [], align: [] };
        break;
      case 'tr_open':
        this.#table?.rows.push([]);
        break;
      case 'th_open':
        this.#table?.align.push(String(token.attrGet('style') ?? '').replace('text-align:', ''));
        break;
      case 'table_close':
        this.#writeBlock(layOutTable(this.#table?.rows ?? []), this.#keepsCells ? { table: this.#table } : {});
        this.#table = undefined;
        break;
    }
  }

  #indent(depth: number): string {
    return '   '.repeat(depth);
  }

  /** Gives the marker a line of its own, for an item that does not open with words. */
  #flushMarker(): void {
    this.#out.write(this.#marker.trimEnd());
    this.#out.separate(1);
    this.#marker = '';
  }

  #writeBlock(code: string, details: { language?: string; table?: Table }): void {
    this.#flushMarker();
    this.#out.styled({ type: 'block', ...details }, code);
    this.#out.separate(this.#lists.length > 0 ? 1 : 2);
  }
}

function readCell(token: Token): Styled {
  const out = new Writer();
  writeInline(out, token.children ?? []);
  return out.finish();
}

function writeInline(out: Writer, tokens: Token[]): void {
  const linkEnds: (() => void)[] = [];
  for (const [index, token] of tokens.entries()) {
    const style = styleOfTag[token.tag];
    if (style && token.nesting > 0) out.begin(style);
    else if (style) out.end();
    else if (token.type === 'code_inline') out.styled({ type: 'code' }, token.content);
    else if (token.tag === 'br') out.write('\n');
    else if (token.type === 'link_open') linkEnds.push(beginLink(out, token, tokens[index + 1]));
    else if (token.type === 'link_close') linkEnds.pop()?.();
    else if (token.type === 'image') {
      const endLink = beginLink(out, token, token.children?.[0]);
      writeInline(out, token.children ?? []);
      endLink();
    } else out.write(token.content);
  }
}

/** Only web addresses become links, since other schemes, such as `tg:`, can ping people. Call the result to end it. */
function beginLink(out: Writer, link: Token, first: Token | undefined): () => void {
  const url = String(link.attrGet('href') ?? link.attrGet('src') ?? '');
  if (!url || link.markup === 'autolink' || first?.content === url) return () => undefined;
  if (!first || first.type === 'link_close') return () => out.write(url);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return () => out.write(` (${url})`);
  out.begin({ type: 'link', url });
  return () => out.end();
}

/** Builds styled text from left to right, and keeps the invariants of `Styled`. */
class Writer {
  #text = '';
  readonly #spans: Span[] = [];
  /** Holds nothing for a style that was already active. */
  readonly #open: (Span | undefined)[] = [];
  readonly #active = new Set<Style['type']>();
  /** Spans that have no visible text yet. They start where it does. */
  #unstarted: Span[] = [];
  #visibleEnd = 0;
  #pendingBreaks = 0;

  /** Asks for at least this many line breaks before whatever comes next. */
  separate(breaks: number): void {
    if (this.#text) this.#pendingBreaks = Math.max(this.#pendingBreaks, breaks);
  }

  write(text: string): void {
    if (!text) return;
    this.#text += '\n'.repeat(this.#pendingBreaks);
    this.#pendingBreaks = 0;
    const offset = this.#text.length;
    this.#text += text;
    const firstVisible = text.search(/\S/);
    if (firstVisible < 0) return;
    for (const span of this.#unstarted) {
      // Indentation is part of a code block, and so of a quote that opens with one.
      span.start = offset + (this.#active.has('block') ? 0 : firstVisible);
      this.#spans.push(span);
    }
    this.#unstarted = [];
    this.#visibleEnd = offset + text.trimEnd().length;
  }

  begin(style: Style): void {
    const span = this.#active.has(style.type) ? undefined : { ...style, start: 0, end: 0 };
    this.#open.push(span);
    if (!span) return;
    this.#active.add(style.type);
    this.#unstarted.push(span);
  }

  end(): void {
    const span = this.#open.pop();
    if (!span) return;
    this.#active.delete(span.type);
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

/**
 * CommonMark ends a style after punctuation only if a space follows, so `**注意：**请看` would show its asterisks.
 * Beside Chinese, Japanese or Korean text, this lets a mark open or close on any side that is not white space.
 */
function allowStylesWithoutSpaces(parser: InstanceType<typeof MarkdownIt>): void {
  parser.inline.State = class extends parser.inline.State {
    override scanDelims(
      start: number,
      canSplitWord: boolean,
    ): { can_open: boolean; can_close: boolean; length: number } {
      const scanned = super.scanDelims(start, canSplitWord);
      const before = this.src[start - 1] ?? ' ';
      const after = this.src[start + scanned.length] ?? ' ';
      if (!canSplitWord || !cjk.test(before + after)) return scanned;
      return { length: scanned.length, can_open: /\S/.test(after), can_close: /\S/.test(before) };
    }
  };
}

// One long cell must not widen every row.
const widestPadding = 32;

const wide = new RegExp(`${cjk.source}|\\p{Emoji_Presentation}`, 'gu');

function widthOf(cell: string): number {
  return [...cell].length + (cell.match(wide)?.length ?? 0);
}

/** No platform shows tables, so they become aligned text for a code block. */
function layOutTable(rows: Styled[][]): string {
  const [head = [], ...body] = rows.map((row) => row.map(flatten));
  const widths = head.map((title, column) =>
    Math.min(
      widestPadding,
      body.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), widthOf(title)),
    ),
  );
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  const rule = widths.map((width) => '-'.repeat(width));
  return [head, rule, ...body].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
