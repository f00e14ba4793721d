import type { Platforms } from './adapters/platforms.ts';
import type { Authority } from './authority/authority.ts';
import type { Cards } from './authority/cards/cards.ts';
import type { ConfigFile } from './config/config.ts';
import type { Feature, Incoming } from './feature.ts';
import type { Input } from './session/inbox.ts';
import type { Kernel } from './session/kernel.ts';
import type { Origin } from './session/origin.ts';
import type { Sessions } from './session/sessions.ts';
import type { Change } from './store/store.ts';

/**
 * The services that every feature is given. They are not ready while a feature is being built, so use them only from
 * its tools, commands and hooks.
 */
export interface Core extends Kernel {
  readonly features: readonly Feature[];
  readonly config: ConfigFile;
  readonly sessions: Sessions;
  /** True in a process that only runs sessions, and serves neither a platform nor the console. */
  readonly worker: boolean;
  readonly authority: Authority;
  readonly cards: Cards;
  readonly platforms: Platforms;
  /** Posts a message that has files, to be read once they are downloaded. Gives nothing for one without. */
  postWithAttachments(core: Core, incoming: Incoming, input: Input): Promise<Change[] | undefined>;
  /** Brings an output file up to date before it is read, if it is derived from a journal. */
  refreshOutput(path: string): Promise<Origin | undefined>;
}
