// A frame is an XML-like tag, such as <message>, that tells the model where a text came from. Features, mail and the
// chat log keep frames as one string, in which look-alike tags are escaped so that it can be parsed back into parts.
// Requests are rendered from those parts, and never hold this string as it is.

export const tags = ['message', 'quote', 'context', 'notice', 'result', 'attachment'] as const;
export type Tag = (typeof tags)[number];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

/** A string in which Errand wrote every unescaped tag. */
export type Framed = string & { readonly framed: unique symbol };

const invisible = '[\\p{Cf}\\p{Mn}]{0,8}';
const tagNames = tags.map((tag) => [...tag].join(invisible)).join('|');
const beforeTag = `(?=[\\s\\p{Cf}/／]{0,64}(?:${tagNames}))`;
const entities: Readonly<Record<string, string>> = { '<': 'lt;', '＜': '#65308;', '﹤': '#65124;' };
const signs = Object.fromEntries(Object.entries(entities).map(([sign, entity]) => [entity, sign]));
const anyEntity = `(?:amp;)*(?:${Object.values(entities).join('|')})`;
const escapable = new RegExp(`(?:[<＜﹤]|&(${anyEntity}))${beforeTag}`, 'giu');
const escaped = new RegExp(`&(${anyEntity})${beforeTag}`, 'giu');

/** Escapes whatever looks like one of the tags, and whatever looks like such an escape. */
export function plain(text: string): Framed {
  return text.replace(escapable, (sign, entity) => (entity ? `&amp;${entity}` : `&${entities[sign]}`)) as Framed;
}

/** Undoes `plain`. The result may hold forged tags, so it must pass `withoutForgeries` before a model reads it. */
export function asWritten(text: string): string {
  return text.replace(escaped, (whole, entity: string) =>
    /^amp;/i.test(entity) ? `&${entity.slice('amp;'.length)}` : (signs[entity] ?? whole),
  );
}

export function frame(tag: Tag, attributes: Attributes, text: string): Framed {
  return nest(tag, attributes, [plain(text)]);
}

export function nest(tag: Tag, attributes: Attributes, parts: readonly (Framed | false | undefined)[]): Framed {
  return `${openingTag(tag, attributes)}${parts.filter(Boolean).join('\n')}</${tag}>` as Framed;
}

export function openingTag(tag: Tag, attributes: Attributes): string {
  let opening: string = tag;
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    opening += ` ${name}="${String(value).replace(/["“”＂<>＜＞\p{Cc}\p{Zl}\p{Zp}]/gu, (sign) => `&#${sign.charCodeAt(0)};`)}"`;
  }
  return `<${opening}>`;
}

/** A message to the model from Errand itself, and not from a person or a tool. */
export function notice(type: string, text: string): Framed {
  return frame('notice', { type }, text);
}

const anyTag = new RegExp(`(</?(?:${tags.join('|')})(?: [^<>]*)?>)`);

/** In the result, text is at the even indexes and tags are at the odd ones. */
export function splitAtTags(text: Framed): string[] {
  return text.split(anyTag);
}
