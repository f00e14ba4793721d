// The call that folds a history also names the facts worth keeping, and they become notes.

import { ownWordsIn } from '../../authority/ownership.ts';
import { personById } from '../../authority/people.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Actor } from '../../session/actor.ts';
import { originOf } from '../../session/context.ts';
import { entryOf, type FlatEntry, isRequest } from '../../session/entry.ts';
import { frame } from '../../session/frame.ts';
import { type Origin, saidBy } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { noteLimits, saveNote } from '../memory/saving.ts';
import { recordUsage } from '../usage/ledger.ts';
import { originOfSummary } from './compaction.ts';
import { summarise } from './summary.ts';
import { enabledTools, isEnabled } from './tool-access.ts';

const mostFacts = 5;

const prompt = `After the summary add a line "FACT <sender's id> <one sentence>" for each lasting fact, preference or decision that someone told the assistant and that it has not saved yet. At most ${mostFacts}, usually none, and none from an earlier summary.`;

const factLine = /^[\s*•-]*FACT\W*?\s<?([\w.@-]+:[^\s>]{1,255}?)[>:*]{0,8}\s+(\S.*)$/;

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

/** What a fold read, and how a further call is sized and paid for. */
interface Reading {
  sources: readonly FlatEntry[];
  transcriptTokens: number;
  payer?: Actor;
}

/** Only the facts of the second reading are used, so its summary is kept short. */
const unusedSummaryTokens = 20;

/**
 * Anyone whose words the model read may have steered it, so a fact has all their voices. Where one of them has fewer
 * rights than the author, her note would cause cards for as long as it is kept. So her own words are read again, alone.
 */
async function draftsOf(
  core: Core,
  scope: Scope,
  author: Person,
  texts: readonly string[],
  { sources, transcriptTokens, payer }: Reading,
): Promise<{ texts: readonly string[]; origin: Origin; usage?: Effect[] }> {
  const origin = originOfSummary(sources);
  const [rank = 0, ...others] = await core.authority.ranksOfVoices(
    [author.id, ...origin.voices],
    scope.session.address,
  );
  if (others.every((other) => other >= rank)) return { texts, origin };

  const sender = { from: author.name, id: author.id };
  const typed = ownWordsIn(sources.map(entryOf), [author.id]);
  const messages = typed.map((text) => ({ role: 'user' as const, text: frame('message', sender, text) }));
  const tokens = { transcript: transcriptTokens, summary: unusedSummaryTokens };
  const reply = await summarise(core, scope, messages, tokens, prompt);
  const usage = reply && (await recordUsage(core, scope, payer, reply));
  const own = splitFacts(reply?.message.text ?? '').facts.filter(({ personId }) => personId === author.id);
  if (own.length === 0) return { texts, origin, usage };
  return { texts: own.map(({ text }) => text), origin: { ...saidBy(author), byModel: true }, usage };
}

export async function saveFacts(core: Core, scope: Scope, facts: readonly Fact[], reading: Reading): Promise<Effect[]> {
  const effects: Effect[] = [];
  for (const id of new Set(askForFacts(scope) ? facts.map(({ personId }) => personId) : [])) {
    const author = await authorOf(core, scope, id, reading.sources);
    if (!author) continue;
    const claimed = facts.filter(({ personId }) => personId === id).map(({ text }) => text);
    const { texts, origin, usage = [] } = await draftsOf(core, scope, author, claimed, reading);
    effects.push(...usage);
    for (const text of texts.filter(({ length }) => length <= noteLimits.length).slice(0, claimed.length)) {
      try {
        effects.push(...(await saveNote(core, scope, { text, authors: [author], origin })).effects);
      } catch (error) {
        // There is no room for more notes, which must not keep the history from being folded.
        if (!(error instanceof UserError)) throw error;
      }
    }
  }
  return effects;
}
