// The config as the rest of Errand sees it: checked, with references expanded and paths made absolute.

import type { ProviderConfig } from '../model/model.ts';
import type { UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';

/** `safe` needs level 0, `sensitive` 1, `restricted` 2, and `dangerous` 2 with the owner's confirmation. */
export const risks = ['safe', 'sensitive', 'restricted', 'dangerous', 'owner'] as const;
export type Risk = (typeof risks)[number];

export interface TelegramConfig {
  token: string;
  apiRoot?: string;
}

export interface DiscordConfig {
  token: string;
  apiRoot?: string;
}

export interface KoishiConfig {
  plugins: Record<string, Record<string, unknown>>;
}

export interface AuthorityConfig {
  restrictedPolicy: { allow: string[] };
  /** By capability. A bare number in the file is `{ level }`. */
  thresholds: Record<string, { level?: number | 'owner'; confirm?: boolean }>;
  deny: string[];
}

export type McpServerConfig = {
  description?: string;
  risk?: Risk;
  toolRisks?: Record<string, Risk>;
  timeoutSeconds?: number;
  disabled?: boolean;
} & (
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | { url: string; headers: Record<string, string> }
);

export type SearchConfig = { type: 'searxng'; baseUrl: string } | { type: 'brave'; apiKey: string; baseUrl?: string };

export interface Config {
  owners: string[];
  dataDir: string;
  database?: string;
  providers: Record<string, ProviderConfig>;
  modelAliases: Record<string, string>;
  adapters: { telegram?: TelegramConfig; discord?: DiscordConfig; koishi?: KoishiConfig };
  console: { enabled: boolean; host: string; port: number; allowedHosts: string[] };
  authority: AuthorityConfig;
  shell: { sandbox: 'auto' | 'off' };
  search?: SearchConfig;
  /** How many sessions one process runs at once. Chats have their own slots, so a fan-out cannot starve them. */
  slots: { chats: number; background: number };
  mcpServers: Record<string, McpServerConfig>;
  plugins: string[];
  /** The global layer by dotted key, as written. The features' declarations check it. */
  settings: Record<string, unknown>;
}

export interface ConfigFile {
  /** The file need not exist yet. */
  readonly path: string;
  /** The folder that holds `agents/`, `skills/`, `personas/` and `workflows/`. */
  readonly dir: string;
  /** Includes every change made through this object. Edits by hand take effect at the next start. */
  readonly values: Config;
  /**
   * The settings in the file itself, if `setSetting` writes to the database. They apply again once a key is removed.
   */
  readonly settingsBeneath?: Config['settings'];
  /** Every key, token and password that the config holds or refers to. */
  readonly secrets: readonly string[];
  /** An error that names file, line and key, such as `['settings', 'subtask.enabled']`, however it was nested. */
  errorAt(key: readonly (string | number)[], problem: string): UserError;
  /** Resolves a path like those in the config, expanding `~` and making a relative one absolute. */
  resolvePath(path: string): string;
  /** Whether the file itself holds this key, as opposed to a default or the environment. */
  has(key: readonly string[]): boolean;
  addOwner(personId: string): Promise<void>;
  /** Writes one global setting, or removes it. */
  setSetting(key: string, value: Json | undefined): Promise<void>;
  /** Writes or removes any key. A `${NAME}` in the value is a reference. A change that would not load is refused. */
  set(key: readonly string[], value: Json | undefined): Promise<void>;
  /** Writes one variable to the `.env` beside the config. It holds at once, so `set` may refer to it. */
  setEnv(name: string, value: string): Promise<void>;
}
