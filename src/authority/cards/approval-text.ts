// The text of an approval card. It hides nothing, and nothing in it can pass for one of its own lines.
import type { Person } from '../../chat.ts';
import type { Session } from '../../session/records.ts';
import { oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import { cardTexts } from './texts.ts';

/** Leaves room for the rest of the card in the shortest message that a platform takes. */
const longestInline = 900;

const hidden = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out the characters that a screen would swallow or obey. */
function reveal(text: string): string {
  return text.replace(hidden, (sign) => (sign === '\n' ? sign : `\\u{${sign.codePointAt(0)?.toString(16)}}`));
}

function showCall({ name, input }: { name: string; input?: unknown }): string {
  const fields = Object.entries(input ?? {}).map(([key, value]) => {
    const shown = `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`;
    return `• ${indented(shown)}`;
  });
  return [`▶ ${name}`, ...fields].join('\n');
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

/** The lines that say where a card comes from. */
export function origin(session: Session, root: Session): Text {
  const { platform, type, chat } = root.address;
  return lines(cardTexts.where(type, oneLine(root.name) || chat, platform), subtaskLine(session));
}

export function approvalText(card: {
  session: Session;
  root: Session;
  askers: readonly Person[];
  calls: readonly { name: string; input?: unknown }[];
  heading: Text;
  notes: readonly Text[];
}): { text: Text; attachment?: string } {
  const calls = card.calls.map(showCall).join('\n');
  const attachment = calls.length > longestInline ? calls : undefined;
  const names = [...new Set(card.calls.map((call) => call.name))].join(', ');
  const text = lines(
    card.heading,
    cardTexts.askedBy(card.askers.map(showPerson).join(', ')),
    origin(card.session, card.root),
    '',
    attachment ? cardTexts.seeFile(names, card.calls.length) : calls,
    '',
    ...card.notes,
  );
  return { text, attachment };
}
