// Turns the config's document and the environment into checked values.
import { dirname } from 'node:path';
import { type Proxies, proxyEnvironment, readProxies } from '../util/proxies.ts';
import { type Config, checkConfig } from './config.ts';
import { dataOf, errorIn, type YamlFile } from './document.ts';
import { type Env, expandReferences } from './env.ts';
import { withProvidersFrom } from './known-providers.ts';
import { resolveFrom } from './location.ts';
import { isAboutMcpServer, withProblems } from './mcp-servers.ts';
import { withOwnMcpSpellings } from './mcp-spellings.ts';
import { collectSecrets } from './secrets.ts';

export interface Loaded {
  source: YamlFile;
  env: Env;
  /** What `.env` holds. Its secrets are masked whether the config refers to them or not. */
  dotEnv: Env;
  values: Config;
  proxies: Proxies;
  secrets: readonly string[];
}

/** Compose files and CI pass unset variables on as empty ones, which must not hide a line of `.env`. */
export function withDotEnv(env: Env, dotEnv: Env): Env {
  return {
    ...dotEnv,
    ...Object.fromEntries(Object.entries(env).filter(([name, value]) => value || !(name in dotEnv))),
  };
}

/** A start sets a bad MCP entry aside. In an edit it is refused, or a slip would stop a server that works. */
export function refuseNewFaults(before: Config, { values, source }: Loaded): void {
  const problems = Object.entries(values.mcpServers).flatMap(([id, entry]) =>
    'problems' in entry && !entry.disabled && !('problems' in (before.mcpServers[id] ?? {}))
      ? entry.problems.map(({ key, text }) => ({ key: ['mcpServers', id, ...key], text }))
      : [],
  );
  if (problems.length > 0) throw errorIn(source, problems);
}

export function evaluate(source: YamlFile, env: Env, dotEnv: Env): Loaded {
  const written = withOwnMcpSpellings(dataOf(source), resolveFrom(dirname(source.path), '.'));
  const { data, used, problems } = expandReferences(written, env);
  const fatal = problems.filter((problem) => !isAboutMcpServer(problem));
  if (fatal.length > 0) throw errorIn(source, fatal);
  const checked = checkConfig(data);
  if ('problems' in checked) throw errorIn(source, checked.problems);
  const mcpServers = withProblems(checked.config.mcpServers, problems);
  const values = withAbsolutePaths(dirname(source.path), withProvidersFrom(env, { ...checked.config, mcpServers }));
  const proxies = readProxies(values.proxy, env);
  const secrets = collectSecrets(values, { ...dotEnv, ...used, ...proxyEnvironment(proxies) });
  return { source, env, dotEnv, values, proxies, secrets };
}

function withAbsolutePaths(dir: string, config: Config): Config {
  const servers = Object.entries(config.mcpServers).map(([id, server]) => [
    id,
    'cwd' in server && server.cwd ? { ...server, cwd: resolveFrom(dir, server.cwd) } : server,
  ]);
  // A plugin that is not a path is the name of a package.
  const isPath = (plugin: string): boolean => /^[.~]|^[^@][^/]*\/.*\.[cm]?[jt]s$/.test(plugin);
  return {
    ...config,
    dataDir: resolveFrom(dir, config.dataDir),
    mcpServers: Object.fromEntries(servers),
    plugins: config.plugins.map((plugin) => (isPath(plugin) ? resolveFrom(dir, plugin) : plugin)),
  };
}
