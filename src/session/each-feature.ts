import { StoreUnavailable } from '../store/database.ts';
import type { Awaitable } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';

/**
 * Runs a hook of each feature in turn. One that fails is logged, and does not keep the others from running, so this is
 * not for hooks that guard something. An interruption or a store outage is no feature's fault, and goes on up.
 */
export async function eachFeature<Feature>(
  { features, log }: { features: readonly Feature[]; log: Log },
  occasion: string,
  hook: (feature: Feature) => Awaitable<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  for (const feature of features) {
    try {
      const running = hook(feature);
      if (running) await running;
    } catch (error) {
      if (signal?.aborted || error instanceof StoreUnavailable) throw error;
      log.error(`A feature failed ${occasion}: ${messageOf(error)}`, { error });
    }
  }
}
