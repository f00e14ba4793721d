// Styled text in Discord's Markdown. The only markup in the result is ours: all other text is escaped.
import { type Dialect, writeMarks } from './marks.ts';
import { hasStyle } from './runs.ts';
import { split } from './split.ts';
import { type Source, type Span, type Styled, toStyled } from './styled.ts';

const zeroWidthSpace = '\u200b';

// Inline marks, tags such as <@id>, mass mentions and :emoji:; then headings, quotes and lists at the start of a line.
const markup = /[\\*_~`|<[\]]|@(?=everyone|here)|:(?=[\w+-]+:|\/\/)|[#>+-](?<=^[ \t]*.)|\.(?= |$)(?<=^[ \t]*\d+.)/gm;
// Discord reads no escapes inside an address. Angle brackets mark its end, and keep Discord from fetching it.
const address = /(https?:\/\/(?:[\w.,:;/?#[\]@!$&'+=%-]|~(?!~)|\([\w.,%-]*\))*(?:[\w/=#]|\([\w.,%-]*\)))/;

const discord: Dialect = {
  marks,
  escape(text, run) {
    if (hasStyle(run, 'link')) return escapeMarkup(text);
    // Code has no escapes, so backticks that would end it are held apart.
    if (hasStyle(run, 'block')) return text.replace(/`(?=``)/g, `\`${zeroWidthSpace}`);
    if (hasStyle(run, 'code')) return text.replace(/`(?=`)/g, `\`${zeroWidthSpace}`);
    return text
      .split(address)
      .map((part, index) => (index % 2 === 1 ? `<${part}>` : escapeMarkup(part)))
      .join('');
  },
  separator: zeroWidthSpace,
};

/** Each piece is at most `limit` long, marks and fences included. Gives no piece for a blank message. */
export async function renderDiscord(message: Source, limit: number): Promise<string[]> {
  const render = (piece: Styled): string => writeMarks(piece, discord);
  return split(await toStyled(message), limit, (piece) => render(piece).length / limit).map(render);
}

function escapeMarkup(text: string): string {
  return text.replace(markup, '\\$&');
}

function marks(span: Span, text: string): [string, string] {
  switch (span.type) {
    case 'link':
      return ['[', `](<${span.url.replace(/[()*~]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`)}>)`];
    case 'block':
      return [`\`\`\`${span.language ?? ''}\n`, '\n```'];
    case 'code':
      return text.includes('`') ? ['`` ', ' ``'] : ['`', '`'];
    case 'strike':
      return ['~~', '~~'];
    default:
      return span.type === 'bold' ? ['**', '**'] : ['*', '*'];
  }
}
