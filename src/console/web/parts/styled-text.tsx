// The server has already read the Markdown. Here its spans become elements, and its text only ever becomes text.
import type { ComponentChild, VNode } from 'preact';
import type { Span, Styled } from '../../../adapters/markdown/styled.ts';

const elements = {
  bold: 'strong',
  italic: 'em',
  strike: 's',
  code: 'code',
  quote: 'blockquote',
  block: 'pre',
} as const;

function wrap(span: Span, children: ComponentChild[]): VNode {
  if (span.type === 'link') {
    return (
      <a href={span.url} title={span.url} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  }
  const Element = elements[span.type];
  return <Element>{children}</Element>;
}

export function StyledText({ styled: { text, spans } }: { styled: Styled }): VNode {
  let next = 0;
  function between(start: number, end: number): ComponentChild[] {
    const children: ComponentChild[] = [];
    let at = start;
    for (let span = spans[next]; span && span.start < end; span = spans[next]) {
      next++;
      children.push(text.slice(at, span.start), wrap(span, between(span.start, span.end)));
      at = span.end;
    }
    return [...children, text.slice(at, end)];
  }
  return <div class="prose">{between(0, text.length)}</div>;
}
