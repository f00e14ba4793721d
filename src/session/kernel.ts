import type { Settings } from '../config/settings/settings.ts';
import type { Models } from '../model/model.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../util/clock.ts';
import type { Log } from '../util/log.ts';
import type { Gate, SessionHooks } from './hooks.ts';
import type { Effect, Scope } from './scope.ts';
import type { CompactionNeed } from './state.ts';

/** All that running a session takes. */
export interface Kernel {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly models: Models;
  readonly settings: Settings;
  readonly features: readonly SessionHooks[];
  readonly gate: Gate;
  readonly config: { readonly secrets: readonly string[] };
  /** Rewrites a history that the model cannot take. Gives no effects if there is nothing to leave out. */
  compact(scope: Scope, need: CompactionNeed): Promise<readonly Effect[]>;
  /** Hides configured secrets. */
  mask(text: string): string;
}
