import * as z from 'zod';
import { deletingOwn } from '../../authority/ownership.ts';
import type { Core } from '../../core.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import { findNote, hasNotes, insertNote, isAuthor, type Note, notesChanged, notesOf } from './notes.ts';
import { eraseNotes } from './redaction.ts';

const limits = { length: 500, perChat: 1000, perGroupMember: 100 };

const tooManyNotes = (limit: number, holder: 'chat' | 'person'): UserError =>
  new UserError(`Not saved: a ${holder} can keep ${limit} notes here. Erase one that is out of date first.`);

export function remember({ store, mask }: Core): Tool {
  return tool({
    name: 'remember',
    description: 'Save a lasting fact or preference for this chat, in one sentence.',
    input: z.object({ text: z.string().trim().min(1).max(limits.length) }),
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    risk: 'safe',
    repeatable: true,
    async run({ text }, { session, call, origin, now }) {
      const authors = call.actor.people.map(({ id, name }) => ({ id, name: oneLine(name) }));
      // The same words from the same people are one note.
      const id = stableId('', session.rootId, text, ...authors.map((author) => author.id)).slice(-8);
      const others = (await notesOf(store, session.rootId)).filter((note) => note.id !== id);
      const hasTooMany = (author: Note['authors'][number]): boolean =>
        others.filter((note) => isAuthor(note, author)).length >= limits.perGroupMember;
      if (others.length >= limits.perChat) throw tooManyNotes(limits.perChat, 'chat');
      if (session.address.type === 'group' && authors.some(hasTooMany))
        throw tooManyNotes(limits.perGroupMember, 'person');

      const saved = { id, text: mask(text), authors, at: now, origin };
      const news = session.parentId ? notesChanged.post(session.rootId, { saved }) : [];
      return {
        result: `Saved as note ${id}.`,
        effects: [insertNote(session.rootId, saved), hasNotes.set(true), ...news],
      };
    },
  });
}

export function forget(core: Core): Tool {
  const { store } = core;

  async function noteFor(id: string, { session }: CallScope): Promise<Note> {
    const note = findNote(await notesOf(store, session.rootId), id);
    if (!note) throw new UserError('There is no such note in this chat. recall shows their ids.');
    return note;
  }

  return tool({
    name: 'forget',
    description: 'Erase a note by its id, which recall shows. To correct a note, erase it and remember anew.',
    group: { name: 'memory', summary: 'forget a note' },
    input: z.object({ id: z.coerce.string() }),
    risk: 'safe',
    repeatable: true,
    check: async ({ id }, scope) => void (await noteFor(id, scope)),
    riskOf: () => 'restricted',
    async intent({ id }, scope) {
      const { session, call } = scope;
      const notes = await notesOf(store, session.rootId);
      const note = findNote(notes, id);
      const owners = session.address.type === 'dm' || !note ? call.actor.people : note.authors;
      const isOnly = notes.filter((each) => owners.some((person) => isAuthor(each, person))).length === 1;
      return deletingOwn(scope, { owners: owners.map((person) => person.id), label: `${id} ${note?.text}`, isOnly });
    },
    async run({ id }, scope) {
      const { rootId, parentId } = scope.session;
      const note = await noteFor(id, scope);
      const news = parentId ? notesChanged.post(rootId, { erased: [note.id] }) : [];
      return { result: 'Erased.', effects: [...(await eraseNotes(core, rootId, [note])), ...news] };
    },
  });
}
