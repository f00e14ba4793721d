import type { ConfigFile } from '../config/config.ts';
import type { Feature } from '../feature.ts';
import type { Kernel } from '../session/kernel.ts';
import type { CardServices, Cards } from './cards/cards.ts';

/** The part of the core that this folder works with. */
export interface AuthorityServices extends Kernel, CardServices {
  readonly features: readonly Feature[];
  readonly config: ConfigFile;
  readonly cards: Cards;
}
