// Finds a secret that is not written letter for letter: encoded, or with marks, spaces or unseen signs inside it.
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { maskFor, secretMask, secretsPattern } from './secrets.ts';
import { escapeRegExp } from './strings.ts';

/** With fewer letters and digits than this, ordinary words side by side could spell a secret. */
const fewestLetters = 12;
/** This much of a secret is taken as its beginning, wherever it stands. */
const openingLetters = 8;

const escapes = /(?:%(?:25)*[\da-f]{2})+|&#x?[\da-f]{1,8};|&[a-z]{2,20};|\\u\{[\da-f]{1,6}\}|\\u[\da-f]{4}/gi;
const unseen = /[\p{Cf}\p{Default_Ignorable_Code_Point}]+/gu;
const escapeOrLetter = new RegExp(`${escapes.source}|[\\p{L}\\p{N}]`, 'giu');

function decode(sequence: string): string {
  if (sequence.startsWith('%')) return Buffer.from(sequence.replace(/%(?:25)*(?=[\da-f]{2})/gi, ''), 'hex').toString();
  // A named entity stands for a sign, and only letters and digits count.
  if (/^&[a-z]/i.test(sequence)) return ' ';
  const code = Number.parseInt(sequence.replace(/[^\da-f]/gi, ''), /^&#\d/.test(sequence) ? 10 : 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : ' ';
}

const undisguised = (text: string): string => text.replace(escapes, decode).replace(unseen, '');

const lettersOf = (text: string): string =>
  undisguised(text)
    .replace(/[^\p{L}\p{N}]+/gu, '')
    .toLowerCase();

type Place = readonly [start: number, end: number];

/** Where in `text` each unit of `lettersOf(text)` comes from. */
function placesOfLetters(text: string): Place[] {
  return [...text.matchAll(escapeOrLetter)].flatMap(({ index, 0: found }) =>
    Array<Place>(lettersOf(found).length).fill([index, index + found.length]),
  );
}

/** Base64 writes the same bytes in three ways, by where they start. The characters at each edge depend on more. */
function encodingsOf(secret: string): string[] {
  const inBase64 = ['', ' ', '  '].map((lead) => Buffer.from(lead + secret).toString('base64url'));
  return [Buffer.from(secret).toString('hex'), ...inBase64.map((encoded) => encoded.slice(3, -1))];
}

interface Wanted {
  mask(text: string): string;
  /** The letters and digits of each secret. */
  letters: string[];
  /** Those that are long enough to be told from prose, and their encodings. */
  long: string[];
}

const prepared = new WeakMap<readonly string[], Wanted>();

function wantedFor(secrets: readonly string[]): Wanted {
  const known = prepared.get(secrets);
  if (known) return known;
  const long = secrets.filter((secret) => lettersOf(secret).length >= fewestLetters);
  const wanted = {
    mask: maskFor(secrets),
    letters: secrets.map(lettersOf).filter(Boolean),
    long: long.flatMap((secret) => [secret, ...encodingsOf(secret)]).map(lettersOf),
  };
  prepared.set(secrets, wanted);
  return wanted;
}

function maskLetters(text: string, wanted: readonly string[]): string {
  const letters = lettersOf(text);
  const found = wanted.filter((secret) => letters.includes(secret));
  if (found.length === 0) return text;
  const places = placesOfLetters(text);
  let masked = '';
  let from = 0;
  // They hold only letters and digits, so they need no escaping.
  for (const { index, 0: secret } of letters.matchAll(new RegExp(found.join('|'), 'g'))) {
    masked += text.slice(from, places[index]?.[0]) + secretMask;
    from = places[index + secret.length - 1]?.[1] ?? text.length;
  }
  return masked + text.slice(from);
}

/** For whatever leaves Errand. It costs more than the plain mask, which is for what the model reads. */
export function maskDisguised(text: string, secrets: readonly string[]): string {
  if (secrets.length === 0) return text;
  const { mask, long } = wantedFor(secrets);
  const reveals = (part: string): boolean => mask(undisguised(part)) !== undisguised(part);
  const masked = maskLetters(mask(text), long);
  if (!reveals(masked)) return masked;
  return masked.replace(/[^ \t\n]+/g, (word) => (reveals(word) ? mask(undisguised(word)) : word));
}

const pieceChars = 2 ** 17;
/** This much of each piece is searched again with the next, for a secret that lies across the cut. */
const seamChars = 2 ** 13;

/** A cut in mid-word could leave an ordinary password standing alone. */
const cutNear = (text: string, index: number): number =>
  index + Math.max(text.slice(index, index + 1024).search(/\s/), 0);

/** `maskDisguised` for a text so long that doing it at once would hold up the chats. */
export async function maskInPieces(text: string, secrets: readonly string[]): Promise<string> {
  let done = '';
  let seam = '';
  for (let start = 0; start < text.length; await letOthersRun()) {
    const end = cutNear(text, start + pieceChars);
    const masked = maskDisguised(seam + text.slice(start, end), secrets);
    const cut = cutNear(masked, Math.max(masked.length - seamChars, 0));
    done += masked.slice(0, cut);
    seam = masked.slice(cut);
    start = end;
  }
  return done + seam;
}

/** What gives these secrets away, for a search in another process. */
export function tracesOf(secrets: readonly string[]): { pattern: string; letters: string[] } {
  // Bytes that are not text are read one to a character.
  const asBytes = secrets.map((secret) => Buffer.from(secret).toString('latin1'));
  const { source } = secretsPattern([...secrets, ...asBytes]);
  return { pattern: `(?!${escapeRegExp(secretMask)})(?:${source})`, letters: wantedFor(secrets).long };
}

function firstOpening(letters: string, { long }: Wanted): number {
  const starts = long.map((secret) => letters.indexOf(secret.slice(0, openingLetters)));
  return Math.min(letters.length, ...starts.filter((index) => index >= 0));
}

export function holdsStartOfSecret(text: string, secrets: readonly string[]): boolean {
  const letters = lettersOf(text);
  return firstOpening(letters, wantedFor(secrets)) < letters.length;
}

/** How many characters at the end of `text` could be the beginning of `secret`. */
export function overlap(text: string, secret: string): number {
  for (let length = Math.min(secret.length, text.length); length > 0; length--) {
    if (text.endsWith(secret.slice(0, length))) return length;
  }
  return 0;
}

/** A text that is still being written, up to where a secret may have begun. */
export function beforeAnySecret(text: string, secrets: readonly string[]): string {
  const wanted = wantedFor(secrets);
  const letters = lettersOf(text);
  const unsure = Math.max(0, ...wanted.letters.map((secret) => overlap(letters, secret)));
  const sure = Math.min(letters.length - unsure, firstOpening(letters, wanted));
  return sure < letters.length ? text.slice(0, placesOfLetters(text)[sure]?.[0] ?? 0) : text;
}
