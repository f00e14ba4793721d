// The entries of `mcpServers`. A bad one is set aside with its problems, so that it stops nothing but itself.
import * as z from 'zod';
import { nearest } from '../util/nearest.ts';
import { isSection, type Problem } from './document.ts';
import { choice, flag, httpUrl, list, named, oneOf, optional, section, text, verbatim, wholeNumber } from './fields.ts';
import { problemsOf } from './problems.ts';
import { risks } from './risks.ts';

const risk = choice(risks);
const toolNames = z.preprocess((names) => [names].flat(), z.array(text("a tool's name"))).optional();

const common = {
  description: optional(text('a few words on what the server is for')),
  risk: optional(risk),
  toolRisks: optional(named(risk)),
  readOnlyTools: toolNames,
  trustReadOnlyHints: optional(flag),
  includeTools: toolNames,
  excludeTools: toolNames,
  timeoutSeconds: optional(wholeNumber(1, 3600)),
  disabled: optional(flag),
};

const local = {
  type: optional(choice(['stdio', 'local'])),
  command: text('a command to run, or a url instead'),
  args: list(verbatim),
  env: named(verbatim),
  envFile: optional(text('a file')),
  cwd: optional(text('a folder')),
  ...common,
};

const oauth = section({
  clientId: optional(text('a client id')),
  clientSecret: optional(text('a client secret')),
  scopes: list(text('a scope')),
  redirectUri: optional(httpUrl),
  privateHosts: optional(list(text('a host name'))),
});

const remote = {
  type: optional(text('http or sse', /http|sse|remote|streamable|url/i)),
  url: httpUrl,
  headers: named(verbatim),
  oauth: optional(oneOf<false | z.output<typeof oauth>>((value) => (value === false ? z.literal(false) : oauth))),
  ...common,
};

const localServer = section(local).transform(({ type: _, ...server }) => server);
const remoteServer = section(remote).transform(({ type, ...server }) => ({
  ...server,
  ...(/^sse$/i.test(type ?? '') && { prefersSse: true }),
}));

export type LocalMcpServer = z.output<typeof localServer>;
export type RemoteMcpServer = z.output<typeof remoteServer>;

export type McpServerConfig = (LocalMcpServer | RemoteMcpServer) & {
  /** Keys of other clients, which mean nothing here. */
  ignored?: string[];
};

export interface BadMcpServer {
  /** Their keys start inside the entry. */
  problems: Problem[];
  /** Kept so that the secrets in it are masked. */
  written: unknown;
  disabled?: boolean;
}

export type McpEntry = McpServerConfig | BadMcpServer;

/** Other clients' keys that look like a slip for one of Errand's. */
const lookAlikes = ['name', 'id', 'key', 'tags', 'icon', 'trust', 'port', 'host', 'path', 'role', 'mode'];

function readEntry(written: unknown): McpEntry {
  const given = isSection(written) ? written : {};
  const isRemote = 'command' in given ? 'url' in given && /http|sse/i.test(String(given.type)) : 'url' in given;
  const wantsUrl = isRemote || (!('command' in given) && /http|sse|remote/i.test(String(given.type)));
  const known = Object.keys(wantsUrl ? remote : local);
  // A misspelt key is an error, since without `toolRisks` or `excludeTools` a server would be more open than was meant.
  const isForeign = (key: string): boolean =>
    !known.includes(key) && (key in local || key in remote || lookAlikes.includes(key) || !nearest(key, known));
  const ignored = Object.keys(given).filter(isForeign);
  const own = Object.fromEntries(Object.entries(given).filter(([key]) => !ignored.includes(key)));
  const result = (wantsUrl ? remoteServer : localServer).safeParse(isSection(written) ? own : written);
  if (result.success) return { ...result.data, ...(ignored.length > 0 && { ignored }) };
  return { problems: problemsOf(result.error), written, disabled: flag.safeParse(given.disabled).data };
}

export const mcpServers = named(z.unknown().transform(readEntry));

export const isAboutMcpServer = ({ key }: Problem): boolean => key[0] === 'mcpServers' && key.length > 1;

/** Sets aside the servers that these problems, which were found before the entries were read, are about. */
export function withProblems(servers: Record<string, McpEntry>, found: readonly Problem[]): Record<string, McpEntry> {
  const entries = Object.entries(servers).map(([id, entry]) => {
    const problems = found.filter(({ key }) => key[1] === id).map(({ key, text }) => ({ key: key.slice(2), text }));
    return [id, problems.length > 0 && !entry.disabled ? { problems, written: entry } : entry];
  });
  return Object.fromEntries(entries);
}
