// Loads the config and writes changes to it. A change is validated before it is written, so the file always loads.
import { dirname, join, resolve } from 'node:path';
import { Low } from 'lowdb';
import pLimit from 'p-limit';
import type { Document } from 'yaml';
import { setUpConnections } from '../util/connections.ts';
import { UserError } from '../util/errors.ts';
import { type Proxies, proxyEnvironment, readProxies } from '../util/proxies.ts';
import { type Config, type ConfigFile, checkConfig } from './config.ts';
import {
  addOwner,
  dataOf,
  errorIn,
  parseYamlFile,
  setKey,
  setSetting,
  type YamlFile,
  yamlAdapter,
} from './document.ts';
import { type Env, escapeReferences, expandReferences, readEnvFile, writeEnvEntry } from './env.ts';
import { withProvidersFrom } from './known-providers.ts';
import { defaultConfigPath, expandTilde, resolveFrom } from './location.ts';
import { isAboutMcpServer, withProblems } from './mcp-servers.ts';
import { withOwnMcpSpellings } from './mcp-spellings.ts';
import { collectSecrets, worthMasking } from './secrets.ts';

export interface LoadOptions {
  file?: string;
  env?: Env;
  /** Lets `file` be missing, for a caller that is about to write it. */
  create?: boolean;
}

interface Loaded {
  source: YamlFile;
  env: Env;
  /** What `.env` holds. Its secrets are masked whether the config refers to them or not. */
  dotEnv: Env;
  values: Config;
  proxies: Proxies;
  secrets: readonly string[];
}

export async function loadConfig({ file, env = process.env, create }: LoadOptions = {}): Promise<ConfigFile> {
  const path = file === undefined ? defaultConfigPath() : resolve(expandTilde(file));
  const dir = dirname(path);
  const envPath = join(dir, '.env');
  const adapter = yamlAdapter(path);
  const source = await adapter.read();
  if (!source && file !== undefined && !create) {
    throw new UserError(`There is no config at ${path}. Check the path, or run "errand setup" to write one.`);
  }
  const dotEnv = await readEnvFile(envPath);
  // Compose files and CI pass unset variables on as empty ones, which must not hide a line of `.env`.
  const given = Object.entries(env).filter(([name, value]) => value || !(name in dotEnv));
  let loaded = evaluate(source ?? parseYamlFile(path, ''), { ...dotEnv, ...Object.fromEntries(given) }, dotEnv);
  await setUpConnections(loaded.proxies);
  const oneAtATime = pLimit(1);
  const learnt = new Map<string, readonly string[]>();
  // Masks are cached by this list, so it is replaced only when it may have changed.
  let { secrets } = loaded;

  function gatherSecrets(): void {
    secrets = worthMasking([loaded.secrets, ...learnt.values()].flat());
  }

  function update(write: () => Promise<Loaded>): Promise<void> {
    return oneAtATime(async () => {
      loaded = await write();
      gatherSecrets();
      await setUpConnections(loaded.proxies);
    });
  }

  // The change goes to the running config and to the file as it is now, so edits made by hand are neither lost nor
  // half applied.
  function edit(change: (document: Document) => void): Promise<void> {
    return update(async () => {
      const document = loaded.source.document.clone();
      change(document);
      const next = evaluate({ ...loaded.source, document }, loaded.env, loaded.dotEnv);
      const onDisk = new Low(adapter, { ...loaded.source, document: loaded.source.document.clone() });
      await onDisk.read();
      await onDisk.update((current) => change(current.document));
      return next;
    });
  }

  return {
    path,
    dir,
    get values() {
      return loaded.values;
    },
    get secrets() {
      return secrets;
    },
    setSecrets(from, given) {
      learnt.set(from, given);
      gatherSecrets();
    },
    errorAt: (key, text) => errorIn(loaded.source, [{ key, text }]),
    resolvePath: (relative) => resolveFrom(dir, relative),
    has: (key) => loaded.source.document.hasIn(key),
    addOwner: (personId) => edit((document) => addOwner(document, personId)),
    setSetting: (key, value) => edit((document) => setSetting(document, key, value && escapeReferences(value))),
    set: (key, value) => edit((document) => setKey(document, key, value)),
    setEnv: (name, value) =>
      update(async () => {
        const next = evaluate(loaded.source, { ...loaded.env, [name]: value }, { ...loaded.dotEnv, [name]: value });
        await writeEnvEntry(envPath, name, value);
        return next;
      }),
  };
}

function evaluate(source: YamlFile, env: Env, dotEnv: Env): Loaded {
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
