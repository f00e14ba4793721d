// All text is made printable before it is styled, so the only escape sequences on the screen are Errand's own.
import { styleText } from 'node:util';
import type { OutgoingMessage } from '../../chat.ts';
import { printable } from '../../util/printable.ts';
import type { Language } from '../../util/text.ts';
import { plainDialect, type Span, type Styled, writeMarks } from '../markdown/styled.ts';
import { type Card, isNumbered } from './cards.ts';

type Colour = 'bold' | 'italic' | 'dim' | 'cyan' | 'yellow';
export type Paint = (style: Colour, text: string) => string;

export function painter(colour: boolean): Paint {
  return (style, text) => (colour ? styleText(style, text, { validateStream: false }) : text);
}

/** A message, with its Markdown read if it has any. */
export type Chunk = OutgoingMessage & { styled?: Styled };

export function renderMessage({ text, styled, file }: Chunk, language: Language, paint: Paint): string {
  const body = styled?.spans.length ? highlight(styled, paint) : printable(styled?.text ?? text);
  const label = file && { en: `File ${file.name}:`, zh: `文件 ${file.name}：` }[language];
  const attached = file && `${label}${'text' in file ? `\n${file.text}` : ` ${file.path}`}`;
  return [body.trimEnd(), attached && printable(attached)].filter(Boolean).join('\n');
}

const colours: Partial<Record<Span['type'], Colour>> = { bold: 'bold', italic: 'italic', code: 'cyan', block: 'cyan' };

function highlight({ text, spans }: Styled, paint: Paint): string {
  // White space between two styles does not pass through `escape`.
  const styled = { text: text.replace(/[\r\v\f\u2028\u2029]/g, ' '), spans };
  return writeMarks(styled, {
    marks(span, marked) {
      const [open, close] = plainDialect.marks(span, marked);
      return [open, printable(close)];
    },
    escape: (words, run) =>
      run.spans
        .flatMap(({ type }) => colours[type] ?? [])
        .reduce((shown, colour) => paint(colour, shown), printable(words)),
    separator: '',
  });
}

export function renderButtons(card: Card): string {
  return card.buttons
    .map(({ label }) => printable(label).replaceAll('\n', ' '))
    .map((label, index) => (isNumbered(card) ? `[${card.firstNumber + index}] ${label}` : `[${label}]`))
    .join('  ');
}

/** A model cannot print colours, so the coloured bar tells a real card from an imitation. */
export function renderCard(body: string, card: Card, paint: Paint): string {
  const rows = [...body.split('\n'), ...(card.buttons.length > 0 ? [paint('bold', renderButtons(card))] : [])];
  return rows.map((row) => `${paint('yellow', '┃')} ${row}`).join('\n');
}

/** The end of a text, cut to fit. Anything but ASCII is taken as two columns wide, which errs on the safe side. */
export function tail(text: string, columns: number, rows: number): string {
  const recent = printable(text.slice(-columns * rows)).replaceAll('\t', '    ');
  const wrapped = recent
    .trimEnd()
    .split('\n')
    .flatMap((line) => wrap(line, columns));
  return wrapped.slice(-rows).join('\n');
}

/** Breaks at spaces, and within a word only if it is longer than a row. */
function wrap(line: string, columns: number): string[] {
  const rows = [''];
  const words = line.match(/[^ ]+ ?| /g) ?? [];
  for (const part of words.flatMap((word) => (widthOf(word) < columns ? [word] : [...word]))) {
    if (widthOf(rows.at(-1) + part) >= columns) rows.push('');
    rows[rows.length - 1] += part;
  }
  return rows;
}

function widthOf(text: string): number {
  return text.replace(/[^ -~]/gu, '..').length;
}
