import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import type { Tool } from '../../session/tool.ts';
import type { Toolset } from './toolset.ts';

export function mcpFeature(core: Core): Feature {
  const servers = Object.entries(core.config.values.mcpServers).filter(([, { disabled }]) => !disabled);
  let toolsets: Toolset[] = [];
  return {
    name: 'mcp',
    schema: ['CREATE TABLE mcp_tools (server TEXT PRIMARY KEY, tools TEXT NOT NULL)'],
    get tools(): Tool[] {
      return toolsets.flatMap(({ tools }) => tools);
    },
    toolAccess: (_, tool) => (toolsets.some((set) => set.connector === tool && set.isListed) ? 'hidden' : undefined),
    async start() {
      if (servers.length === 0) return;
      const { Toolset } = await import('./toolset.ts');
      toolsets = servers.map(([id, config]) => new Toolset(core, id, config));
      await Promise.all(toolsets.map((set) => set.start()));
    },
    async stop() {
      await Promise.all(toolsets.map((set) => set.stop()));
    },
  };
}
