// What a sign-in to one server has left. It is a private file, so that `doctor` can use it without the database.
import { join } from 'node:path';
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { ConfigFile } from '../../config/config.ts';
import { readText, writeText } from '../../config/private-file.ts';
import { stableId } from '../../util/ids.ts';
import { parseJson } from '../../util/json.ts';

export interface PendingSignIn {
  state: string;
  verifier: string;
  link: string;
  /** The owner has been sent the link. */
  isSent?: boolean;
}

export interface Credentials {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
  /** The scopes that the server has asked for. */
  scope?: string;
  pending?: PendingSignIn;
  /** The `state` of the last sign-in that succeeded, whose answer may be handled again after a crash. */
  finished?: string;
}

/** Tokens that were replaced may stay valid for a while, so the latest few are masked. */
const maskedSecrets = 12;

export class CredentialsFile {
  readonly #config: ConfigFile;
  readonly #path: string;
  #secrets: string[] = [];

  /** The address is a part of the name, so that tokens never follow an entry to another server. */
  constructor(config: ConfigFile, id: string, url: string) {
    this.#config = config;
    this.#path = join(config.values.dataDir, 'mcp', `${stableId('sign-in', id, url)}.json`);
  }

  /** Always reads the disk, since another process may have refreshed the tokens. */
  async read(): Promise<Credentials> {
    return this.#masked((parseJson((await readText(this.#path)) ?? '') ?? {}) as Credentials);
  }

  async update(change: Credentials): Promise<void> {
    await writeText(this.#path, JSON.stringify(this.#masked({ ...(await this.read()), ...change })));
  }

  #masked(credentials: Credentials): Credentials {
    const { tokens, client } = credentials;
    const held = [tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret];
    const current = held.filter((secret) => secret !== undefined);
    if (current.some((secret) => !this.#secrets.includes(secret))) {
      this.#secrets = [...new Set([...current, ...this.#secrets])].slice(0, maskedSecrets);
      this.#config.setSecrets(this.#path, this.#secrets);
    }
    return credentials;
  }
}
