// The platform-neutral form of a message: what people read, and which stretches of it are styled.

export type Style =
  | { type: 'bold' | 'italic' | 'strike' | 'code' | 'quote' }
  | { type: 'block'; language?: string }
  | { type: 'link'; url: string };

/** `start` and `end` count UTF-16 units. */
export type Span = Style & { start: number; end: number };

/**
 * Spans are in the order in which they open, and nest properly. None is empty or lies within one of its own type, and
 * `code` and `block` hold no others.
 */
export interface Styled {
  text: string;
  spans: Span[];
}

export interface Source {
  text: string;
  markdown?: boolean;
}

// Anything that Markdown might read as more than itself: inline marks, block marks, and spaces that it would drop.
const mayHoldMarkup = /[\\`*_~[<&|\r\0]|^(?:[ \t#>+=:-]|\d+[.)])|[ \t]$|\n\n\n/m;

/** The parser is loaded only when a text first needs it. */
export function toStyled(source: Source): Styled | Promise<Styled> {
  // Platforms refuse a text with half a surrogate pair in it.
  const text = source.text.replace(/\p{Surrogate}/gu, '\ufffd');
  if (!source.markdown || !mayHoldMarkup.test(text)) return { text, spans: [] };
  return import('./parse.ts').then(({ parseMarkdown }) => parseMarkdown(text));
}
