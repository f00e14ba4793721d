// Markdown to styled text. Lists, headings and tables become what every platform can show. HTML stays text.
import MarkdownIt, { type Token } from 'markdown-it';
import { allowStylesWithoutSpaces } from './cjk.ts';
import { flatten } from './marks.ts';
import type { Style, Styled } from './styled.ts';
import { layOutTable } from './table.ts';
import { Writer } from './writer.ts';

const maxNesting = 40;
const longestUrl = 500;

const parser = new MarkdownIt({ maxNesting }).use(allowStylesWithoutSpaces);
// A link with a longer address stays as it was written. It would crowd a message, and references could multiply it.
parser.validateLink = (url) => url.length <= longestUrl;

const styleOfTag: Record<string, Style> = { strong: { type: 'bold' }, em: { type: 'italic' }, s: { type: 'strike' } };

export function parseMarkdown(source: string): Styled {
  const tokens = parser.parse(source, {});
  // The parser drops what is nested deeper than its limit.
  const isComplete = tokens.every((token) => token.level < maxNesting - 1);
  const styled = isComplete ? new Blocks().read(tokens) : undefined;
  return styled?.text.trim() ? styled : { text: source, spans: [] };
}

class Blocks {
  readonly #out = new Writer();
  /** The next number of each open list. A list with bullets has none. */
  readonly #lists: (number | undefined)[] = [];
  #table?: string[][];
  /** The bullet or number that the next line starts with. */
  #marker = '';

  read(tokens: Token[]): Styled {
    for (const token of tokens) this.#take(token);
    return this.#out.finish();
  }

  #take(token: Token): void {
    const out = this.#out;
    const lists = this.#lists;
    switch (token.type) {
      case 'inline':
        if (this.#table) this.#table.at(-1)?.push(flatten(readCell(token)));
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
        this.#writeBlock(token.content.trimEnd(), token.info.trim().match(/^[\w+#.-]{1,32}(?!\S)/)?.[0]);
        break;
      case 'hr':
        this.#flushMarker();
        out.write('———');
        out.separate(2);
        break;
      case 'table_open':
        this.#table = [];
        break;
      case 'tr_open':
        this.#table?.push([]);
        break;
      case 'table_close':
        this.#writeBlock(layOutTable(this.#table ?? []));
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

  #writeBlock(code: string, language?: string): void {
    this.#flushMarker();
    this.#out.styled({ type: 'block', language }, code);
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

/** Only web addresses hide behind words: other schemes, such as `tg:`, can ping people. Returns what ends the link. */
function beginLink(out: Writer, link: Token, first: Token | undefined): () => void {
  const url = String(link.attrGet('href') ?? link.attrGet('src') ?? '');
  if (!url || link.markup === 'autolink' || first?.content === url) return () => undefined;
  if (!first || first.type === 'link_close') return () => out.write(url);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return () => out.write(` (${url})`);
  out.begin({ type: 'link', url });
  return () => out.end();
}
