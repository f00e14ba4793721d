import type { Button } from '../../chat.ts';

export interface Card {
  id: string;
  text: string;
  buttons: readonly Button[];
  /** Numbers run on from one open card to the next, so that each names one button. */
  firstNumber: number;
}

interface Answer {
  card: Card;
  button: Button;
}

const yes = /^(y|yes|approve|confirm|批准|确认|是)$/;
const no = /^(n|no|deny|cancel|拒绝|取消|否)$/;

/** Buttons whose labels are numbers get no second number, which could be taken for one of them. */
export function isNumbered({ buttons }: Card): boolean {
  return !buttons.some(({ label }) => /^\d+$/.test(label.normalize('NFKC')));
}

export function nextNumber(open: readonly Card[]): number {
  return Math.max(1, ...open.map((card) => card.firstNumber + card.buttons.length));
}

/** A number picks a button of any card. A label, its first letter, or yes or no picks one of the newest card. */
export function answerIn(line: string, cards: readonly Card[]): Answer | undefined {
  const typed = line.normalize('NFKC').trim().toLowerCase();
  const numbered = cards.filter(isNumbered).flatMap((card) => {
    const button = /^\d+$/.test(typed) ? card.buttons[Number(typed) - card.firstNumber] : undefined;
    return button ? [{ card, button }] : [];
  });
  const card = cards.at(-1);
  const button = card && typed ? buttonNamed(typed, card.buttons) : undefined;
  // A number names another card's button only if it is no label of the newest.
  return card && button ? { card, button } : numbered[0];
}

function wordsOf({ label }: Button): string {
  return label
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^[^\p{L}\p{N}]+/u, '');
}

function means(meaning: RegExp, button: Button): boolean {
  return meaning.test(wordsOf(button).replace(/\P{L}.*/u, ''));
}

function buttonNamed(typed: string, buttons: readonly Button[]): Button | undefined {
  const initial = buttons.filter((button) => /^\p{L}$/u.test(typed) && wordsOf(button).startsWith(typed));
  const meaning = [yes, no].find((words) => words.test(typed));
  const readings = [
    buttons.filter(({ label }) => label.normalize('NFKC').toLowerCase() === typed),
    buttons.filter((button) => !/^\d/.test(typed) && wordsOf(button) === typed),
    buttons.filter((button) => meaning && means(meaning, button)),
    initial,
    // "a" is Approve, the smaller grant, where Allow is offered too.
    initial.filter((button) => means(yes, button)),
  ];
  return readings.find((matches) => matches.length === 1)?.[0];
}
