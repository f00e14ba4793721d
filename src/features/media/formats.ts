// A file's type is detected from its bytes, because QQ gives no media type and elsewhere the sender chooses it.
import { isUtf8 } from 'node:buffer';

/** The images that every provider takes, and PDF. */
const signatures: [mediaType: string, opening: RegExp][] = [
  ['image/png', /^\x89PNG\r\n/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
  ['application/pdf', /^(?:\xef\xbb\xbf)?\s*%PDF-/],
];

export function mediaTypeOf(content: Buffer): string | undefined {
  const opening = content.toString('latin1', 0, 64);
  return signatures.find(([, signature]) => signature.test(opening))?.[0];
}

const wideEncodingOf = (content: Buffer): string | undefined =>
  ({ fffe: 'utf-16le', feff: 'utf-16be' })[content.toString('hex', 0, 2)];

/** Works on a file's opening too. */
export function mayBeText(content: Buffer): boolean {
  return wideEncodingOf(content) !== undefined || !content.includes(0);
}

/** Gives nothing for a file that is not text. */
export function decodeText(content: Buffer): string | undefined {
  if (!mayBeText(content)) return undefined;
  const wide = wideEncodingOf(content);
  if (wide) return new TextDecoder(wide).decode(content);
  if (isUtf8(content)) return new TextDecoder().decode(content);
  // Windows saves text as GB18030 in China, and as Windows-1252 in the West.
  const chinese = new TextDecoder('gb18030').decode(content);
  return chinese.includes('\ufffd') ? new TextDecoder('windows-1252').decode(content) : chinese;
}
