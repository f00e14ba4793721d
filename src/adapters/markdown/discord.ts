// Styled text in Discord's Markdown. The only markup in the result is ours: all other text is escaped.

import { type MessageText, toStyled } from './render.ts';
import { split } from './split.ts';
import { type Dialect, hasStyle, type Span, type Styled, writeMarks } from './styled.ts';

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

/** Each chunk is at most `limit` long, marks and fences included. Gives no chunk for a blank message. */
export async function renderDiscord(message: MessageText, limit: number): Promise<string[]> {
  const render = (chunk: Styled): string => writeMarks(chunk, discord);
  return split(await toStyled(message), limit, (chunk) => render(chunk).length / limit).map(render);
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
