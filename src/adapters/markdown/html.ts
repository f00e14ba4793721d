// Styled text as the HTML that Matrix shows. The only markup in the result is ours.
import { hasStyle, runsOf, type Span, type Styled } from './styled.ts';

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const tags = { bold: 'strong', italic: 'em', strike: 'del', code: 'code', quote: 'blockquote' };

export function escapeText(text: string): string {
  return text.replace(/[&<>]/g, (sign) => entities[sign] ?? sign);
}

export function linkTag(url: string): string {
  return `<a href="${escapeText(url).replaceAll('"', '&quot;')}">`;
}

function tagsOf(span: Span): [open: string, close: string] {
  // Clients show a link to matrix.to as a mention.
  if (span.type === 'link')
    return /^(https?:\/\/matrix\.to\/|matrix:)/i.test(span.url)
      ? ['', ` (${escapeText(span.url)})`]
      : [linkTag(span.url), '</a>'];
  if (span.type === 'block') return ['<pre><code>', '</code></pre>'];
  return [`<${tags[span.type]}>`, `</${tags[span.type]}>`];
}

export function renderHtml(styled: Styled): string {
  const runs = runsOf(styled).map((run) => {
    const { text, start, spans } = run;
    const opening = spans.filter((span) => span.start === start).map((span) => tagsOf(span)[0]);
    const closing = spans.filter((span) => span.end === start + text.length).map((span) => tagsOf(span)[1]);
    const body = hasStyle(run, 'block') ? escapeText(text) : escapeText(text).replaceAll('\n', '<br>');
    return [...opening, body, ...closing.reverse()].join('');
  });
  return runs.join('');
}
