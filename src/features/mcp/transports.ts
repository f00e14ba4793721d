// The ways to reach a server, and the order in which they are tried.
import {
  type AuthProvider,
  type FetchLike,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import type { ConfigFile } from '../../config/config.ts';
import { readEnvFile } from '../../config/env.ts';
import type { LocalMcpServer, McpServerConfig, RemoteMcpServer } from '../../config/mcp-servers.ts';
import { secretsInVariables } from '../../config/secrets.ts';
import { boundedFetch } from '../../util/http.ts';
import { cleanEnvironment } from '../../util/isolation.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { StdioTransport } from './stdio.ts';

/** Revisions up to 2025 begin with `initialize`, and later ones with `discover`. `sse` is the older HTTP transport. */
export type Way = 'initialize' | 'discover' | 'sse';

/** `initialize` comes before `discover`, since some older servers exit or fall silent at any other first request. */
export function waysTo(server: McpServerConfig): Way[] {
  if (!('url' in server)) return ['initialize', 'discover'];
  return server.prefersSse ? ['sse', 'initialize', 'discover'] : ['initialize', 'discover', 'sse'];
}

export function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  return error instanceof SseError ? error.code : undefined;
}

/** The server is there, but does not speak in this way. */
export function isWrongWay(error: unknown): boolean {
  return error instanceof ProtocolError || [200, 400, 404, 405, 406, 415].includes(statusOf(error) ?? 0);
}

/** A command runs where the config's relative paths start, unless it has a `cwd`. */
export async function localTransport(config: ConfigFile, server: LocalMcpServer): Promise<Transport> {
  const { command, args, envFile, cwd = config.resolvePath('.') } = server;
  const fromFile = envFile ? await readEnvFile(config.resolvePath(envFile)) : {};
  if (envFile) config.setSecrets(envFile, secretsInVariables(fromFile));
  const env = { ...getDefaultEnvironment(), ...cleanEnvironment(), ...proxyEnvironment(), ...fromFile, ...server.env };
  return new StdioTransport({ argv: [command, ...args], cwd, env });
}

export function remoteTransport(
  { url, headers }: RemoteMcpServer,
  way: Way,
  longestCallMs: number,
  authProvider?: AuthProvider,
): Transport {
  // The SDK goes on reading the answer to a call that was given up. Only the stream of notifications is meant to last.
  const fetch: FetchLike = (to, init) => {
    const lasts = init?.method !== 'POST' || new Headers(init.headers).get('mcp-method') === 'subscriptions/listen';
    return boundedFetch(to, init, lasts ? undefined : longestCallMs);
  };
  const options = { requestInit: { headers }, fetch, authProvider };
  return new (way === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options);
}
