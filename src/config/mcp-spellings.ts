// People paste MCP entries that were written for other clients. This rewrites them in Errand's own spelling.
// A key that narrows what a server may do is kept. One that skips a confirmation elsewhere, such as `autoApprove`,
// has no counterpart here.
import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { isSection } from './document.ts';
import { mapTexts } from './env.ts';
import { expandTilde } from './location.ts';

type Section = Record<string, unknown>;

const otherNames: Record<string, string[]> = {
  type: ['transportType', 'transport'],
  command: ['cmd'],
  args: ['arguments'],
  env: ['environment', 'envs'],
  cwd: ['workingDirectory', 'working_directory'],
  url: ['httpUrl', 'serverUrl', 'serverURL', 'baseUrl', 'uri', 'endpoint'],
  headers: ['http_headers'],
  oauth: ['auth'],
  timeoutSeconds: ['tool_timeout_sec'],
  includeTools: ['enabledTools', 'enabled_tools', 'allowedTools', 'allowed_tools'],
  excludeTools: ['disabledTools', 'disabled_tools', 'blockedTools'],
};

const otherOauthNames: Record<string, string[]> = {
  clientId: ['client_id', 'CLIENT_ID'],
  clientSecret: ['client_secret', 'CLIENT_SECRET'],
  scopes: ['scope'],
  redirectUri: ['redirect_uri', 'redirectUrl'],
};

const isNo = (value: unknown): boolean => /^(false|no|off|0)$/i.test(String(value));

/** Lists of tools to leave out add up. Of other keys that are given twice, the first counts. */
function renamed(section: Section, names: Record<string, string[]>): Section {
  const result = { ...section };
  for (const [own, others] of Object.entries(names)) {
    const given = [own, ...others].map((name) => section[name]).filter((value) => value != null);
    for (const name of others) delete result[name];
    if (given.length > 0) result[own] = own === 'excludeTools' ? given.flat() : given[0];
  }
  return result;
}

/** VS Code's `${input:api-key}` asks the user for a value. Here it is the variable `API_KEY`. */
function withOwnReferences(text: string, home: string): string {
  const places: Record<string, string> = { workspaceFolder: home, userHome: expandTilde('~'), pathSeparator: sep };
  return text
    .replace(/(?<!\$)\$?\{env:(\w+)\}/g, '${$1}')
    .replace(/(?<!\$)\$\{input:([^{}]+)\}/g, (_, id: string) => `\${${id.replace(/\W/g, '_').toUpperCase()}}`)
    .replace(/(?<!\$)\$\{(workspaceFolder|userHome|pathSeparator)\}/g, (_, name: string) => places[name] ?? '');
}

/** Gemini CLI writes `$NAME`. It stays as written if there is no such variable, since it may be a password. */
function withBareReferences(values: unknown): unknown {
  return mapTexts(values, (text) => text.replace(/^(\w+ )?\$([A-Z_][A-Z\d_]*)$/, '$1${$2:-$$$2}'));
}

/** The command may be a list, a whole command line, or wrapped in the `cmd /c` that Windows needs. */
function commandLine({ command, args }: Section, home: string): Section {
  const isLine = typeof command === 'string' && !args && !existsSync(resolve(home, expandTilde(command)));
  const words = isLine ? command.match(/(?:"[^"]*"|'[^']*'|\$\{[^}]*\}|\S)+/g) : undefined;
  const unquoted = words && words.length > 1 && words.map((word) => word.replace(/(["'])(.*?)\1/g, '$2'));
  const all = [unquoted || command, args ?? []].flat();
  const isWrapped = process.platform !== 'win32' && /^cmd(\.exe)? \/c$/i.test(all.slice(0, 2).join(' '));
  const [program, ...rest] = all.slice(isWrapped ? 2 : 0);
  return { command: typeof program === 'string' ? expandTilde(program) : program, args: rest };
}

/** Some clients count seconds and some milliseconds. None allows more than an hour in seconds. */
function secondsIn(timeout: unknown): number | undefined {
  const given = Number(timeout);
  return given > 0 ? Math.min(Math.ceil(given > 3600 ? given / 1000 : given), 3600) : undefined;
}

function ownOauth(oauth: unknown): unknown {
  if (!isSection(oauth)) return isNo(oauth) ? false : undefined;
  if (isNo(oauth.enabled)) return false;
  const { clientId, clientSecret, scopes, privateHosts, callbackPort, ...rest } = renamed(oauth, otherOauthNames);
  const redirectUri = rest.redirectUri ?? (callbackPort ? `http://localhost:${callbackPort}/callback` : undefined);
  return { clientId, clientSecret, scopes, redirectUri, privateHosts };
}

/** Zed nests the command, and several clients nest the transport or the headers. */
function flattened(written: Section): Section {
  const entry = { ...written };
  for (const key of ['transport', 'command', 'requestInit', 'requestOptions']) {
    const nested = entry[key];
    if (!isSection(nested)) continue;
    delete entry[key];
    const { path, ...rest } = nested;
    Object.assign(entry, rest, path === undefined ? {} : { command: path });
  }
  return entry;
}

function ownEntry(written: unknown, home: string): unknown {
  if (!isSection(written)) return written;
  const referring = mapTexts(written, (text) => withOwnReferences(text, home)) as Section;
  const { timeout, enabled, isActive, tools, ...entry } = renamed(flattened(referring), otherNames);
  // Forms in other clients leave the fields of the other transport empty.
  for (const key of ['url', 'command']) if (entry[key] === '') delete entry[key];
  if (entry.command != null) Object.assign(entry, commandLine(entry, home));
  for (const key of ['env', 'headers']) if (entry[key]) entry[key] = withBareReferences(entry[key]);
  if ('oauth' in entry) entry.oauth = ownOauth(entry.oauth);
  if (isNo(enabled) || isNo(isActive)) entry.disabled = true;
  if (Array.isArray(tools) && tools.every((name) => typeof name === 'string')) entry.includeTools ??= tools;
  // For opencode, whose types these are, the timeout is that of listing the tools.
  if (!/^(local|remote)$/.test(String(entry.type))) entry.timeoutSeconds ??= secondsIn(timeout);
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}

/** Continue and others write a list of entries that carry their names. */
function byName(servers: unknown): unknown {
  const isNamed = Array.isArray(servers) && servers.every((each) => isSection(each) && each.name);
  return isNamed ? Object.fromEntries(servers.map(({ name, ...entry }) => [name, entry])) : servers;
}

/** Gathers the servers under `mcpServers`, wherever they were pasted. Relative paths start from `home`. */
export function withOwnMcpSpellings(data: unknown, home: string): unknown {
  if (!isSection(data)) return data;
  const { mcpServers, mcp_servers, servers, context_servers, mcp, inputs: _, $schema: __, ...rest } = data;
  const underMcp = isSection(mcp) && isSection(mcp.servers) ? mcp.servers : mcp;
  const lists = [underMcp, context_servers, servers, mcp_servers, mcpServers].map((each) => byName(each) ?? {});
  if (!lists.every(isSection)) return data;
  // A whole snippet may have been pasted under the key that it already has.
  const entries = lists.flatMap((list) =>
    Object.entries(list).flatMap(([id, entry]) =>
      id === 'mcpServers' && isSection(entry) ? Object.entries(entry) : [[id, entry] as const],
    ),
  );
  return { ...rest, mcpServers: Object.fromEntries(entries.map(([id, entry]) => [id, ownEntry(entry, home)])) };
}
