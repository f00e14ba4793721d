import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { compactionHooks } from './compaction.ts';
import { breakLoop, noteRepeat } from './loops.ts';
import { persona, personaSection } from './persona.ts';
import { enabledTools } from './settings.ts';
import { toolAccessHooks } from './tool-access.ts';
import { moreTools } from './tool-groups.ts';

/** What a request holds: which tools, which persona, and how much of the history. */
export function contextFeature(core: Core): Feature {
  const compaction = compactionHooks(core);
  return {
    name: 'context',
    settings: [persona, enabledTools],
    tools: [moreTools(core)],
    prompt: personaSection(core),
    ...toolAccessHooks(core),
    async beforeModel(scope, prefix) {
      // A compaction is a copy of the state, so it comes before any change to that.
      const loop = breakLoop(core, scope) ?? [];
      return [...((await compaction.beforeModel(scope, prefix)) ?? []), ...loop];
    },
    replied: noteRepeat,
    modelFailed: compaction.modelFailed,
  };
}
