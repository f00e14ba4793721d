// The options of a question: how they are listed, and which one a typed answer means.
import { inLanguage } from '../util/text.ts';
import type { Choice } from './card.ts';

/** A narrow screen shows about this much of a button. */
const visibleLength = 16;

const plainly = (text: string): string => text.normalize('NFKC').trim().toLowerCase();

/** Numbers, unless one could be taken for an option. Then letters, without any that is an option itself. */
function marksFor(options: readonly string[]): string[] {
  const words = options.map(plainly);
  if (!words.some((option) => /^[^\p{L}\d]*\d/u.test(option))) return options.map((_, index) => String(index + 1));
  return [...'ABCDEFGHJKLMNPQRSTUV'].filter((letter) => !words.includes(plainly(letter)));
}

export function choicesFor(options: readonly string[]): Choice[] {
  const marks = marksFor(options);
  const lookAlike = new Set(options.map((option) => option.slice(0, visibleLength))).size < options.length;
  return options.map((words, index) => ({
    id: String(index + 1),
    label: lookAlike ? `${marks[index]}. ${words}` : words,
    option: { mark: marks[index] ?? '', words },
  }));
}

/** A card that an earlier release stored has only numbers and labels. */
export function optionOf({ id, label, option }: Choice): NonNullable<Choice['option']> {
  return option ?? { mark: id, words: inLanguage(label, 'en') };
}

/** Gives nothing for an answer in the person's own words. */
export function choiceTyped(typed: string, choices: readonly Choice[]): Choice | undefined {
  const mark = plainly(typed).replace(/[.)。、]$/, '');
  return (
    choices.find((choice) => optionOf(choice).words === typed.trim()) ??
    choices.find((choice) => plainly(optionOf(choice).words) === plainly(typed)) ??
    choices.find((choice) => plainly(optionOf(choice).mark) === mark)
  );
}
