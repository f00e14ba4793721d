// A card asks a person something, and its answer goes back to a session as mail.
import type { Address, Person } from '../../chat.ts';
import type { Action, Resume } from '../../session/inbox.ts';
import type { Session } from '../../session/records.ts';
import { stableId } from '../../util/ids.ts';
import { inLanguage, type Language, type Text } from '../../util/text.ts';
import type { Permission } from '../authority.ts';
import { cardTexts } from './texts.ts';

export type Audience =
  | { who: 'owner' }
  /**
   * Anyone of `rank` who could do all of these alone, and the `owners` of the thing that they change. A card that is
   * shown `privately` goes to the DMs of such askers, and not to the group.
   */
  | { who: 'capable'; needs: Permission[]; rank?: number; owners?: readonly string[]; privately?: boolean }
  | { who: 'these'; people: string[] };

export interface Choice {
  /** Short: it travels in the button. */
  id: string;
  label: Text | string;
  /** For a question: what the option is listed under, and its whole text. */
  option?: { mark: string; words: string };
}

export interface Route {
  address: Address;
  language: Language;
  /** The card could not be delivered there. */
  failed?: boolean;
}

export interface Card {
  id: string;
  sessionId: string;
  rootId: string;
  /** An `approval` is quoted with approve or deny. A `question` is quoted with anything. */
  kind: 'approval' | 'question';
  audience: Audience;
  askers: readonly Person[];
  text: Text;
  /** What is too long for the text. */
  attachment?: string;
  choices: Choice[];
  /** Each is posted to the session when the card closes, with the `Answer` added to its payload. */
  mail: (Resume | Action)[];
  routes: Route[];
  createdAt: number;
  expiresAt: number;
}

export interface Answer {
  /** The id of a choice, `text` for a question answered in words, `expired` or `cancelled`. */
  choice: string;
  by?: Person;
  /** The reason for a denial, or the answer to a question. */
  text?: string;
}

export const approveOrDeny: Choice[] = [
  { id: 'approve', label: cardTexts.choices.approve },
  { id: 'deny', label: cardTexts.choices.deny },
];

/** A chat that is deleted and begun again keeps its id, and its old cards must not answer for its new ones. */
export function cardId({ id, createdAt }: Session, key: string): string {
  return stableId('k', id, String(createdAt), key);
}

export const cardTag = (id: string): string => `card:${id}`;

/** The card that a message's tag or a button's data names, and the button's choice. */
export function readCardTag(tag: string | undefined): { id: string; choice?: string } | undefined {
  const [prefix, id, choice] = tag?.split(':') ?? [];
  return prefix === 'card' && id ? { id, choice } : undefined;
}

const approvals = Object.entries({
  approve: /^(approved?|yes|批准|同意)$/i,
  grant: /^(allow( for( this)? task)?|approve +(task|本任务)|允许|本任务内都允许)$/i,
  files: /^((allow|approve) +(files|edits?|reading and editing|文件)|允许文件)$/i,
  shell: /^((allow|approve) +((files and )?commands|命令)|允许命令)$/i,
  always: /^(always( allow)?|allow always|approve +(always|始终)|始终允许)$/i,
});
const denials = /^\/?(?:(?:deny|denied|no)(?![\p{L}\p{N}])|拒绝|不同意)[\s,.:;!，。：；！]*(.*)$/isu;

/** What someone means by quoting an approval card with these words, if anything. */
export function readApproval(words: string): Omit<Answer, 'by'> | undefined {
  const bare = words.trim().replace(/^\/|(?<![\s.!。！])[\s.!。！]+$/g, '');
  const [choice] = approvals.find(([, pattern]) => pattern.test(bare)) ?? [];
  if (choice) return { choice };
  const denial = denials.exec(words.trim());
  return denial ? { choice: 'deny', text: denial[1] || undefined } : undefined;
}

// The options of a question: how they are listed, and which one a typed answer means.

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
