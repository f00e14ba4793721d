// The call that folds a history also names the facts worth keeping, and they become notes.

import { personById } from '../../authority/people.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { originOf } from '../../session/context.ts';
import { type FlatEntry, isRequest } from '../../session/entry.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { noteLimits, saveNote } from '../memory/saving.ts';
import { originOfSummary } from './compaction.ts';
import { enabledTools, isEnabled } from './tool-access.ts';

const mostFacts = 5;

const prompt = `After the summary add a line "FACT <sender's id> <one sentence>" for each lasting fact, preference or decision that someone told the assistant and that it has not saved yet. At most ${mostFacts}, usually none, and none from an earlier summary.`;

const factLine = /^[\s*•-]*FACT\W*?\s<?([\w.@-]+:[^\s>]+?)[>:*]*\s+(\S.*)$/;

interface Fact {
  /** Who said it, as the model claims. */
  personId: string;
  text: string;
}

/** A chat that has no `remember` keeps no notes. */
export const askForFacts = ({ settings }: Scope): string | undefined =>
  isEnabled('remember', settings.get(enabledTools)) ? prompt : undefined;

export function splitFacts(reply: string): { text: string; facts: Fact[] } {
  const facts: Fact[] = [];
  const rest = reply.split(/\r?\n/).filter((line) => {
    const [, personId, text] = factLine.exec(line) ?? [];
    if (personId && text) facts.push({ personId, text: text.trim() });
    return !text;
  });
  return { text: rest.join('\n').trim(), facts: facts.slice(0, mostFacts) };
}

/** The sender of a message that was folded, if she could have had a note saved herself. */
async function authorOf(
  { store, authority }: Core,
  { session }: Scope,
  id: string,
  sources: readonly FlatEntry[],
): Promise<Person | undefined> {
  const hasSpoken = sources.some((entry) => isRequest(entry) && originOf(entry).voices.includes(id));
  const person = hasSpoken ? await personById(store, id) : undefined;
  const remembering = { capability: 'tool:remember', risk: 'safe' } as const;
  return person && authority.allows(await authority.rankOf(person, session.address), remembering) ? person : undefined;
}

/** Anyone whose words the model read may have steered it, so each note has all their voices, whoever its author is. */
export async function saveFacts(
  core: Core,
  scope: Scope,
  facts: readonly Fact[],
  sources: readonly FlatEntry[],
): Promise<Effect[]> {
  const origin = originOfSummary(sources);
  const effects: Effect[] = [];
  for (const { personId, text } of askForFacts(scope) ? facts : []) {
    const author = await authorOf(core, scope, personId, sources);
    if (!author || text.length > noteLimits.length) continue;
    try {
      effects.push(...(await saveNote(core, scope, { text, authors: [author], origin })).effects);
    } catch (error) {
      // There is no room for more notes, which must not keep the history from being folded.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return effects;
}
