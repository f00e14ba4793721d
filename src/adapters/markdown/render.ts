// The first step of every renderer, and the renderer for platforms that show no styles.

import { split } from './split.ts';
import { flatten, type Styled } from './styled.ts';

export interface MessageText {
  text: string;
  markdown?: boolean;
}

// Anything that Markdown might read as more than itself: inline marks, block marks, and spaces that it would drop.
const mayHoldMarkup = /[\\`*_~[<&|\r\0]|^(?:[ \t#>+=:-]|\d+[.)])|[ \t]$|\n\n\n/m;

/** The parser is loaded only when a text first needs it. */
export function toStyled(source: MessageText): Styled | Promise<Styled> {
  // Platforms refuse a text with half a surrogate pair in it.
  const text = source.text.replace(/\p{Surrogate}/gu, '\ufffd');
  if (!source.markdown || !mayHoldMarkup.test(text)) return { text, spans: [] };
  return import('./parse.ts').then(({ parseMarkdown }) => parseMarkdown(text));
}

/** A blank message gives no chunk. */
export async function renderPlain(message: MessageText, limit: number): Promise<string[]> {
  const text = flatten(await toStyled(message));
  return split({ text, spans: [] }, limit).map((chunk) => chunk.text);
}
