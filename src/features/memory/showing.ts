// Notes reach the model as appended messages: all of them once, then each change, and all again after a compaction.
import type { Core } from '../../core.ts';
import type { Handler } from '../../session/actions.ts';
import { notice } from '../../session/frame.ts';
import { ownNote, variable } from '../../session/history.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { usableAccountsOf } from '../links/accounts.ts';
import { accountAt, notesFor } from './audience.ts';
import { hasNotes, type Note, newestNotes, notesChanged } from './notes.ts';
import { redactNotes } from './redaction.ts';

const topic = 'memory';

/** The person's other accounts, as they were when this DM's model was last shown her notes. */
const otherAccounts = variable<string>('memory.accounts');

/** In a group only `recall` gives a private note, since it can tell who is asking. */
const isShownIn = ({ address }: Session, { origin }: Note): boolean => address.type === 'dm' || !origin?.private;

const shownNotes = async (core: Core, { session }: Scope): Promise<Note[]> =>
  (await notesFor(core, session)).filter((note) => isShownIn(session, note));

export function notesChangedHandler(core: Core): Handler {
  return notesChanged.handledBy(async (scope, change) => {
    const mark = hasNotes.set(true);
    if (!scope.state.shown[topic]) return [mark];
    if ('erased' in change) {
      const text = `These notes were erased, so no longer rely on them: ${change.erased.join(', ')}.`;
      return [mark, ownNote(notice('memory', text))];
    }
    const refreshed = await followAccounts(core, scope);
    if (refreshed) return refreshed;
    const saved = (await shownNotes(core, scope)).filter(({ id }) => id === change.saved.id);
    return saved.length > 0 ? [mark, { type: 'note', ...newestNotes(scope, saved) }] : [mark];
  });
}

const showAll = (scope: Scope, notes: readonly Note[]): Effect[] =>
  notes.length > 0
    ? [hasNotes.set(true), { type: 'note', topic, ...newestNotes(scope, notes) }]
    : [hasNotes.set(undefined)];

/**
 * A link, a ban or a new list of owners changes whose notes a DM gets. All are then shown afresh, and those that are no
 * longer hers leave its history. Gives nothing if her accounts are as they were.
 */
async function followAccounts(core: Core, scope: Scope): Promise<Effect[] | undefined> {
  const { session, state } = scope;
  if (session.address.type !== 'dm') return undefined;
  const others = (await usableAccountsOf(core, accountAt(session.address))).slice(1).join(' ') || undefined;
  const before = otherAccounts.get(state);
  if (others === before) return undefined;
  const notes = await shownNotes(core, scope);
  const isGone = (id: string): boolean => !notes.some((note) => note.id === id);
  const redaction = before ? await redactNotes(core, scope, isGone) : [];
  return [...redaction, otherAccounts.set(others), ...showAll(scope, notes)];
}

/** A new link counts from the next input. One that has ended counts before each request, since it takes notes away. */
export async function showNotes(core: Core, scope: Scope, occasion: 'input' | 'request'): Promise<Effect[]> {
  const refreshed = (occasion === 'input' || otherAccounts.get(scope.state)) && (await followAccounts(core, scope));
  if (refreshed) return refreshed;
  if (!hasNotes.get(scope.state) || scope.state.shown[topic]) return [];
  return showAll(scope, await shownNotes(core, scope));
}

/** What a child needs to know of its parent's notes. */
export function inheritNotes({ state }: Scope): Effect[] {
  const others = otherAccounts.get(state);
  return [...(hasNotes.get(state) ? [hasNotes.set(true)] : []), ...(others ? [otherAccounts.set(others)] : [])];
}
