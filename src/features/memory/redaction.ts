// An erased note also leaves the conversations that it was copied into: as a quote, or as the call that saved it.
// What people and the model said in their own words stays, or anyone could blank a message by saving it as a note.

import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { redactJournal } from '../../session/journal.ts';
import type { Frame } from '../../session/parts.ts';
import { erasing } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { transcriptOrphaned } from '../../subtask/transcript.ts';
import { deleteNote, type Note } from './notes.ts';

type Erased = Pick<Note, 'id' | 'text'>;

const placeholder = '(erased)';

const redactionDue = defineAction<Erased[]>('memory.redact');

/** Each session redacts its own journal, between its steps. */
export async function eraseNotes({ sessions }: Core, chatId: string, notes: readonly Note[]): Promise<Change[]> {
  if (notes.length === 0) return [];
  const erased = notes.map(({ id, text }) => ({ id, text }));
  const readers = (await sessions.subtree(chatId)).filter(({ kind }) => kind !== 'workflow');
  return [
    ...notes.map((note) => deleteNote(chatId, note)),
    ...readers.flatMap(({ id }) => redactionDue.post(id, erased)),
  ];
}

function textIn(json: string): unknown {
  try {
    return JSON.parse(json).text;
  } catch {
    return undefined;
  }
}

/** A reviver for `JSON.parse`. Text in a frame is escaped, so only a real quote matches. */
function without(notes: readonly Erased[], mask: Core['mask']): (key: string, value: unknown) => unknown {
  const quotes = new RegExp(`(<quote note="(?:${notes.map(({ id }) => id).join('|')})"[^>]*>).*?(</quote>)`, 'gs');
  const texts = new Set(notes.map(({ text }) => text));
  return (_, value) => {
    if (typeof value === 'string') return value.replace(quotes, `$1${placeholder}$2`);
    const part = value as Partial<Frame> | null;
    if (part?.tag === 'quote' && notes.some(({ id }) => id === part.attributes?.note))
      return { ...part, parts: [placeholder] };
    const call = value as { name?: unknown; arguments?: string; input?: { text?: unknown } } | null;
    if (call?.name !== 'remember') return value;
    const text = call.input?.text ?? textIn(call.arguments ?? '');
    if (typeof text !== 'string' || !texts.has(mask(text.trim()))) return value;
    const input = { text: placeholder };
    return { ...call, ...(call.input ? { input } : { arguments: JSON.stringify(input) }) };
  };
}

export function redactionHandler({ store, mask }: Core): Handler {
  return redactionDue.handledBy(async ({ session, state }, notes) => {
    const clues = ['remember', '<quote note=', '{"note":'];
    const changes = await redactJournal(store, session, state, clues, without(notes, mask));
    // The mail that asked for this holds the notes' words too, so the commit must erase even if no journal row changed.
    changes.push(erasing`UPDATE sessions SET epoch = epoch WHERE id = ${session.id}`);
    // A subtask's transcript is removed, and is written afresh when it is next read.
    return session.kind === 'subtask'
      ? [...changes, transcriptOrphaned({ id: session.id, rootId: session.rootId })]
      : changes;
  });
}
