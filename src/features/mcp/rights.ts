// What the config says about each of a server's tools. The server has no say in this unless the config gives it one.
import type { Risk } from '../../config/config.ts';
import type { McpServerConfig } from '../../config/mcp-servers.ts';
import { matchesGlob } from '../../util/glob.ts';
import type { RemoteTool } from './remote-tools.ts';

export function isOffered({ includeTools = ['*'], excludeTools = [] }: McpServerConfig, name: string): boolean {
  return matchesGlob(name, includeTools) && !matchesGlob(name, excludeTools);
}

export function isTrustedReader(config: McpServerConfig, { name, readOnly }: RemoteTool): boolean {
  return matchesGlob(name, config.readOnlyTools ?? []) || (readOnly && config.trustReadOnlyHints === true);
}

/** Reading is `sensitive`, except on a server that is open to all or kept for the owner. */
export function riskOf(config: McpServerConfig, tool: RemoteTool): Risk {
  const { risk = 'dangerous', toolRisks = {} } = config;
  const own = Object.hasOwn(toolRisks, tool.name) ? toolRisks[tool.name] : undefined;
  return own ?? (isTrustedReader(config, tool) && risk !== 'safe' && risk !== 'owner' ? 'sensitive' : risk);
}

/** The names under each key of the config that fit none of these tools. */
export function unknownNames(config: McpServerConfig, tools: readonly RemoteTool[]): [string, string[]][] {
  const { toolRisks = {}, readOnlyTools = [], includeTools = [], excludeTools = [] } = config;
  const isUnknown = (pattern: string): boolean => !tools.some(({ name }) => matchesGlob(name, [pattern]));
  return Object.entries({ readOnlyTools, includeTools, excludeTools })
    .map(([key, patterns]): [string, string[]] => [key, patterns.filter(isUnknown)])
    .concat([['toolRisks', Object.keys(toolRisks).filter((key) => !tools.some(({ name }) => name === key))]])
    .filter(([, unknown]) => unknown.length > 0);
}
