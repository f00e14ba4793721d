// Every piece of a context records whose words it holds and who may read it. A model may obey anything that it reads,
// so whatever it writes gets the origin of the whole context that it wrote from.

export interface Origin {
  /** The ids of the people whose words are in it, and an `outside` voice for each other source. */
  voices: readonly string[];
  /** Reading it takes this rank, or being one of the people for whom it was fetched. */
  private?: { rank: number; to: readonly string[] };
  /** A model wrote some of it, so an address in it may have been made up to carry data away. */
  byModel?: true;
}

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

/** The origin of text that was made from all of these. Only those who may read each of them may read it. */
export function mergeOrigins(origins: readonly Origin[]): Origin {
  const [first, ...rest] = origins.flatMap((origin) => origin.private ?? []);
  return {
    voices: [...new Set(origins.flatMap((origin) => origin.voices))],
    ...(first && {
      private: {
        rank: Math.max(first.rank, ...rest.map(({ rank }) => rank)),
        to: first.to.filter((id) => rest.every(({ to }) => to.includes(id))),
      },
    }),
    ...(origins.some((origin) => origin.byModel) && { byModel: true }),
  };
}
