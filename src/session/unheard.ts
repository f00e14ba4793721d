// A group's private inputs, such as a subtask's report, are safe to show only in their own turn.
// One that its turn had no chance to tell is moved back to the inbox, or nobody would ever hear of it.

import { type Entry, entryOf, flatten } from './entry.ts';
import { notice } from './frame.ts';
import { type Input, post } from './inbox.ts';
import { noOrigin } from './origin.ts';
import type { Effect, Scope } from './scope.ts';
import type { Turn } from './state.ts';
import { guardedUpTo, type Ranks, viewOf } from './view.ts';

const moved: Entry = entryOf({
  role: 'user',
  text: notice('private', '[A notice was here. It will be given again later. The calls that you made for it stand.]'),
  origin: noOrigin,
});

/** For the end of a turn. After a failure or a stop the chat has been told, and nothing comes again. */
export async function repostUnheard(
  gate: Ranks,
  scope: Scope,
  { ending, privateInputs = [] }: Turn,
): Promise<Effect[]> {
  const { session, state } = scope;
  if (session.address.type !== 'group' || session.parentId) return [];
  const isDetached = ending?.outcome === 'detached';
  if (!isDetached && ending?.outcome !== 'done') return [];

  // Overheard words that arrive in mid-turn can hide what came before them.
  const view = await viewOf(gate, scope);
  const guarded = guardedUpTo(scope);
  const start = state.turnStarts.at(-1) ?? 0;
  const unheard = [...state.history.entries()].filter(
    ([index, entry]) => index >= start && (isDetached || (index < guarded && view[index] !== entry)),
  );
  return privateInputs.filter(isResult).flatMap(({ key, ...input }): Effect[] => {
    const { text } = flatten(entryOf({ role: 'user', text: input.text }));
    const nth = unheard.findIndex(([, entry]) => entry.role === 'user' && flatten(entry).text === text);
    if (nth < 0) return [];
    const [[index]] = unheard.splice(nth, 1) as [[number, Entry]];
    return [{ type: 'replaced', index, message: moved }, ...post(session.id, input, { key })];
  });
}

/** News of someone's work, as against a request or a note that opens no turn. */
const isResult = ({ joins, actor }: Input): boolean => joins === 'same' && actor !== undefined;
