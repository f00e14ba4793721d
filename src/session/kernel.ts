import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Models } from '../model/model.ts';
import type { Settings } from '../settings/settings.ts';
import type { Store } from '../store/store.ts';
import type { Gate, SessionHooks } from './hooks.ts';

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
  /** Hides configured secrets. */
  mask(text: string): string;
}
