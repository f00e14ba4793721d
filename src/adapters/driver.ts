import type { Adapter } from './adapter.ts';

/** What a check of the config has learned. Each entry is a full sentence for the owner. */
export interface CheckResult {
  found: string[];
  /** About what works, though perhaps not as the owner hopes. */
  advice?: string[];
  problems?: string[];
}

/** The code behind one section under `adapters`. */
export interface Driver<Config> {
  create(config: Config, configDir: string): Promise<Adapter | Adapter[]>;
  /** Must not disturb a running bot. It may also throw a `UserError` that says what to fix. */
  check(config: Config, configDir: string): Promise<CheckResult>;
}
