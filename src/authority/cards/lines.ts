// Pieces of a card's text. Nothing that people or models wrote can hide in them, or pass for one of the card's own lines.
import type { Person } from '../../chat.ts';
import type { Session } from '../../session/records.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { cardTexts } from './texts.ts';

const hidden = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out the characters that a screen would swallow or obey. */
function reveal(text: string): string {
  return text.replace(hidden, (sign) => (sign === '\n' ? sign : `\\u{${sign.codePointAt(0)?.toString(16)}}`));
}

/** A display name loses the signs with which it could pose as an id. */
export function showPerson({ name, id }: Pick<Person, 'id' | 'name'>): string {
  const shown = oneLine(name.replace(/[()（）:：]/g, ' '));
  return shown ? `${shown} (${id})` : id;
}

/** Every line after the first is marked as a continuation. */
export const indented = (text: string): string => reveal(text).replaceAll('\n', '\n  │ ');

export function subtaskLine({ parentId, name, id }: Session): Text | undefined {
  return parentId ? cardTexts.subtask(oneLine(name) || id) : undefined;
}
