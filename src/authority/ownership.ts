// Deleting one's own reminder or note is an effect that another member could not cause, so that member's words must not
// be able to bring it about. Yet a person who asks for it herself should not have to answer a card.
import { passagesOf } from '../session/context.ts';
import type { Entry } from '../session/entry.ts';
import type { SessionState } from '../session/state.ts';
import type { CallScope, Intent } from '../session/tool.ts';

const removal = /\b(cancel|delete|remove|forget|erase|drop|stop|scrap|undo)|_delete|取消|删|忘|去掉|清除|不用|别再/i;

/** Words of three letters or more, and pairs of characters in scripts without spaces. */
function wordsOf(text: string): string[] {
  const lower = text.toLowerCase();
  const pairs = [...lower.matchAll(/(?=(\p{sc=Han}{2}))/gu)].map(([, pair = '']) => pair);
  return [...(lower.match(/[\p{L}\d_]{3,}/gu) ?? []), ...pairs];
}

const commonWords = new Set(
  'the and for are was you your not but has have had that this with from what how who can now its will about'.split(
    ' ',
  ),
);

/** Whether two texts have a word in common that says something. */
export function sharesWord(one: string, other: string): boolean {
  const words = new Set(wordsOf(other));
  return wordsOf(one).some((word) => words.has(word) && !commonWords.has(word));
}

/** What these people have typed themselves, without anything that they quoted, forwarded or attached. */
export function ownWordsIn(history: Entry[], people: readonly string[]): string[] {
  return passagesOf({ history })
    .filter(({ origin: { voices, byModel } }) => !byModel && voices.length === 1 && people.includes(voices[0] ?? ''))
    .map(({ text }) => text);
}

export function ownWordsInTurn({ history, turnStarts }: SessionState, people: readonly string[]): string[] {
  return ownWordsIn(history.slice(turnStarts.at(-1)), people);
}

/**
 * The intent of a call that deletes something of these `owners`. Other voices do not count if a participant who may
 * delete it asked, in this turn and in her own words, for a removal, and named the thing or has no other.
 */
export function deletingOwn(
  { state, call }: CallScope,
  { owners, label, isOnly }: { owners: readonly string[]; label: string; isOnly: boolean },
): Intent {
  const participants = call.actor.people.map(({ id }) => id);
  const isAsked = ownWordsInTurn(state, participants).some(
    (text) => removal.test(text) && (isOnly || sharesWord(text, label)),
  );
  return { owners, ...(isAsked && { nature: 'steers' }) };
}
