import * as z from 'zod';
import { deletingOwn } from '../../authority/ownership.ts';
import type { Core } from '../../core.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { notesFor } from './audience.ts';
import { findNote, isAuthor, type KeptNote } from './notes.ts';
import { eraseNotes } from './redaction.ts';
import { noteLimits, saveNote } from './saving.ts';

export function remember(core: Core): Tool {
  return tool({
    name: 'remember',
    description: 'Save lasting facts and preferences, unasked too. replaces: a corrected note.',
    input: z.object({ text: z.string().trim().min(1).max(noteLimits.length), replaces: z.coerce.string().nullish() }),
    parameters: {
      type: 'object',
      properties: { text: { type: 'string' }, replaces: { type: 'string' } },
      required: ['text'],
    },
    risk: 'safe',
    repeatable: true,
    async run({ text, replaces }, scope) {
      const draft = { text, authors: scope.call.actor.people, origin: scope.origin, replaces: replaces || undefined };
      const { note, replaced, effects } = await saveNote(core, scope, draft);
      if (replaced) return { result: `Saved as note ${note.id}, in place of ${replaced.id}.`, effects };
      const kept = replaces
        ? " It replaced nothing: that takes a note of this chat, and its author's own correction."
        : '';
      return { result: `Saved as note ${note.id}.${kept}`, effects };
    },
  });
}

export function forget(core: Core): Tool {
  async function noteFor(id: string, { session }: CallScope): Promise<KeptNote> {
    const note = findNote(await notesFor(core, session), id);
    if (!note) throw new UserError('There is no such note in this chat. recall shows their ids.');
    return note;
  }

  return tool({
    name: 'forget',
    description: 'Erase a note by its id, which recall shows.',
    group: { name: 'memory', summary: 'forget a note' },
    input: z.object({ id: z.coerce.string() }),
    risk: 'safe',
    repeatable: true,
    check: async ({ id }, scope) => void (await noteFor(id, scope)),
    riskOf: () => 'restricted',
    async intent({ id }, scope) {
      const { session, call } = scope;
      const notes = await notesFor(core, session);
      const note = findNote(notes, id);
      const owners = session.address.type === 'dm' || !note ? call.actor.people : note.authors;
      const isOnly = notes.filter((each) => owners.some((person) => isAuthor(each, person))).length === 1;
      return deletingOwn(scope, { owners: owners.map((person) => person.id), label: `${id} ${note?.text}`, isOnly });
    },
    async run({ id }, scope) {
      return { result: 'Erased.', effects: await eraseNotes(core, [await noteFor(id, scope)], scope.session.id) };
    },
  });
}
