// Every piece of a context records whose words it holds and who may read it. A model may obey anything that it reads,
// so whatever it writes gets the origin of the whole context that it wrote from.

import { UserError } from '../util/errors.ts';
import type { Text } from '../util/text.ts';

export type Origin = {
  /** The ids of the people whose words are in it, and an `outside` voice for each other source. */
  voices: readonly string[];
  /** Reading it takes this rank, or being one of the people for whom it was fetched. */
  private?: { rank: number; to: readonly string[] };
  /** A model wrote some of it, so an address in it may have been made up to carry data away. */
  byModel?: true;
  /** The private result of a call that took no card or grant. What is made from it does not have this. */
  unasked?: true;
};

/** Where words come from that no known person stands behind. `unknown` is for text that was stored without an origin. */
export type OutsideSource = 'web' | 'attachment' | 'forward' | 'tool' | 'unknown';

const outsidePrefix = 'outside:';

/** For Errand's own fixed words, and for workspace files. */
export const noOrigin: Origin = { voices: [] };

export const saidBy = ({ id }: { id: string }): Origin => ({ voices: [id] });

export const outside = (source: OutsideSource): Origin => ({ voices: [`${outsidePrefix}${source}`] });

/** Gives nothing for a person's voice. */
export function outsideSourceOf(voice: string): OutsideSource | undefined {
  return voice.startsWith(outsidePrefix) ? (voice.slice(outsidePrefix.length) as OutsideSource) : undefined;
}

/** For text that was stored without an origin. Anyone may have written it, a model included. */
export const unknownOrigin: Origin = { ...outside('unknown'), byModel: true };

/** Reads a column that holds an origin. */
export const storedOrigin = (json: string | null | undefined): Origin => (json ? JSON.parse(json) : unknownOrigin);

/** The origin of text that was made from all of these. Only those who may read each of them may read it. */
export function mergeOrigins(origins: readonly Origin[]): Origin {
  const voices = new Set<string>();
  let limit: Origin['private'];
  let byModel = false;
  // Every request merges its whole history, so this is a plain loop.
  for (const origin of origins) {
    for (const voice of origin.voices) voices.add(voice);
    byModel ||= origin.byModel === true;
    if (!origin.private) continue;
    const { rank, to } = origin.private;
    limit = limit ? { rank: Math.max(limit.rank, rank), to: limit.to.filter((id) => to.includes(id)) } : { rank, to };
  }
  return { voices: [...voices], ...(limit && { private: limit }), ...(byModel && { byModel }) };
}

/** What the bot has said in a chat is known to that chat, whatever it was made from. */
export const saidAloud = ({ private: _, ...origin }: Origin): Origin => origin;

export interface Reader {
  id: string;
  rank: number;
}

export function mayRead({ private: limit }: Origin, reader: Reader): boolean {
  return !limit || reader.rank >= limit.rank || (reader.rank >= 0 && limit.to.includes(reader.id));
}

/** A refusal that repeats other people's words, and so brings their voices into the context of a model that gets it. */
export class QuotingError extends UserError {
  readonly origin: Origin;

  constructor(text: Text | string, origin: Origin) {
    super(text);
    this.origin = origin;
  }
}
