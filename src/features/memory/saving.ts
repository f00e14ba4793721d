// Saving a note, which may correct an older one. Whatever saves a note goes through here.
import { ownWordsInTurn, sharesWord } from '../../authority/ownership.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Origin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import { announce, notesFor } from './audience.ts';
import { findNote, hasNotes, insertNote, isAuthor, type KeptNote, type Note } from './notes.ts';
import { eraseNotes } from './redaction.ts';

export const noteLimits = { length: 500, perChat: 1000, perGroupMember: 100, earlier: 10 };

export interface Draft {
  text: string;
  authors: readonly Pick<Person, 'id' | 'name'>[];
  /** That of the context which it was written from. */
  origin: Origin;
  /** The id of the note that it corrects. */
  replaces?: string;
}

export interface Saved {
  note: Note;
  /** The note that it took the place of. Absent if `replaces` named none that its authors' words may replace. */
  replaced?: Note;
  effects: Effect[];
}

const tooManyNotes = (limit: number, holder: 'chat' | 'person'): UserError =>
  new UserError(`Not saved: a ${holder} can keep ${limit} notes here. Erase one that is out of date first.`);

/** Throws a `UserError` if the chat, or one of the note's authors in a group, has too many already. */
export function demandRoom(type: 'dm' | 'group', others: readonly Note[], { authors }: Note): void {
  const { perChat, perGroupMember } = noteLimits;
  if (others.length >= perChat) throw tooManyNotes(perChat, 'chat');
  const counts = authors.map((author) => others.filter((other) => isAuthor(other, author)).length);
  if (type === 'group' && counts.some((count) => count >= perGroupMember)) throw tooManyNotes(perGroupMember, 'person');
}

/**
 * Only a note's own people replace it. If other words were in view they may have steered the model, so the correction
 * must echo what she has just said herself, and she can take it back.
 */
function judgeCorrection({ session, state }: Scope, old: Note, draft: Draft): 'final' | 'undoable' | 'refused' {
  const speakers = draft.authors.filter((author) => session.address.type === 'dm' || isAuthor(old, author));
  const ids = speakers.map(({ id }) => id);
  if (ids.length === 0) return 'refused';
  if (draft.origin.voices.every((id) => ids.includes(id) || isAuthor(old, { id }))) return 'final';
  return ownWordsInTurn(state, ids).some((said) => sharesWord(said, draft.text)) ? 'undoable' : 'refused';
}

/** Saves it for the chat at the root of the session's tree. Throws a `UserError` if there is no room. */
export async function saveNote(core: Core, scope: Scope, draft: Draft): Promise<Saved> {
  const { session, now } = scope;
  const authors = draft.authors.map(({ id, name }) => ({ id, name: oneLine(name) }));
  // The same words from the same people are one note.
  const id = stableId('', session.rootId, draft.text, ...authors.map((author) => author.id)).slice(-8);
  const others = (await notesFor(core, session)).filter((other) => other.id !== id);
  const old = findNote(others, draft.replaces ?? '');
  const verdict = old && judgeCorrection(scope, old, draft);
  const replaced = verdict === 'refused' ? undefined : old;

  const note: KeptNote = {
    chatId: session.rootId,
    id,
    text: core.mask(draft.text),
    authors,
    at: now,
    origin: draft.origin,
  };
  if (replaced && verdict === 'undoable') {
    const { earlier = [], ...wording } = replaced;
    note.earlier = [...earlier, wording].slice(-noteLimits.earlier);
  }
  const neighbours = others.filter((other) => other !== replaced && other.chatId === note.chatId);
  demandRoom(session.address.type, neighbours, note);
  const effects = [
    ...(await eraseNotes(core, replaced ? [replaced] : [], session.id)),
    insertNote(note),
    hasNotes.set(true),
    ...(await announce(core, note, session.id)),
  ];
  return { note, replaced, effects };
}
