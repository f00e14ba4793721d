import type { Authority } from './authority/authority.ts';
import type { Cards } from './authority/cards/cards.ts';
import type { ConfigFile } from './config/config.ts';
import type { Feature } from './feature.ts';
import type { Platforms } from './gateway/outbound/platforms.ts';
import type { Kernel } from './session/kernel.ts';
import type { Sessions } from './session/sessions.ts';

/** What a feature is given to work with. Use its parts when called, not while the feature is being built. */
export interface Core extends Kernel {
  readonly features: readonly Feature[];
  readonly config: ConfigFile;
  readonly sessions: Sessions;
  /** This process runs sessions, and opens no window of any kind. */
  readonly worker: boolean;
  readonly authority: Authority;
  readonly cards: Cards;
  readonly platforms: Platforms;
}
