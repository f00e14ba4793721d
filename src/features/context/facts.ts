// The call that folds a history also names the facts worth keeping, and they become notes.

import type { Core } from '../../core.ts';
import type { FlatEntry } from '../../session/entry.ts';
import type { Effect, Scope } from '../../session/scope.ts';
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

export async function saveFacts(
  _core: Core,
  _scope: Scope,
  _facts: readonly Fact[],
  _sources: readonly FlatEntry[],
): Promise<Effect[]> {
  return [];
}
