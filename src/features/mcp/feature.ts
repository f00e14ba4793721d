import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import type { Tool } from '../../session/tool.ts';
import { mcpCommand, pastedSignIn } from './command.ts';
import { Servers } from './servers.ts';

export function mcpFeature(core: Core): Feature {
  const servers = new Servers(core);
  let unfollow: (() => void) | undefined;
  return {
    name: 'mcp',
    schema: ['CREATE TABLE mcp_tools (server TEXT PRIMARY KEY, tools TEXT NOT NULL)'],
    commands: [mcpCommand(core, servers)],
    // Sorted, so that restarting a server does not change the requests.
    get tools(): Tool[] {
      return [...servers.running].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, { tools }]) => tools);
    },
    toolAccess: (_, tool) =>
      [...servers.running.values()].some((set) => set.connector === tool && set.isListed) ? 'hidden' : undefined,
    decline: (incoming) => pastedSignIn(core, servers, incoming),
    async start() {
      unfollow = core.config.follow({ apply: ({ retry }) => servers.follow(retry) });
      await servers.follow(false);
    },
    stop() {
      unfollow?.();
      return servers.stopAll();
    },
  };
}
