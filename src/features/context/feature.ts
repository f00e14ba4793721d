import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { CompactionNeed } from '../../session/state.ts';
import { shorten } from './compaction.ts';
import { healRefusal, unexplained } from './filter.ts';
import { breakLoop, noteRepeat } from './loops.ts';
import { notePersonaOrigin, persona, personaSection } from './persona.ts';
import { enabledTools, toolAccessHooks } from './tool-access.ts';
import { moreTools } from './tool-groups.ts';

/** What a request holds: which tools, which persona, and how much of the history. */
export function contextFeature(core: Core): Feature {
  return {
    name: 'context',
    settings: [persona, enabledTools],
    tools: [moreTools(core)],
    prompt: personaSection(core),
    ...toolAccessHooks(core),
    beforeModel: (scope) => [...notePersonaOrigin(scope), ...(breakLoop(scope) ?? [])],
    replied: (scope, reply) => [
      ...(noteRepeat(scope, reply) ?? []),
      ...(unexplained.get(scope.state) ? [unexplained.set(undefined)] : []),
    ],
  };
}

/** The work of the kernel's `compact` step. */
export function compactHistory(core: Core, scope: Scope, need: CompactionNeed): Promise<Effect[]> {
  return need.cause === 'filtered' ? healRefusal(core, scope, need) : shorten(core, scope, need.cause);
}
