// The two ways in which the features' answers to a hook are combined.
import { StoreUnavailable } from '../store/database.ts';
import type { Awaitable } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';

type Ask<Feature, Answer> = (feature: Feature) => Awaitable<Answer | undefined>;

/** Asks every feature. Nothing is applied meanwhile, so all see the same state and their order does not matter. */
export async function collect<Feature, Item>(
  features: readonly Feature[],
  ask: Ask<Feature, Item | readonly Item[]>,
): Promise<Item[]> {
  let items: Item[] = [];
  for (const feature of features) {
    // Most answers are ready at once, and awaiting them would still cost a tick for each.
    const asked = ask(feature);
    const answer = asked instanceof Promise ? await asked : asked;
    if (answer) items = items.concat(answer);
  }
  return items;
}

/** Asks the features in the order of their list, until one answers. */
export async function firstAnswer<Feature, Answer>(
  features: readonly Feature[],
  ask: Ask<Feature, Answer>,
): Promise<Answer | undefined> {
  for (const feature of features) {
    const asked = ask(feature);
    const answer = asked instanceof Promise ? await asked : asked;
    if (answer) return answer;
  }
  return undefined;
}

/**
 * Logs a feature's failure and counts it as no answer, so it is not for hooks that guard something. An interruption
 * or a store outage is no feature's fault, and is thrown on.
 */
export function loggingFailure<Feature, Answer>(
  { log, signal }: { log: Log; signal?: AbortSignal },
  occasion: string,
  ask: Ask<Feature, Answer>,
): Ask<Feature, Answer> {
  return async (feature) => {
    try {
      return await ask(feature);
    } catch (error) {
      if (signal?.aborted || error instanceof StoreUnavailable) throw error;
      log.error(`A feature failed ${occasion}: ${messageOf(error)}`, { error });
      return undefined;
    }
  };
}
