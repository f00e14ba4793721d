// The server has already read the Markdown. Here its spans become elements, and its text only ever becomes text.
import type { ComponentChild, VNode } from 'preact';
import type { Span, Styled, Table } from '../../../adapters/markdown/styled.ts';
import { splitAtLinks } from '../data/links.ts';

const elements = {
  bold: 'strong',
  italic: 'em',
  strike: 's',
  code: 'code',
  quote: 'blockquote',
  block: 'pre',
} as const;

function link(url: string, children: ComponentChild): VNode {
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export function withLinks(text: string): ComponentChild[] {
  return splitAtLinks(text).map((part, index) => (index % 2 === 1 ? link(part, part) : part));
}

/** On a narrow screen, a cell is not squeezed below this many characters. */
const unwrappedLength = 16;

/** One that is too wide scrolls sideways, so that each value stays under its heading. */
function Grid({ rows: [head = [], ...body], align }: Table): VNode {
  const row = (Cell: 'th' | 'td', cells: Styled[], key?: number): VNode => (
    <tr key={key}>
      {cells.map((cell, column) => (
        <Cell
          key={column}
          style={{ textAlign: align[column], minWidth: `${Math.min(cell.text.length, unwrappedLength)}ch` }}
        >
          <StyledText styled={cell} />
        </Cell>
      ))}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what it can reach.
    <div class="grid" tabIndex={0}>
      <table>
        <thead>{row('th', head)}</thead>
        <tbody>{body.map((cells, index) => row('td', cells, index))}</tbody>
      </table>
    </div>
  );
}

function wrap(span: Span, children: ComponentChild[]): VNode {
  if (span.type === 'link') return link(span.url, children);
  if (span.type === 'block' && span.table) return <Grid {...span.table} />;
  const Element = elements[span.type];
  return <Element>{children}</Element>;
}

/** An address inside one of these does not become a link of its own. */
const literal: readonly Span['type'][] = ['link', 'code', 'block'];

export function StyledText({ styled: { text, spans } }: { styled: Styled }): VNode {
  let next = 0;
  function between(start: number, end: number, isLiteral: boolean): ComponentChild[] {
    const words = (from: number, to: number): ComponentChild =>
      isLiteral ? text.slice(from, to) : withLinks(text.slice(from, to));
    const children: ComponentChild[] = [];
    let at = start;
    for (let span = spans[next]; span && span.start < end; span = spans[next]) {
      next++;
      children.push(
        words(at, span.start),
        wrap(span, between(span.start, span.end, isLiteral || literal.includes(span.type))),
      );
      // A table ends its own line.
      at = span.end + (span.type === 'block' && span.table ? 1 : 0);
    }
    return [...children, words(at, end)];
  }
  return <div class="prose">{between(0, text.length, false)}</div>;
}
