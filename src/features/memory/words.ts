// Search is by substring, which needs no index for each language and has no operators.
import { type Framed, plain, splitAtTags } from '../../session/frame.ts';

/** Without letter case, full-width forms or Latin accents. */
export function folded(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\0|[\u0300-\u036f]/g, '')
    .normalize()
    .toLowerCase();
}

/** A message's sender and words, without the tags round them or the text that it quotes. */
export function searchable(message: Framed): string {
  const parts = splitAtTags(message);
  const sender = / from="([^"]*)"/.exec(parts[1] ?? '')?.[1];
  const words = parts.filter((_, index) => index % 2 === 0 && !parts[index - 1]?.startsWith('<quote'));
  return folded([sender, ...words].join(' ').trim());
}

const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function segmented(run: string): string[] {
  if (!unspaced.test(run)) return [run];
  const segments = [...new Intl.Segmenter('zh', { granularity: 'word' }).segment(run)];
  return segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
}

/** The longest first. Quotes and sentence marks round a word are dropped, unless they are all that there is. */
export function wordsOf(query: string): string[] {
  const words = folded(plain(query))
    .split(/\s+/)
    .flatMap(segmented)
    .map((word) => word.replace(/^["'“‘(]+|(?<!["'”’),.?!;:])["'”’),.?!;:]+$/g, '') || word);
  return [...new Set(words.filter(Boolean))].sort((a, b) => b.length - a.length);
}
