// The two ways in which the features' answers to a hook are combined.
import { StoreUnavailable } from '../store/database.ts';
import type { Awaitable } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';

type Ask<Feature, Answer> = (feature: Feature) => Awaitable<Answer | undefined>;

/** Asks every feature. Nothing is applied meanwhile, so all see the same state and their order does not matter. */
export async function askAll<Feature, Answer>(
  features: readonly Feature[],
  ask: Ask<Feature, Answer>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  // A turn asks hundreds of times, mostly in vain, so this loop needs no iterator and awaits only promises.
  for (let index = 0; index < features.length; index++) {
    const asked = ask(features[index] as Feature);
    const answer = asked instanceof Promise ? await asked : asked;
    if (answer) answers.push(answer);
  }
  return answers;
}

/** Like `askAll`, with the answers joined into one list. */
export function collect<Feature, Item>(
  features: readonly Feature[],
  ask: Ask<Feature, Item | readonly Item[]>,
): Promise<Item[]> {
  return askAll(features, ask).then((answers) => ([] as Item[]).concat(...answers));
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
  const report = (error: unknown): undefined => {
    if (signal?.aborted || error instanceof StoreUnavailable) throw error;
    log.error(`A feature failed ${occasion}: ${messageOf(error)}`, { error });
  };
  return (feature) => {
    try {
      const asked = ask(feature);
      return asked instanceof Promise ? asked.catch(report) : asked;
    } catch (error) {
      return report(error);
    }
  };
}
