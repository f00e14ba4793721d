// Notes reach the model as appended messages: all of them once, then each change, and all again after a compaction.

import type { Core } from '../../core.ts';
import type { Framed } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import { defineAction, type Effect, type Handler, type Scope } from '../../session/hooks.ts';
import { timezone } from '../../session/settings.ts';
import { bytesOf } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';
import { type Note, notesOf } from './notes.ts';
import { memoryPrompts as prompts } from './prompts.ts';

const topic = 'memory';

/** Spares a chat without notes any query for them. */
export const hasNotes = variable<true>('memory.notes');

/** Tells a chat of a change that its own model did not make. */
export const notesChanged = defineAction<{ saved: Note } | { erased: string[] }>('memory.changed');

export const notesChangedHandler: Handler = notesChanged.handledBy(({ state, settings }, change) => {
  const text =
    'saved' in change ? prompts.notes([change.saved], settings.get(timezone)) : prompts.erased(change.erased);
  return [hasNotes.set(true), ...(state.shown[topic] ? [{ type: 'note', text } as const] : [])];
});

/** As many of the newest notes as fit a quarter of a page. */
export function newestNotes(scope: Scope, notes: readonly Note[]): Framed {
  const zone = scope.settings.get(timezone);
  let used = 0;
  const lastLeftOut = notes.findLastIndex((note) => {
    used += bytesOf(prompts.notes([note], zone));
    return used > pageBytes(scope) / 4;
  });
  const older = Math.min(lastLeftOut + 1, notes.length - 1);
  return prompts.notes(notes.slice(older), zone, older);
}

export async function showNotes(core: Core, scope: Scope): Promise<Effect[]> {
  const { state, session } = scope;
  if (!hasNotes.get(state) || state.shown[topic]) return [];
  const notes = await notesOf(core.store, session.rootId);
  return [notes.length > 0 ? { type: 'note', topic, text: newestNotes(scope, notes) } : hasNotes.set(undefined)];
}
