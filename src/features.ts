// Errand's abilities. Their order is that of the system prompt, the tool list, the help and the hooks.
import { authorityFeature } from './authority/feature.ts';
import { clockFeature } from './clock/feature.ts';
import { commandsFeature } from './commands/feature.ts';
import { consoleFeature } from './console/feature.ts';
import { contextFeature } from './context/feature.ts';
import type { Core } from './core.ts';
import type { Feature } from './feature.ts';
import { deadLettersFeature } from './gateway/dead-letters.ts';
import { chatFeature } from './gateway/feature.ts';
import { mcpFeature } from './mcp/feature.ts';
import { mediaFeature } from './media/feature.ts';
import { memoryFeature } from './memory/feature.ts';
import { outputFeature } from './output/feature.ts';
import { scheduleFeature } from './schedule/feature.ts';
import { shellFeature } from './shell/feature.ts';
import { skillsFeature } from './skills/feature.ts';
import { subtaskFeature } from './subtask/feature.ts';
import { usageFeature } from './usage/feature.ts';
import { webFeature } from './web/feature.ts';
import { workflowFeature } from './workflow/feature.ts';
import { workspaceFeature } from './workspace/feature.ts';

export async function configuredFeatures(core: Core): Promise<Feature[]> {
  const first = [
    chatFeature,
    deadLettersFeature(core),
    authorityFeature(core),
    commandsFeature(core),
    usageFeature(core),
    subtaskFeature(core),
    workspaceFeature(core),
    outputFeature(core),
    shellFeature(core),
    scheduleFeature(core),
    clockFeature(core),
    workflowFeature(core),
    webFeature(core),
    memoryFeature(core),
    skillsFeature(core),
    mcpFeature(core),
    mediaFeature(core),
  ];
  // Compaction measures a request once every other feature has added to it.
  const last = [contextFeature(core), consoleFeature(core)];
  if (core.config.values.plugins.length === 0) return [...first, ...last];
  const { loadPlugins } = await import('./plugins/load.ts');
  return [...first, ...(await loadPlugins(core, [...first, ...last])), ...last];
}
