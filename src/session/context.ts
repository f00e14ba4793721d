// Whose words a session's context holds, piece by piece and as a whole.

import type { Entry } from './entry.ts';
import { variable } from './history.ts';
import { mergeOrigins, noOrigin, type Origin, saidBy, unknownOrigin } from './origin.ts';
import { isFrame, type Part } from './parts.ts';
import type { SessionState } from './state.ts';

export interface Passage {
  text: string;
  origin: Origin;
  /** This session's own model wrote it, as a reply or as the arguments of a call. */
  ownWords?: boolean;
}

/** Whose words the system prompt holds besides Errand's and the owner's, such as those of a persona. */
export const promptOrigin = variable<Origin>('prompt.origin');

export const originOf = (entry: Pick<Entry, 'origin'>): Origin => entry.origin ?? unknownOrigin;

/** The origin of the system prompt and the whole history, whatever a request would leave out of it. */
export function contextOrigin(state: SessionState): Origin {
  return mergeOrigins([promptOrigin.get(state) ?? noOrigin, ...state.history.map(originOf)]);
}

/** The words that a person typed are hers alone, whatever she quoted or attached, and whoever was overheard with her. */
function passagesIn(parts: readonly Part[], origin: Origin, hasSenders: boolean, own = origin): Passage[] {
  return parts.flatMap((part): Passage[] => {
    if (typeof part === 'string') return [{ text: part, origin: own }];
    if (!isFrame(part)) return [];
    const { id = '', forwarded, url } = part.attributes;
    const isTyped = hasSenders && part.tag === 'message' && !forwarded && origin.voices.includes(id);
    const inside = passagesIn(part.parts, origin, hasSenders, isTyped ? saidBy({ id }) : origin);
    return url ? [{ text: url, origin }, ...inside] : inside;
  });
}

/** Every piece of text in the history, in order. */
export function passagesOf({ history }: Pick<SessionState, 'history'>): Passage[] {
  return history.flatMap((entry): Passage[] => {
    const origin = originOf(entry);
    if (entry.role !== 'assistant') return passagesIn(entry.parts, origin, entry.role === 'user');
    return [entry.text, ...entry.calls.map((call) => call.arguments)].map((text) => ({ text, origin, ownWords: true }));
  });
}
