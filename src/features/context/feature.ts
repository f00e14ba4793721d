import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { CompactionNeed } from '../../session/state.ts';
import { compactAfterTurn, conversationCommands, conversationHandlers } from './commands.ts';
import { shorten } from './compaction.ts';
import { healRefusal, unexplained } from './filter.ts';
import { fold, foldIfDue, noteReply, windowTokens } from './fold.ts';
import { breakLoop, noteRepeat } from './loops.ts';
import { notePersonaOrigin, persona, personaSection } from './persona.ts';
import { notePlace, placeSection } from './place.ts';
import { enabledTools, toolAccessHooks } from './tool-access.ts';
import { moreTools } from './tool-groups.ts';

/** What a request holds: which tools, which persona, and how much of the history. */
export function contextFeature(core: Core): Feature {
  const access = toolAccessHooks(core);
  const personaOf = personaSection(core);
  return {
    name: 'context',
    settings: [persona, enabledTools, windowTokens],
    commands: conversationCommands(core),
    handlers: conversationHandlers(core),
    tools: [moreTools(core)],
    prompt: (scope) => [placeSection(scope), personaOf(scope)].filter(Boolean).join('\n\n') || undefined,
    toolAccess: access.toolAccess,
    taking: async (scope, inputs) => [
      ...((await access.taking(scope, inputs)) ?? []),
      ...(await foldIfDue(core, scope, inputs)),
      ...(await notePlace(core, scope, inputs)),
    ],
    turnEnded: compactAfterTurn,
    beforeModel: (scope) => [...notePersonaOrigin(scope), ...(breakLoop(scope) ?? [])],
    replied: (scope, reply) => [
      ...noteReply(scope),
      ...(noteRepeat(scope, reply) ?? []),
      ...(unexplained.get(scope.state) ? [unexplained.set(undefined)] : []),
    ],
  };
}

/** The work of the kernel's `compact` step. */
export async function compactHistory(core: Core, scope: Scope, need: CompactionNeed): Promise<Effect[]> {
  if (need.cause === 'paused') return (await fold(core, scope, 'beyond the window')).effects;
  return need.cause === 'filtered' ? healRefusal(core, scope, need) : shorten(core, scope, need.cause);
}
