// A model reads people's text as they typed it, code and XML included. Only what would pass for Errand's own framing is
// escaped: a tag that closes an enclosing frame, one that claims a sender, and a notice.
import { tags } from './frame.ts';

const tagLike =
  /[<＜﹤]([\s\p{Cf}/／]*)(\p{sc=Latin}[\p{sc=Latin}\p{Cf}\p{Mn}]*)(?![\p{sc=Latin}\p{Cf}\p{Mn}\w]|[-.:]\w)/gu;
/** The rest of a well-formed opening tag. */
const restOfTag = /(?:\s+[\w:.-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*(\/?)>/y;
/** What shows that a name which stands apart from its `<` is meant as a tag, and not as one side of a comparison. */
const tagGoesOn = /\s*(?:[>＞﹥]|[^\s=＝<>]{1,40}\s{0,8}[=＝])/uy;
const senderClaim = /\b(?:id\s*=\W{0,8}[\w-]+:|(?:own|fired)\s*=|from\s*=\W{0,8}parent\b)/i;
const nameClaim = /\bfrom\s*=/i;
const typeClaim = /\btype\s*=/i;

/** As a model may read it: without full-width forms, accents or unseen signs. */
const asRead = (text: string): string => text.normalize('NFKD').replace(/[\p{Cf}\p{Mn}]/gu, '');

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** `enclosing` are the tags of the frames that the text stands in. */
export function withoutForgeries(text: string, enclosing: readonly string[] = []): string {
  /** How many tags the text itself has open, by their exact spelling. */
  const opened = new Map<string, number>();
  const lastClosing = text.lastIndexOf('</message>');
  const claimedAnywhere = new Map<RegExp, boolean>();

  /** Nobody can tell where a malformed tag ends, so a claim anywhere in the text counts as its own. */
  function claims(claim: RegExp, attributes: string | undefined): boolean {
    if (attributes !== undefined) return claim.test(asRead(attributes));
    if (!claimedAnywhere.has(claim)) claimedAnywhere.set(claim, claim.test(asRead(text)));
    return claimedAnywhere.get(claim) === true;
  }

  function isForged(found: string, gap: string, spelling: string, end: number): boolean {
    const name = asRead(spelling);
    const tag = tags.find((each) => each === name.toLowerCase());
    if (!tag) return false;
    const open = opened.get(spelling) ?? 0;
    if (/[/／]/.test(gap)) {
      if (open > 0) opened.set(spelling, open - 1);
      return open === 0 && enclosing.includes(tag);
    }
    if (/\s/.test(gap) && !matchAt(tagGoesOn, text, end)) return false;
    const [attributes, closesItself] = matchAt(restOfTag, text, end) ?? [];
    if (tag === 'notice' && (name === tag || claims(typeClaim, attributes))) return true;
    if (claims(senderClaim, attributes)) return true;
    // In balanced XML a sender's name is only data. Left open, it would seem to begin that person's message.
    if (tag === 'message' && lastClosing < end && claims(nameClaim, attributes)) return true;
    if (attributes && !closesItself && found === `<${name}`) opened.set(spelling, open + 1);
    return false;
  }

  return text.replace(tagLike, (found, gap: string, spelling: string, index: number) =>
    isForged(found, gap, spelling, index + found.length) ? `&lt;${found.slice(1)}` : found,
  );
}
