// OAuth for one server. The SDK does the protocol, and this keeps its results and decides when the owner is asked.
import { randomUUID } from 'node:crypto';
import {
  type AuthOptions,
  type AuthProvider,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from '@modelcontextprotocol/client';
import pLimit from 'p-limit';
import type { ConfigFile } from '../../config/config.ts';
import type { McpServerConfig, RemoteMcpServer } from '../../config/mcp-servers.ts';
import { publicLookupFor } from '../../util/addresses.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { boundedFetch, type FetchOptions } from '../../util/http.ts';
import { oneLine } from '../../util/strings.ts';
import { CredentialsFile, type PendingSignIn } from './credentials.ts';

/** The console has port 7450 and hooks have 7451, and either may be listening. */
const defaultRedirect = 'http://127.0.0.1:7452/callback';
const requestMs = 20_000;

/** The server ran nothing, and will not until the owner has signed in. */
export class SignInNeeded extends Error {}

/** The server wants credentials, and they could not be had through OAuth. */
export class SignInFailed extends Error {}

/** The sign-in needs a host that the server named and the owner has not. */
class HostRefused extends Error {}

/** Gives the owner a link to sign in with. */
export type AskOwner = (link: string) => Promise<void>;

/** Gives nothing for a server that is local, or has its own Authorization header. */
export function signInFor(config: ConfigFile, id: string, server: McpServerConfig, ask?: AskOwner): SignIn | undefined {
  if (!('url' in server) || server.oauth === false) return undefined;
  const hasHeader = Object.keys(server.headers).some((name) => /^authorization$/i.test(name));
  return hasHeader ? undefined : new SignIn(new CredentialsFile(config, id, server.url), server, ask);
}

export class SignIn implements AuthProvider {
  readonly redirectUrl: string;
  readonly #file: CredentialsFile;
  readonly #url: string;
  readonly #oauth: Partial<Exclude<RemoteMcpServer['oauth'], false | undefined>>;
  readonly #ask?: AskOwner;
  /** A refresh token may be good for one use only. */
  readonly #oneAtATime = pLimit(1);
  #lastSent?: string;

  constructor(file: CredentialsFile, { url, oauth }: RemoteMcpServer, ask?: AskOwner) {
    this.#file = file;
    this.#url = url;
    this.#oauth = oauth || {};
    this.#ask = ask;
    this.redirectUrl = this.#oauth.redirectUri ?? defaultRedirect;
  }

  async token(): Promise<string | undefined> {
    this.#lastSent = (await this.#file.read()).tokens?.access_token;
    return this.#lastSent;
  }

  /** Refreshes the tokens if it can, and otherwise asks the owner. */
  onUnauthorized({ response }: { response: Response }): Promise<void> {
    const refused = this.#lastSent;
    return this.#oneAtATime(async () => {
      if ((await this.#file.read()).tokens?.access_token !== refused) return;
      const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
      await this.#renew({ resourceMetadataUrl, scope });
    });
  }

  /** The server wants more than was granted, which takes a new sign-in. */
  widen(scope?: string): Promise<void> {
    return this.#oneAtATime(() => this.#renew({ scope, forceReauthorization: true }));
  }

  /** Gives a new link, which replaces any earlier one. */
  begin(): Promise<string> {
    return this.#oneAtATime(async () => {
      const pending = await this.#authorize({ forceReauthorization: true });
      await this.#file.update({ pending: { ...pending, isSent: true } });
      return pending.link;
    });
  }

  async isWaitingFor(answer: URLSearchParams): Promise<boolean> {
    const { pending, finished } = await this.#file.read();
    return [pending?.state, finished].includes(answer.get('state') ?? '');
  }

  /** `answer` is the query of the address that the browser was sent back to. */
  finish(answer: URLSearchParams): Promise<void> {
    return this.#oneAtATime(async () => {
      const state = answer.get('state') ?? '';
      if ((await this.#file.read()).finished === state) return;
      const authorizationCode = answer.get('code');
      if (!authorizationCode) throw new SignInFailed(oneLine(answer.get('error') ?? 'no code was given', 100));
      await this.#authorize({ authorizationCode, iss: answer.get('iss') ?? undefined });
      await this.#file.update({ finished: state });
    });
  }

  async hasTokens(): Promise<boolean> {
    return (await this.#file.read()).tokens !== undefined;
  }

  forget(): Promise<void> {
    return this.#oneAtATime(() => this.#file.update({ tokens: undefined, pending: undefined, finished: undefined }));
  }

  /** The owner is asked once. Her link stays good however many calls fail meanwhile. */
  async #renew(options: Partial<AuthOptions>): Promise<void> {
    const fresh = await this.#authorize(options);
    if (!fresh.link) return;
    const { pending = fresh } = await this.#file.read();
    if (this.#ask && !pending.isSent) {
      await this.#file.update({ pending, finished: undefined });
      await this.#ask(pending.link);
      await this.#file.update({ pending: { ...pending, isSent: true } });
    }
    throw new SignInNeeded();
  }

  /** The link is empty if it got tokens. */
  async #authorize(options: Partial<AuthOptions>): Promise<PendingSignIn> {
    const stored = await this.#file.read();
    const scope = this.#oauth.scopes?.join(' ') || computeScopeUnion(stored.scope, options.scope);
    const attempt = { state: randomUUID(), verifier: '', link: '' };
    // The SDK passes over a failed request and guesses other addresses, so its own error would hide a refusal.
    let refusal: HostRefused | undefined;
    const fetchFn: AuthOptions['fetchFn'] = (url, init) =>
      this.#fetch(url, init).catch((error) => {
        if (error.cause instanceof UserError)
          refusal ??= new HostRefused(
            `its sign-in uses ${new URL(url).hostname}, which may be a private host. If you trust it, add it to oauth.privateHosts`,
          );
        throw error;
      });
    try {
      await auth(this.#provider(attempt, 'authorizationCode' in options), {
        ...options,
        scope,
        serverUrl: this.#url,
        fetchFn,
      });
    } catch (error) {
      throw refusal ?? new SignInFailed(oneLine(messageOf(error), 200).replace(/\.$/, ''), { cause: error });
    }
    if (scope !== stored.scope) await this.#file.update({ scope });
    return attempt;
  }

  /** The server names these addresses, so a private one is refused unless the owner has named its host. */
  #fetch(url: string | URL, init?: RequestInit): Promise<Response> {
    const trusted = [new URL(this.#url).hostname, ...(this.#oauth.privateHosts ?? [])];
    const lookupFor: FetchOptions['lookupFor'] = (to) =>
      trusted.includes(to.hostname) ? undefined : publicLookupFor(to);
    return boundedFetch(url, { ...init, lookupFor, signal: AbortSignal.timeout(requestMs) });
  }

  #provider(attempt: PendingSignIn, isExchange: boolean): OAuthClientProvider {
    const file = this.#file;
    const { clientId, clientSecret } = this.#oauth;
    return {
      redirectUrl: this.redirectUrl,
      clientMetadata: {
        client_name: 'Errand',
        redirect_uris: [this.redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      // The SDK would print to the terminal, where secrets are not masked.
      sdkLogger: {},
      state: () => attempt.state,
      clientInformation: async () => {
        const { client } = await file.read();
        if (!clientId) return client;
        const issuer = client?.client_id === clientId ? client.issuer : undefined;
        return { client_id: clientId, client_secret: clientSecret, issuer };
      },
      saveClientInformation: (client) => file.update({ client }),
      tokens: async () => (await file.read()).tokens,
      saveTokens: (tokens) => file.update({ tokens, pending: undefined }),
      discoveryState: async () => (await file.read()).discovery,
      saveDiscoveryState: (discovery) => file.update({ discovery }),
      codeVerifier: async () => (await file.read()).pending?.verifier ?? '',
      saveCodeVerifier(verifier) {
        attempt.verifier = verifier;
      },
      redirectToAuthorization(link) {
        if (!/^https?:$/.test(link.protocol)) throw new Error('its sign-in page is not a web address');
        attempt.link = link.href;
      },
      async invalidateCredentials(what) {
        if (what === 'client') await file.update({ client: undefined, pending: undefined });
        // A code that was refused says nothing about the tokens of an earlier sign-in.
        else if (what === 'tokens' && !isExchange) await file.update({ tokens: undefined });
      },
    };
  }
}
