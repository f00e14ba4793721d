// What the owner is told about an entry of `mcpServers`, in the log, by `doctor` and by `/mcp`.
import type { ConfigFile } from '../../config/config.ts';
import type { BadMcpServer, McpServerConfig } from '../../config/mcp-servers.ts';

export function problemWith(config: ConfigFile, id: string, { problems }: BadMcpServer): string {
  const located = problems.map(({ key, text }) => config.errorAt(['mcpServers', id, ...key], text).message);
  return `The MCP server ${id} is left out. ${located.join(' ')}`;
}

export function remarkOn(id: string, { ignored }: McpServerConfig): string | undefined {
  const cure = 'Only risk, toolRisks and the read-only keys decide who may use its tools.';
  return ignored && `mcpServers.${id}: Errand ignores ${ignored.join(', ')}. ${cure}`;
}
