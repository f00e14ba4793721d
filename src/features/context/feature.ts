import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { ContentFiltered } from '../../model/errors.ts';
import { compactionHooks } from './compaction.ts';
import { healRefusal, unexplained } from './filter.ts';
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
      const loop = breakLoop(scope) ?? [];
      return [...((await compaction.beforeModel(scope, prefix)) ?? []), ...loop];
    },
    replied: (scope, reply) => [
      ...(noteRepeat(scope, reply) ?? []),
      ...(unexplained.get(scope.state) ? [unexplained.set(undefined)] : []),
    ],
    modelFailed: (scope, error) =>
      error instanceof ContentFiltered ? healRefusal(core, scope, error) : compaction.modelFailed(scope, error),
  };
}
