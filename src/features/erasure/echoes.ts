// Finds the places where a text repeats a person's words. Only wording can be recognised, so a paraphrase is missed.
import { placeholder } from '../memory/redaction.ts';
import { folded, stopWords, unspaced } from '../memory/search/words.ts';

interface Word {
  text: string;
  start: number;
  end: number;
}

/** In a script without spaces each sign is a word. The first branch skips a line break that JSON has escaped. */
const anyWord = new RegExp(`\\\\[nrt]|([${unspaced}]|(?:(?![${unspaced}])[\\p{L}\\p{N}\\p{M}])+)`, 'gu');
const isSign = new RegExp(`^[${unspaced}]`, 'u');

function wordsOf(text: string): Word[] {
  return [...text.matchAll(anyWord)].flatMap(({ 1: word, index }) =>
    word ? { text: folded(word), start: index, end: index + word.length } : [],
  );
}

const phraseLength = { words: 3, signs: 5 };

/** The words from this place on that make one phrase. There are fewer at the end of the text. */
const phraseAt = (words: readonly Word[], index: number): Word[] =>
  words.slice(index, index + phraseLength[isSign.test(words[index]?.text ?? '') ? 'signs' : 'words']);

const keyOf = (words: readonly Word[]): string => words.map(({ text }) => text).join(' ');
const countTelling = (words: readonly Word[]): number => words.filter(({ text }) => !stopWords.has(text)).length;

/** A long word, or one with a digit, may be a name, an address or a code. */
const standsOut = ({ text }: Word): boolean => text.length >= (/\d/.test(text) ? 4 : 10);

/** What is enough to recognise this text by: its phrases, its unusual words, or all of it if it is short. */
function phrasesOf(text: string): string[] {
  const words = wordsOf(text);
  const isShort = phraseAt(words, 0).length === words.length && countTelling(words) > 0 && keyOf(words).length > 3;
  const phrases = words
    .map((_, index) => phraseAt(words, index))
    .filter((phrase) => phrase.length >= phraseLength.words && countTelling(phrase) > 1);
  return [...phrases, ...words.filter(standsOut).map((word) => [word]), ...(isShort ? [words] : [])].map(keyOf);
}

export class Echoes {
  /** Her phrases, each with the place in the chat at which she first used it. */
  readonly #phrases = new Map<string, number>();

  add(text: string, place = 0): void {
    for (const phrase of phrasesOf(text)) if (!this.#phrases.has(phrase)) this.#phrases.set(phrase, place);
  }

  /**
   * The phrases of this text are not hers alone, so she cannot have them erased by copying them. With `place`, that
   * holds only for those that she used after it.
   */
  exclude(text: string, place = -1): void {
    for (const { key } of this.#matchesIn(text)) if ((this.#phrases.get(key) ?? 0) > place) this.#phrases.delete(key);
  }

  foundIn(text: string): string[] {
    return this.#matchesIn(text).map(({ key }) => key);
  }

  blank(text: string): string {
    let [kept, done] = ['', 0];
    for (const { start, end } of this.#matchesIn(text)) {
      if (done === 0 || /[^ ]/.test(text.slice(done, start))) kept += text.slice(done, start) + placeholder;
      done = Math.max(done, end);
    }
    return kept + text.slice(done);
  }

  #matchesIn(text: string): { key: string; start: number; end: number }[] {
    const matches = [];
    const words = this.#phrases.size > 0 ? wordsOf(text) : [];
    for (const [index, { start }] of words.entries()) {
      let key = '';
      for (const { text: word, end } of phraseAt(words, index)) {
        key = key ? `${key} ${word}` : word;
        if (this.#phrases.has(key)) matches.push({ key, start, end });
      }
    }
    return matches;
  }
}
