// Tells text from other bytes and decodes it, for files and pages alike.
import { isUtf8 } from 'node:buffer';

/** This much of a file tells its format. A mail server's headers alone can take many kilobytes. */
export const openingBytes = 32 * 1024;
const sampleBytes = 64 * 1024;

/** A short Western text often scores a little higher as something else. It is so common that it wins a close call. */
const closeCall = 0.6;

/** Exports from DOS, old Macs and old Unix. They are rare, so one of them has to score twice as well as the rest. */
const rareEncodings = ['cp850', 'MacRoman', 'IBM866', 'ISO-8859-2', 'ISO-8859-5'];

/** The detector's names that the Encoding Standard spells otherwise. @type {Record<string, string>} */
const labels = {
  cp932: 'shift_jis',
  cp949: 'euc-kr',
  macroman: 'macintosh',
  cp874: 'windows-874',
  ascii: 'utf-8',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
};

/** UTF-16 and ISO-2022-JP can be valid UTF-8 too, and show only by zeros and escapes. @param {Buffer} bytes */
export const hasForeignMarks = (bytes) => bytes.includes(0) || bytes.includes('\x1b$B');

/** @param {Buffer} content */
export const isUtf8Text = (content) => isUtf8(content) && !hasForeignMarks(content);

/** The formats that may pass for plain text. Only the file's opening is needed. @param {Buffer} content */
export function textualFormatOf(content) {
  const opening = content.toString('latin1', 0, openingBytes).replace(/^(?:\xef\xbb\xbf)?\s*/, '');
  if (opening.startsWith('%PDF-')) return 'pdf';
  if (opening.startsWith('{\\rtf')) return 'rtf';
  if (opening.startsWith('-----BEGIN PGP MESSAGE-----')) return 'pgp';
  const [head = ''] = opening.split(/\r?\n\r?\n/, 1);
  const isMail = /^[\w-]+:/.test(head) && /^From:/im.test(head) && /^(?:MIME-Version|Message-ID):/im.test(head);
  return isMail ? 'eml' : undefined;
}

/** Exports and logs pick up a few zero bytes. UTF-16 and binary files have many, or other control bytes. @param {Buffer} content */
function hasStrayZeros(content) {
  const zeros = content.reduce((count, byte) => count + Number(byte === 0), 0);
  return zeros > 0 && zeros < content.length / 10 && !content.some((byte) => byte > 0 && byte < 9) && isUtf8(content);
}

/** @param {Buffer} content */
async function detectEncoding(content) {
  const { chardet } = await import('jschardet');
  // A long file may be plain ASCII for most of its length.
  const telling = content.findIndex((byte) => byte > 127 || byte === 0x1b || byte === 0);
  const start = Math.max(telling - 1024, 0) & ~1;
  const sample = content.subarray(start, start + sampleBytes);
  const ranked = chardet.detectAll(sample, { encodingEra: chardet.EncodingEra.MODERN_WEB, ignoreThreshold: true });
  const [best] = ranked;
  // The detector warns on the terminal unless its default, cp1252, is among the candidates.
  const rare = chardet
    .detectAll(sample, { includeEncodings: [...rareEncodings, 'cp1252'], ignoreThreshold: true })
    .find(({ encoding }) => rareEncodings.includes(encoding ?? ''));
  if (best?.encoding && rare && rare.confidence > 2 * best.confidence) return rare.encoding;
  const western = ranked.find(({ encoding }) => encoding === 'Windows-1252')?.confidence ?? -1;
  // The Turkish code page reads Western text correctly too.
  if (best && best.encoding !== 'Windows-1254' && western >= best.confidence * closeCall) return 'windows-1252';
  return best?.encoding;
}

/**
 * A byte order mark decides, then the declared charset, then the bytes. Gives nothing for what is not text.
 * @param {Buffer} content @param {string} [charset]
 */
export async function decodeText(content, charset) {
  if (!charset && isUtf8Text(content)) return new TextDecoder().decode(content);
  if (hasStrayZeros(content)) return new TextDecoder().decode(content).replaceAll('\0', '');
  // Node's own decoder reads Windows-1252 as Latin-1, which loses the euro sign.
  const { getBOMEncoding, legacyHookDecode, normalizeEncoding } = await import('@exodus/bytes/encoding.js');
  const label = getBOMEncoding(content) ?? normalizeEncoding(charset ?? '') ?? (await detectEncoding(content));
  // The Encoding Standard has no Western code page of DOS.
  if (label === 'cp850') return (await import('iconv-lite')).default.decode(content, label);
  const encoding = label && normalizeEncoding(labels[label.toLowerCase()] ?? label);
  const text = encoding ? legacyHookDecode(content, encoding) : undefined;
  return text?.includes('\0') ? undefined : text;
}
