// Everything that reaches the model as a user message is framed, and nothing inside a frame can open or close one.

const tags = ['message', 'quote', 'context', 'notice', 'result', 'attachment'] as const;
type Tag = (typeof tags)[number];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

/** Text whose only frames are Errand's own. */
export type Framed = string & { readonly framed: unique symbol };

const invisible = '[\\p{Cf}\\p{Mn}]{0,8}';
const tagNames = tags.map((tag) => [...tag].join(invisible)).join('|');
const tagOpening = new RegExp(`[<＜﹤](?=[\\s\\p{Cf}/／]{0,64}(?:${tagNames}))`, 'giu');

export function plain(text: string): Framed {
  return text.replace(tagOpening, '&lt;') as Framed;
}

export function frame(tag: Tag, attributes: Attributes, text: string): Framed {
  return nest(tag, attributes, [plain(text)]);
}

export function nest(tag: Tag, attributes: Attributes, parts: readonly (Framed | false | undefined)[]): Framed {
  let opening: string = tag;
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    opening += ` ${name}="${String(value).replace(/["“”＂<>＜＞\p{Cc}\p{Zl}\p{Zp}]/gu, (sign) => `&#${sign.charCodeAt(0)};`)}"`;
  }
  return `<${opening}>${parts.filter(Boolean).join('\n')}</${tag}>` as Framed;
}

/** Errand's own word to the model. */
export function notice(type: string, text: string): Framed {
  return frame('notice', { type }, text);
}

const anyTag = new RegExp(`(</?(?:${tags.join('|')})(?: [^<>]*)?>)`);

/** Text at the even places, and tags at the odd ones. */
export function splitAtTags(text: Framed): string[] {
  return text.split(anyTag);
}

const escapedOpening = new RegExp(`&lt;(?=/?(?:${tags.join('|')}))`, 'gi');

/** Undoes `plain` where it is most often seen. For people only: no model may read the result. */
export function asWritten(text: string): string {
  return text.replace(escapedOpening, '<');
}
